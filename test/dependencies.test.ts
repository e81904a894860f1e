import { globSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { BUNDLE_NAMES } from '../functions/lambda/names.ts';
import manifest from '../package.json' with { type: 'json' };

const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).toSorted();

function packagesAmong(specifiers) {
  const foreign = specifiers.filter((specifier) => !isBuiltin(specifier) && !/^[.#]/.test(specifier));
  return [...new Set(foreign.map((specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0]))].toSorted((a, b) =>
    a < b ? -1 : 1,
  );
}

/** The packages that built files load, through every chunk that they import. */
async function loadedBy(entryPoints) {
  const options = { bundle: true, splitting: true, format: 'esm', platform: 'node', packages: 'external' };
  const { metafile } = await build({
    ...options,
    entryPoints,
    outdir: 'unused',
    write: false,
    metafile: true,
    logLevel: 'silent',
  });
  const specifiers = Object.entries(metafile.inputs).flatMap(([file, { imports }]) => [
    ...imports.filter(({ external }) => external).map(({ path }) => path),
    // esbuild does not see through its own stand-in for `require`, or through `createRequire`.
    ...Array.from(
      readFileSync(file, 'utf8').matchAll(/(?:__require|createRequire\w*\(import\.meta\.url\))\(\s*"([^"]+)"/g),
      ([, specifier]) => specifier,
    ),
  ]);
  return packagesAmong(specifiers.filter((specifier) => specifier !== '<runtime>'));
}

test('package.json declares exactly the packages that the command and the construct load', async () => {
  const entries = [manifest.bin.tuckpoint, manifest.main, manifest.exports['.'].default];
  const loaded = await Promise.all(entries.map((entry) => loadedBy([entry])));
  expect(packagesAmong(loaded.flat())).toEqual(declared);
});

test('a function loads no package, since it is deployed alone', async () => {
  const entries = globSync(BUNDLE_NAMES.map((name) => `dist/lambda/${name}/${name}.mjs`));
  expect(entries).toHaveLength(BUNDLE_NAMES.length);
  expect(await loadedBy(entries)).toEqual([]);
});

test('the public types import no package that is not declared', () => {
  const files = new Set([manifest.types]);
  const specifiers = [];
  for (const file of files) {
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()['"]([^'"]+)['"]/g)) {
      specifiers.push(specifier);
      if (specifier.startsWith('.')) files.add(join(dirname(file), specifier.replace(/\.ts$/, '.d.ts')));
    }
  }
  expect(packagesAmong(specifiers)).toContain('zod');
  expect(declared).toEqual(expect.arrayContaining(packagesAmong(specifiers)));
});
