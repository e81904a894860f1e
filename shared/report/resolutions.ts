// This is bundled for the browser, so it must not load Node or zod.

/** What became of a failure, by the end of its chain of runs. */
export const RESOLUTIONS = [
  ['healed', 'Healed alone'],
  ['helped', 'Recovered with a person'],
  ['repairing', 'New run under way'],
  ['held', 'Still held'],
  ['unrepaired', 'Not repaired'],
] as const;

export type Resolution = (typeof RESOLUTIONS)[number][0];
export type Tally = Record<Resolution, number>;

export const totalOf = (tally: Tally): number => RESOLUTIONS.reduce((sum, [resolution]) => sum + tally[resolution], 0);

/** "Healed alone: 3. Still held: 1". */
export const describeTally = (tally: Tally): string =>
  RESOLUTIONS.filter(([resolution]) => tally[resolution] > 0)
    .map(([resolution, name]) => `${name}: ${tally[resolution]}`)
    .join('. ') || 'No failures';
