import stringWidth from 'fast-string-width';
import { oneLine } from '../../shared/text/plain.ts';
import { styled, type Line } from './terminal.ts';

/** Numbers are set to the right. */
export type Cell = string | number;

const MAX_CELL_LENGTH = 48;
const MAX_LONG_CELL_LENGTH = 200;

export const cellText = (cell: Cell): string => (typeof cell === 'number' ? cell.toLocaleString('en-US') : cell);

/** Names often differ only at the end, so those that a cut would make alike are given more room. */
function cutApart(cells: readonly string[], widest: number): string[] {
  const alike = Map.groupBy(new Set(cells), (cell) => oneLine(cell, widest));
  return cells.map((cell) => {
    const cut = oneLine(cell, widest);
    return alike.get(cut)!.length > 1 ? oneLine(cell, MAX_LONG_CELL_LENGTH) : cut;
  });
}

/** Aligned columns. A cell is kept to one line, so that no text can pass for another row. */
export function table(
  columns: readonly string[],
  rows: readonly (readonly Cell[])[],
  widest = MAX_CELL_LENGTH,
): Line[] {
  const last = columns.length - 1;
  const all = [columns, ...rows];
  const byColumn = columns.map((_, at) =>
    cutApart(
      all.map((row) => cellText(row[at] ?? '')),
      at === last ? MAX_LONG_CELL_LENGTH : widest,
    ),
  );
  const texts = all.map((_, row) => byColumn.map((cells) => cells[row]!));
  const widths = columns.map((_, at) => Math.max(...texts.map((row) => stringWidth(row[at] ?? ''))));
  const pad = (text: string, at: number) => {
    const gap = ' '.repeat(widths[at]! - stringWidth(text));
    return typeof rows[0]?.[at] === 'number' ? gap + text : text + gap;
  };
  const [heading = '', ...lines] = texts.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd());
  return [styled('dim', heading), ...lines];
}
