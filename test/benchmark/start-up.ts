import { coldStarts } from './cold-start.ts';
import { figure, type Figure } from './figure.ts';
import { heldRun, planOf } from './interfaces/commands.ts';
import { Workstation } from './interfaces/workstation.ts';

const ROUNDS = 5;

async function commandStarts(fresh: Workstation, used: Workstation): Promise<Figure[]> {
  const [runId, otherId, heldId] = [fresh.run(10), used.run(10), await heldRun(used, 10)];
  const cases: [name: string, time: () => Promise<number>][] = [
    ['`node -e 0`', () => fresh.node(['-e', '0'])],
    ['`--help`', () => fresh.tuckpoint(['--help'])],
    ['`plan` of 10 tasks, with no local ledger', () => planOf(fresh, runId)],
    ['`plan`, with a ledger of other runs', () => planOf(used, otherId)],
    ['`plan`, of a run that the ledger holds', () => planOf(used, heldId)],
  ];
  // Taken in turn, and the best of each: other work on the machine only ever adds time.
  const best = cases.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round += 1)
    for (const [index, [, time]] of cases.entries()) best[index] = Math.min(best[index]!, await time());
  return cases.map(([name], index) => figure(name, best[index]!));
}

const commandStartFigures = (): Promise<Figure[]> =>
  Workstation.use((fresh) => Workstation.use((used) => commandStarts(fresh, used)));

export const startUpFigures = async (): Promise<Figure[]> => [
  ...(await coldStarts(ROUNDS)),
  ...(await commandStartFigures()),
];
