import { describeTally, RESOLUTIONS, totalOf, type Tally } from '../../shared/report/resolutions.ts';
import {
  comparisonOf,
  conditionOf,
  describePeriod,
  gapsOf,
  GROUP_COLUMNS,
  groupsOf,
  jobsOf,
  NO_FAILURES,
  numeral,
  whereInPolicy,
  repairersOf,
  whyNoChanges,
  type Change,
  type Step,
} from '../../shared/report/wording.ts';
import type { Period, Report } from '../../shared/report/report.ts';
import { placeOf } from '../../shared/decide/code/describe.ts';
import { list } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { utcDateOf } from '../../shared/util/clock.ts';
import { htmlPage, text } from './html.ts';
import { REPORT_STYLE } from './report-style.ts';

const MAX_ROWS = 200;
const MAX_NAME = 200;
/** More days than this are too narrow on a phone, and are drawn by the week. */
const MAX_COLUMNS = 62;
const MAX_TICKS = 6;

const DEFINITIONS = [
  ['Failure.', 'A failed run with all its repairs and new runs, counted once, on the day that it first failed.'],
  ['Healed alone.', 'It recovered, and nobody was paged, approved it or repaired it.'],
  ['Page.', 'An outcome that called for a person, such as a hold or its expiry.'],
  ['Recovery.', 'From the first failure to the end of the run that did the work, for those that recovered.'],
  [
    'Duplicates prevented.',
    "Failures that were held while Delta history showed the task's own append, and that were then rolled back or not rerun.",
  ],
];

const each = <T>(items: readonly T[], render: (item: T, index: number) => string) => items.map(render).join('\n');
const muted = (words: string) => `<p class="muted">${text(words)}</p>`;
const percent = (part: number, whole: number) => `${((100 * part) / Math.max(whole, 1)).toFixed(2)}%`;

const dates = (period: Period) => `<time>${describePeriod(period)}</time>`;

const bar = (part: number, whole: number) => `<div class="bar"><i style="width:${percent(part, whole)}"></i></div>`;

function stack(tally: Tally, most: number, side: 'width' | 'height', label = ''): string {
  const words = text(label + describeTally(tally));
  const parts = RESOLUTIONS.filter(([resolution]) => tally[resolution] > 0).map(
    ([resolution]) => `<i class="${resolution}" style="${side}:${percent(tally[resolution], most)}"></i>`,
  );
  return `<div${side === 'width' ? ' class="bar"' : ''} role="img" aria-label="${words}" title="${words}">${parts.join('')}</div>`;
}

const figures = (report: Report) =>
  `<dl class="figures">${each(
    comparisonOf(report),
    ({ label, value, detail, before }) =>
      `<div><dt>${label}</dt><dd><strong>${text(value)}</strong> ${detail ? `<span>(${text(detail)})</span>` : ''}</dd><dd class="muted">${before ? `before: ${text(before.value)}` : ''}</dd></div>`,
  )}</dl>`;

function step(one: Step): string {
  const quoted = (place: string, line: string) =>
    `<p><small class="muted">${text(place)}</small><code>${text(line)}</code></p>`;
  const { advice, location, policy } = one;
  return [
    `<p>${text(advice)}</p>`,
    location ? quoted(placeOf(location), location.text) : '',
    policy ? quoted(whereInPolicy(one), policy) : '',
  ].join('');
}

function change(one: Change, index: number, most: number): string {
  const remarks = [conditionOf(one), `Latest ${one.runIds.length === 1 ? 'run' : 'runs'}: ${list(one.runIds)}.`]
    .filter(Boolean)
    .join(' ');
  return `<li><div class="saves"><strong>${numeral(one.pages)}</strong> ${one.pages === 1 ? 'page' : 'pages'}${bar(one.pages, most)}</div>
<div><h3>${index + 1}. ${text(oneLine(jobsOf(one), 2 * MAX_NAME))}</h3>${each(one.steps, step)}<p><small class="muted">${text(remarks)}</small></p></div></li>`;
}

function changes(report: Report): string {
  const heading = '<h2>What to change first</h2>';
  if (report.changes.length === 0) return heading + muted(whyNoChanges(report));
  const pages = report.changes.map((one) => one.pages);
  const saved = pages.reduce((sum, more) => sum + more);
  return `${heading}${muted(`Pages that these would have saved, with none counted twice: ${numeral(saved)} of ${numeral(report.pages)}.`)}
<ol class="changes">${each(report.changes, (one, index) => change(one, index, Math.max(...pages)))}</ol>`;
}

function byWeek(days: Report['days']): Report['days'] {
  return [...Map.groupBy(days, (_, index) => Math.floor(index / 7)).values()].map((week) => {
    const tally = { ...week[0]!.tally };
    for (const day of week.slice(1)) for (const [resolution] of RESOLUTIONS) tally[resolution] += day.tally[resolution];
    return { at: week[0]!.at, tally };
  });
}

function overTime({ days, tally }: Report): string {
  const isWeekly = days.length > MAX_COLUMNS;
  const columns = isWeekly ? byWeek(days) : days;
  const most = Math.max(...columns.map((column) => totalOf(column.tally)));
  // The scale ends at a round and even number, so that its middle is whole.
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const top = Math.ceil(most / unit) * unit;
  const every = Math.ceil(columns.length / MAX_TICKS);
  const legend = RESOLUTIONS.filter(([resolution]) => tally[resolution] > 0);
  return `<section><h2>Failures by ${isWeekly ? 'week' : 'day'}</h2>
<ul class="legend">${each(legend, ([resolution, name]) => `<li><i class="${resolution}"></i> ${name}: <b>${numeral(tally[resolution])}</b></li>`)}</ul>
<figure class="chart"><div class="scale muted" aria-hidden="true">${each([top, top / 2, 0], (mark) => `<span>${numeral(mark)}</span>`)}</div>
<div class="columns">${each(columns, (column) => stack(column.tally, top, 'height', `${isWeekly ? 'Week from ' : ''}${utcDateOf(column.at)}. `))}</div>
<div class="ticks muted" aria-hidden="true">${each(columns, ({ at }, index) => `<span>${index % every === 0 ? utcDateOf(at).slice(5) : ''}</span>`)}</div></figure></section>`;
}

function repairers(report: Report): string {
  const all = repairersOf(report);
  const most = Math.max(...all.map(({ failures }) => failures));
  const items = each(
    all,
    ({ label, failures }) => `<li>${label} <b>${numeral(failures)}</b>${bar(failures, most)}</li>`,
  );
  return `<section><h2>Who repaired them</h2>${items ? `<ul class="repairers">${items}</ul>` : muted('None has recovered.')}</section>`;
}

function table({ title, column, groups }: ReturnType<typeof groupsOf>[number]): string {
  const head = each(
    [column, 'What became of them', ...GROUP_COLUMNS.map(([name]) => name)],
    (name) => `<th scope="col">${name}</th>`,
  );
  const rows = each(groups.slice(0, MAX_ROWS), (group) => {
    const cells = GROUP_COLUMNS.map(([name, read]) => `<td data-label="${name}">${text(read(group))}</td>`);
    return `<tr><th scope="row">${text(oneLine(group.name, MAX_NAME))}</th><td>${stack(group.tally, groups[0]!.failures, 'width')}</td>${cells.join('')}</tr>`;
  });
  const more =
    groups.length > MAX_ROWS ? muted(`And ${numeral(groups.length - MAX_ROWS)} more, which --json lists.`) : '';
  return `<h2>${title}</h2><table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>${more}`;
}

/** `source` says whose records they are. */
export function reportPage(report: Report, source: string): string {
  const { previous, failures } = report;
  const against = previous ? `Against ${dates(previous)}.` : 'There are no records of the days before.';
  const details = () => [
    `<div class="pair">${overTime(report)}${repairers(report)}</div>`,
    changes(report),
    each(groupsOf(report), table),
  ];
  const body = [
    '<h1>What healed, and what needed a person</h1>',
    `<p class="muted">${text(source)}, ${dates(report)} (UTC). ${against}</p>`,
    figures(report),
    each(gapsOf(report), muted),
    ...(failures > 0 ? details() : [`<p>${NO_FAILURES}</p>`]),
    `<h2>How it is counted</h2><dl class="definitions muted">${each(DEFINITIONS, ([term, meaning]) => `<div><dt>${term}</dt> <dd>${text(meaning!)}</dd></div>`)}</dl>`,
  ];
  return htmlPage(`tuckpoint report, ${describePeriod(report)}`, REPORT_STYLE, body.join('\n'));
}
