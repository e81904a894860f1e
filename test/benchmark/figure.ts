/** One line of the results. */
export interface Figure {
  name: string;
  value: number;
  /** What the value stands beside: the polling coordinator's, unless the name says otherwise. */
  baseline: number | null;
  /** Null for a figure that is only reported. */
  target: number | null;
  /** True when there is no target to miss. */
  met: boolean;
  bound?: 'at most' | 'at least';
  nativeRetries?: number;
  /** A day is played in two ways. `value` is the one that the target is for, or else the worse. */
  ways?: Record<string, number>;
}

export interface Comparison {
  baseline?: number;
  nativeRetries?: number;
  atMost?: number;
  atLeast?: number;
}

/** Four significant digits, and whole numbers in full. */
export const rounded = (value: number): number =>
  Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(4));

export function figure(name: string, value: number, comparison: Comparison = {}): Figure {
  const { baseline, nativeRetries, atMost, atLeast } = comparison;
  const target = atMost ?? atLeast;
  return {
    name,
    value: rounded(value),
    baseline: baseline === undefined ? null : rounded(baseline),
    target: target === undefined ? null : rounded(target),
    met: (atMost === undefined || value <= atMost) && (atLeast === undefined || value >= atLeast),
    ...(target !== undefined && { bound: atMost === undefined ? 'at least' : 'at most' }),
    ...(nativeRetries !== undefined && { nativeRetries: rounded(nativeRetries) }),
  };
}
