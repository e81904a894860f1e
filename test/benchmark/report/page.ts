import { readFileSync } from 'node:fs';
import { arch, availableParallelism, cpus, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { publish, ROOT } from '../../../scripts/build/output.ts';
import { chartOf } from './chart.ts';
import { tableOf, type Section } from './table.ts';

const PAGE = join(ROOT, 'docs/performance.md');
const CHART = join(ROOT, 'docs/images/performance.svg');

function between(page: string, id: string, text: string): string {
  const [opening, closing] = [`<!-- ${id} -->`, `<!-- /${id} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start) throw new Error(`${PAGE} has no ${opening} and ${closing} to write between.`);
  return `${page.slice(0, start)}${opening}\n\n${text}\n\n${page.slice(end)}`;
}

/** Replaces the section's table, and says where it was measured. */
export async function writeToPage(section: Section, seed: number): Promise<void> {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, ${type()} ${arch()}`;
  const options = { ...(await resolveConfig(PAGE)), filepath: PAGE };
  let page = between(readFileSync(PAGE, 'utf8'), section.id, tableOf(section));
  page = between(page, 'machine', `Measured with \`--seed ${seed}\` on ${machine}, Node ${process.versions.node}.`);
  await publish([
    { path: PAGE, contents: await format(page, options) },
    ...(section.id === 'undeclared' ? [{ path: CHART, contents: chartOf(section.figures) }] : []),
  ]);
}
