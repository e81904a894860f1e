import { Command, InvalidArgumentError, Option } from 'commander';
import { tableOf, type Section } from './report/table.ts';
import { PARTS, QUICK, UNTIMED } from './sections.ts';

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, 0 or more.');
}

const {
  fleet,
  quick,
  seed,
  only = fleet && [fleet],
  json,
  write,
} = new Command('npm run bench --')
  .description('Plays a seeded fleet against tuckpoint and two baselines. It measures dist/, so build first.')
  .addOption(new Option('--fleet <name>', 'play only this fleet').choices(Object.keys(QUICK)).conflicts('only'))
  .addOption(new Option('--quick', 'one day of a fleet, by default the declared one').conflicts('only'))
  .option('--seed <number>', 'the day, or the first of those that are pooled', wholeNumber, 1)
  .addOption(new Option('--only <parts...>', 'run only these').choices(Object.keys(PARTS)))
  .option('--json', 'print { figures } and nothing else')
  .option('--write', 'put the tables and the chart in docs/performance.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{
    fleet?: keyof typeof QUICK;
    quick?: boolean;
    seed: number;
    only?: string[];
    json?: boolean;
    write?: boolean;
  }>();

const sections: Section[] = [];

async function run(name: string, play: () => Promise<Section[]>): Promise<void> {
  const began = performance.now();
  for (const section of await play()) {
    sections.push(section);
    if (!json) console.log(`\n${tableOf(section)}\n`);
    if (write) await (await import('./report/page.ts')).writeToPage(section, seed);
  }
  if (!json) console.error(`${name}: ${Math.round((performance.now() - began) / 1000)} s`);
}

if (quick) await run('quick', async () => (await QUICK[fleet ?? 'declared'](seed)).slice(0, write ? undefined : 1));
else {
  const start = (name: string) => (only?.includes(name) ?? true) && run(name, () => PARTS[name]!(seed));
  for (const name of Object.keys(PARTS)) if (!UNTIMED.includes(name)) await start(name);
  await Promise.all(UNTIMED.map(async (name) => start(name)));
}

if (json) console.log(JSON.stringify({ figures: sections.flatMap(({ figures }) => figures) }, null, 2));
