import { globSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = posix.join(import.meta.dirname, '..');
const IMPORT = /^(?:import|export) (type )?(?:[^;'=]*from )?'([^']+)'|\bimport\('([^']+)'\)/gm;

const read = (file) => readFileSync(posix.join(ROOT, file), 'utf8');
const filesIn = (folder) => globSync(`${folder}/**/*.{ts,tsx}`, { cwd: ROOT });

/** A file of the project by its path from the root, and a package by its name. */
const importsOf = (file) =>
  [...read(file).matchAll(IMPORT)].map(([, typeOnly, fixed, dynamic]) => {
    const name = fixed ?? dynamic;
    const isOurs = name.startsWith('.');
    return {
      typeOnly,
      isLazy: dynamic !== undefined,
      isOurs,
      target: isOurs ? posix.join(posix.dirname(file), name) : name,
    };
  });

test.each([
  ['shared', []],
  ['simulator', []],
  ['functions', ['shared']],
  ['infra', ['functions', 'shared']],
  ['cli', ['functions', 'shared', 'simulator']],
])('%s imports from %j and no other folder', (folder, others) => {
  const reached = filesIn(folder)
    .flatMap(importsOf)
    .filter(({ isOurs }) => isOurs)
    .map(({ target }) => target.split('/')[0]);
  expect(new Set(reached)).toEqual(new Set([folder, ...others]));
});

/** The parts of shared/, lowest first. Each may import only from those before it, types included. */
const LAYERS = [
  'util',
  'text',
  'model',
  'policy',
  'effects',
  'decide',
  'databricks',
  'ledger',
  'services.ts',
  'evidence',
  'notify',
  'reconcile',
  'triggers',
  'workflow',
  'api',
  'report',
  'clicks',
  'setup',
];
const layerOf = (file) => LAYERS.indexOf(file.split('/')[1]);

test('shared/ is layered, except that the type of the facts comes from the table of evidence', () => {
  const files = filesIn('shared');
  const unplaced = files.filter((file) => layerOf(file) < 0);
  const upwardImports = files.flatMap((file) =>
    importsOf(file)
      .filter(({ isOurs, target }) => isOurs && layerOf(target) > layerOf(file))
      .map(({ typeOnly, target }) => `${file} imports ${typeOnly ? 'types from ' : ''}${target}`),
  );
  expect({ unplaced, upwardImports }).toEqual({
    unplaced: [],
    upwardImports: ['shared/decide/facts.ts imports types from shared/evidence/gather.ts'],
  });
});

test('nothing that the decision loads can do I/O, read a clock or draw a random number', () => {
  const files = new Set(filesIn('shared/decide'));
  const packages = new Set();
  for (const file of files)
    for (const { typeOnly, isOurs, target } of importsOf(file)) if (!typeOnly) (isOurs ? files : packages).add(target);
  expect(packages).toEqual(new Set(['microdiff', 'node:crypto', 'node:util', 'zod']));

  // The units of time are defined beside the system's clock.
  files.delete('shared/util/clock.ts');
  const impure =
    /Date\.now|new Date\(\)|[cC]lock\.now|systemClock|performance\.|process\.|fetch\(|setTimeout|random[A-Z(]/;
  expect([...files].filter((file) => impure.test(read(file)))).toEqual([]);
});

test('each file in cli/commands/ is one command, which only the catalogue imports', () => {
  const commandsIn = (file) =>
    importsOf(file).flatMap(({ target }) => (target.startsWith('cli/commands/') ? target : []));
  expect(filesIn('cli').filter((file) => commandsIn(file).length > 0)).toEqual(['cli/catalogue.ts']);
  expect(commandsIn('cli/catalogue.ts').sort()).toEqual(filesIn('cli/commands').sort());
});

test("the table of operations, which the construct and a stack's clients load, lists every file and loads no coordinator", () => {
  const files = new Set(['shared/api/operations.ts']);
  for (const file of files)
    for (const { typeOnly, isLazy, isOurs, target } of importsOf(file))
      if (isOurs && !typeOnly && !isLazy) files.add(target);
  const listed = importsOf('shared/api/operations.ts').map(({ target }) => target);
  expect(listed).toEqual(expect.arrayContaining(filesIn('shared/api/operations')));
  const coordinator = /^shared\/(decide|evidence|databricks\/(client|http)|triggers|reconcile\/(?!gates))/;
  expect([...files].filter((file) => coordinator.test(file))).toEqual([]);
});
