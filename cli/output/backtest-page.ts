import type { Backtest } from '../../shared/setup/backtest/report.ts';
import {
  everyFailure,
  figuresOf,
  periodOf,
  remarksOf,
  sectionsOf,
  type Entry,
  type Section,
} from './backtest-outline.ts';
import { htmlPage, text } from './html.ts';
import { cellText } from './table.ts';

/** A browser copes with this many rows of a table. */
const MAX_ROWS = 2000;

const STYLE = `
.figures { display: flex; flex-wrap: wrap; gap: .75rem; margin: 1.4rem 0 1rem; padding: 0; list-style: none; }
.figures li { flex: 1 1 7rem; padding: .7rem .9rem; border: 1px solid var(--line); border-radius: .5rem; }
.figures strong { display: block; font-size: 1.5rem; white-space: nowrap; }
.scroll { overflow-x: auto; } table { width: 100%; border-collapse: collapse; font-size: .92rem; }
th, td { padding: .4rem 1rem .4rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th, td span { white-space: nowrap; } th { font-weight: 500; } td { white-space: pre-line; }
td:last-child { overflow-wrap: anywhere; min-width: 10rem; } .number { text-align: right; font-variant-numeric: tabular-nums; }
.code { font-family: ui-monospace, monospace; font-size: .85rem; } td:last-child .code { white-space: normal; }
.repair { color: light-dark(#17703a, #62d08a); } .hold { color: light-dark(#8f5a00, #e8b44c); }
.unknown { color: light-dark(#b42323, #ff8f8f); } .wait, .leave { color: var(--muted); }`;

function cell(entry: Entry, host: string): string {
  if (typeof entry === 'number') return `<td class="number">${cellText(entry)}</td>`;
  if (typeof entry === 'string') return `<td>${text(entry)}</td>`;
  const inner = `<span class="${entry.kind ?? ''}">${text(entry.text)}</span>`;
  // A link comes from the API, and is followed only to the workspace or over https.
  const url = URL.parse(entry.href ?? '');
  return `<td>${url && (url.origin === host || url.protocol === 'https:') ? `<a href="${text(url.href)}">${inner}</a>` : inner}</td>`;
}

function section({ title, none, note, columns, rows }: Section, host: string): string {
  const heading = `<h2>${text(title)}</h2>`;
  if (rows.length === 0) return `${heading}<p class="muted">${text(none)}</p>`;
  const head = columns.map(
    (name, at) => `<th scope="col"${typeof rows[0]![at] === 'number' ? ' class="number"' : ''}>${text(name)}</th>`,
  );
  return [
    heading,
    note ? `<p class="muted">${text(note)}</p>` : '',
    `<div class="scroll"><table><thead><tr>${head.join('')}</tr></thead><tbody>`,
    ...rows.slice(0, MAX_ROWS).map((row) => `<tr>${row.map((entry) => cell(entry, host)).join('')}</tr>`),
    '</tbody></table></div>',
    rows.length > MAX_ROWS
      ? `<p class="muted">And ${cellText(rows.length - MAX_ROWS)} more, which --json lists.</p>`
      : '',
  ].join('\n');
}

export function backtestPage(report: Backtest): string {
  const figures = figuresOf(report).map(
    ({ value, label, kind = '' }) => `<li><strong class="${kind}">${text(value)}</strong> ${text(label)}</li>`,
  );
  const body = `<h1>What tuckpoint would have done</h1>
<p class="muted">${text(periodOf(report))}</p>
<ul class="figures">${figures.join('')}</ul>
${remarksOf(report)
  .map((remark) => `<p>${text(remark)}</p>`)
  .join('\n')}
${sectionsOf(report)
  .map((one) => section(one, report.host))
  .join('\n')}
<h2>What the replay assumes</h2>
<ul>${report.assumptions.map((assumption) => `<li>${text(assumption)}</li>`).join('\n')}</ul>
${section(everyFailure(report), report.host)}`;
  return htmlPage('tuckpoint backtest', STYLE, body);
}
