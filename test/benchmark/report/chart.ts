import { HEADLINES } from '../day/undeclared-figures.ts';
import type { Figure } from '../figure.ts';
import { formatNumber } from './table.ts';

const [PANEL_WIDTH, PANEL_HEIGHT, MARGIN] = [440, 150, 24];
const [LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT] = [134, 210, 26];
const TOP = 68;

// It paints its own background, so it reads the same whatever the page behind it is.
const STYLE = `
  text { font: 13px system-ui, -apple-system, 'Segoe UI', sans-serif; fill: #1f2328 }
  .title { font-size: 16px } .title, .name, .own { font-weight: 600 } .note { fill: #59636e }
  .page { fill: #fff; stroke: #d1d9e0 } rect.own { fill: #0969da } rect.other { fill: #9aa4af }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 }
    .page { fill: #0d1117; stroke: #3d444d } rect.own { fill: #4493f8 } rect.other { fill: #656c76 }
  }`;

function panelOf({ name, ways, baseline, nativeRetries }: Figure, index: number): string {
  const bars = Object.entries({
    'tuckpoint, day one': ways?.dayOne,
    'tuckpoint, settled': ways?.settled,
    Polling: baseline,
    'Native retries': nativeRetries,
  });
  const most = Math.max(...bars.map(([, amount]) => amount ?? 0));
  const rows = bars.map(([label, amount], row) => {
    const [y, kind] = [34 + row * ROW_HEIGHT, row < 2 ? 'own' : 'other'];
    const heading = `<text y="${y}">${label}</text>`;
    if (typeof amount !== 'number')
      return `${heading}<text class="note" x="${LABEL_WIDTH}" y="${y}">does not apply</text>`;
    const width = amount && Math.max(2, Math.round((LONGEST_BAR * amount) / most));
    return (
      `${heading}<rect class="${kind}" x="${LABEL_WIDTH}" y="${y - 13}" width="${width}" height="17" rx="2"/>` +
      `<text class="${kind}" x="${LABEL_WIDTH + width + (width && 7)}" y="${y}">${formatNumber(amount)}</text>`
    );
  });
  const [x, y] = [MARGIN + (index % 2) * PANEL_WIDTH, TOP + MARGIN + Math.floor(index / 2) * PANEL_HEIGHT];
  return [`<g transform="translate(${x} ${y})">`, `<text class="name" y="6">${name}</text>`, ...rows, '</g>'].join(
    '\n',
  );
}

export function chartOf(figures: Figure[]): string {
  const shown = Object.values(HEADLINES).map((headline) => figures.find(({ name }) => name === headline)!);
  const [width, height] = [2 * PANEL_WIDTH + MARGIN, TOP + MARGIN + Math.ceil(shown.length / 2) * PANEL_HEIGHT];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>tuckpoint beside a polling coordinator and native retries</title>
<style>${STYLE}
</style>
<rect class="page" x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="8"/>
<text class="title" x="${MARGIN}" y="34">10,000 runs a day, 300 of them failing, and nothing declared</text>
<text class="note" x="${MARGIN}" y="55">A simulated workspace and an assumed fleet. Polling is our model of the design proposed for Apache Airflow.</text>
${shown.map(panelOf).join('\n')}
</svg>
`;
}
