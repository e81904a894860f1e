// This is bundled for the browser, so it must not load Node or zod.

/** What became of a failure, by the end of its chain of runs. */
export const FATES = [
  ['healed', 'Healed alone'],
  ['helped', 'Recovered with a person'],
  ['repairing', 'New run under way'],
  ['held', 'Still held'],
  ['unrepaired', 'Not repaired'],
] as const;

export type Fate = (typeof FATES)[number][0];
export type Tally = Record<Fate, number>;

export const totalOf = (tally: Tally): number => FATES.reduce((sum, [fate]) => sum + tally[fate], 0);

/** "Healed alone: 3. Still held: 1". */
export const describeTally = (tally: Tally): string =>
  FATES.filter(([fate]) => tally[fate] > 0)
    .map(([fate, name]) => `${name}: ${tally[fate]}`)
    .join('. ') || 'No failures';
