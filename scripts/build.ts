// Builds dist/. `node scripts/build.ts cli blueprint` builds only the parts named.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import type { Plugin } from 'esbuild';
import { BUNDLE_NAMES } from '../functions/lambda/names.ts';
import { MINUTE } from '../shared/util/clock.ts';
import { bundle, bundleFunction, functionFolder, SELF_CONTAINED } from './build/bundle.ts';
import { DIST, filesUnder, prune, publish, ROOT, withScratch, type Output } from './build/output.ts';

import manifest from '../package.json' with { type: 'json' };

type Job = () => Promise<void>;

/** An entry goes last, when every chunk that it names is in place. */
const entryLast = (files: Output[], entry: string) =>
  files.toSorted((a, b) => Number(a.path === entry) - Number(b.path === entry));

const handlers = BUNDLE_NAMES.map((name) => async () => {
  const { outputFiles } = await bundleFunction(name);
  await publish(entryLast(outputFiles, join(functionFolder(name), `${name}.mjs`)));
  prune(functionFolder(name));
});

/** The construct reads the operations' routes and never loads a handler, so what the handlers import is left out. */
const withoutHandlers: Plugin = {
  name: 'without-handlers',
  setup(build) {
    const operations = join(ROOT, 'shared/api/operations');
    build.onResolve({ filter: /^\./ }, ({ kind, resolveDir }) =>
      kind === 'dynamic-import' && resolveDir === operations ? { path: 'handler', namespace: 'unused' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

/** Jest, which a new CDK app tests with, cannot `require` an ES module. So there are two. */
const constructs = [
  { banner: SELF_CONTAINED.banner },
  { format: 'cjs' as const, outExtension: { '.js': '.cjs' }, define: { 'import.meta.dirname': '__dirname' } },
].map((options) => async () => {
  const { outputFiles } = await bundle({
    entryPoints: ['infra/index.ts'],
    outdir: DIST,
    mainFields: SELF_CONTAINED.mainFields,
    // The types of the props are inferred from zod's, so it has to be installed in any case.
    external: [...Object.keys(manifest.peerDependencies), 'zod'],
    plugins: [withoutHandlers],
    ...options,
  });
  await publish(outputFiles);
});

const declarations: Job = () =>
  withScratch(async (folder) => {
    const outdir = join(DIST, 'types');
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await promisify(execFile)(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--outDir', folder], { cwd: ROOT });
    await publish(
      filesUnder(folder).map((path) => ({ path: join(outdir, relative(folder, path)), contents: readFileSync(path) })),
    );
    prune(outdir);
  });

async function cli(): Promise<void> {
  const outdir = join(DIST, 'cli');
  const main = join(outdir, 'main.js');
  const { outputFiles } = await bundle({
    ...SELF_CONTAINED,
    entryPoints: ['cli/main.ts'],
    outdir,
    // They load a native module, and dynalite its own actions by file name.
    external: ['dynalite', 'level'],
  });
  const files = outputFiles.map(({ path, text, contents }) =>
    path === main
      ? { path, contents: text.replace(/^(#!.*\n)?/, '#!/usr/bin/env node\n'), mode: 0o755 }
      : { path, contents },
  );
  await publish(entryLast(files, main));
  // A command that is running may still load a chunk of the build before.
  prune(outdir, 10 * MINUTE);
}

/** The console's page, with its libraries inside it. */
async function consolePage(): Promise<void> {
  const outdir = join(DIST, 'console');
  const { outputFiles } = await bundle({
    entryPoints: ['app.tsx', 'index.html', 'icon.svg'].map((name) => `cli/console/page/${name}`),
    outdir,
    platform: 'browser',
    target: 'es2024',
    loader: { '.html': 'copy', '.svg': 'copy' },
    minify: true,
  });
  await publish(outputFiles);
  prune(outdir);
}

async function blueprint(): Promise<void> {
  const { synthesizeBlueprint } = await import('../infra/extract-blueprint.ts');
  const contents = `${JSON.stringify(await withScratch(synthesizeBlueprint), null, 2)}\n`;
  await publish([{ path: join(DIST, 'blueprint.json'), contents }]);
}

const PARTS = new Map<string, Job[]>([
  ['handlers', handlers],
  ['construct', [...constructs, declarations]],
  ['cli', [cli]],
  ['console', [consolePage]],
  ['blueprint', [blueprint]],
]);

/** One job's failure never stops the others. */
function report(part: string, { message, stdout = '' }: Error & { stdout?: string }): void {
  console.error(`Could not build ${part}: ${message}\n${stdout}`.trimEnd());
  process.exitCode = 1;
}

const named = process.argv.slice(2);
const unknown = named.find((part) => !PARTS.has(part));
if (unknown !== undefined) {
  console.error(`There is no part named ${unknown}. The parts are ${[...PARTS.keys()].join(', ')}.`);
  process.exit(2);
}
const chosen = [...PARTS].filter(([part]) => named.length === 0 || named.includes(part));
await Promise.all(
  chosen.flatMap(([part, jobs]) => jobs.map((job) => job().catch((error: Error) => report(part, error)))),
);
