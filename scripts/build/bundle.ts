import { join } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { DECIDING_NAMES, type BundleName } from '../../functions/lambda/names.ts';
import { licenceNotices } from './notices.ts';
import { DIST, ROOT } from './output.ts';
import { withGrammar, withoutReader } from './reader.ts';

/** Options for a bundle that holds its own dependencies. */
export const SELF_CONTAINED = {
  // The AWS SDK's ES modules can be tree-shaken, which halves its load time.
  mainFields: ['module', 'main'],
  // CommonJS dependencies require Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  // Names are kept, so that a stack trace can be read without a source map, which would slow every start.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  // What is behind an `import()` is not even parsed until it is needed.
  splitting: true,
  plugins: [withGrammar],
} satisfies BuildOptions;

/** Bundles in memory. */
export async function bundle(options: BuildOptions & { outdir: string }) {
  const { metafile, outputFiles } = await build({
    absWorkingDir: ROOT,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node24',
    logLevel: 'silent',
    ...options,
    metafile: true,
    write: false,
  });
  return { metafile, outputFiles: [...outputFiles, ...licenceNotices(metafile, options.outdir)] };
}

export const functionFolder = (name: BundleName): string => join(DIST, 'lambda', name);

export const bundleFunction = (name: BundleName) =>
  bundle({
    ...SELF_CONTAINED,
    plugins: [DECIDING_NAMES.includes(name) ? withGrammar : withoutReader],
    outExtension: { '.js': '.mjs' },
    entryPoints: [`functions/lambda/${name}.ts`],
    outdir: functionFolder(name),
  });
