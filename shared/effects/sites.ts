import type { Location } from './effect.ts';

/** A file, or one cell of a notebook. */
export interface Source {
  file: string;
  cell?: number;
  text: string;
}

/** Where something happened, and whether its statement was vouched for. */
export interface Site {
  source: Source;
  line: number;
  reachedFrom?: number;
  vouched: boolean;
}

export const isSameLine = (a: Site, b: Site): boolean => a.source === b.source && a.line === b.line;

const MAX_QUOTED = 400;

export function locationOf({ source: { file, cell, text }, line }: Pick<Site, 'source' | 'line'>): Location {
  let start = 0;
  for (let left = line - 1, end; left > 0 && (end = text.indexOf('\n', start)) >= 0; left -= 1) start = end + 1;
  const end = text.indexOf('\n', start);
  const whole = text.slice(start, end < 0 ? undefined : end).trim();
  // A cut inside a secret would hide its shape from the mask, so the last word goes whole.
  const quoted = whole.length > MAX_QUOTED ? whole.slice(0, MAX_QUOTED - 1).replace(/[^\s"'(]*$/, '…') : whole;
  return { file, ...(cell && { cell }), line, text: quoted };
}
