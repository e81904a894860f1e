import { count } from '../../../shared/text/phrases.ts';
import { rig, type Trial } from './inputs.ts';
import { copyLedger, holdRuns, recordOutcomes } from './ledgers.ts';
import { onWorkstation, type Workstation } from './workstation.ts';

// The commands that read or answer much of the ledger.

const ANSWERS = [
  { words: ['approve', '--no-wait'], done: 'approved' },
  { words: ['reject'], done: 'rejected' },
];
type Answer = (typeof ANSWERS)[number];

const answerAll = (workstation: Workstation, holds: number, { words, done }: Answer, ...flags: string[]) =>
  workstation.tuckpoint([...words, '--cause', 'permission', '--yes', ...flags], {
    says: `${count(holds, 'run')} ${done}.`,
  });

const throughStack = (answer: Answer) =>
  onWorkstation(
    `\`${answer.words[0]} --cause\`, through a stack`,
    'holds',
    [40, 1000],
    async (workstation, holds) => {
      await holdRuns(workstation, holds);
      const { services, env, close } = await (await rig('stack-stand-in')).startStack(workstation.workspace);
      // A stack's executions run in Step Functions, and take none of the API's time.
      services.executions.start = async () => {};
      await copyLedger(workstation, services.ledger.table, 'prod');
      Object.assign(workstation.env, env);
      return answerAll(workstation, holds, answer, '--stack', 'Prod').finally(close);
    },
    { isLinear: true },
  );

const withNoStack = (answer: Answer) =>
  onWorkstation(`\`${answer.words[0]} --cause\`, with no stack`, 'holds', [4, 40], async (workstation, holds) => {
    await holdRuns(workstation, holds);
    return answerAll(workstation, holds, answer);
  });

const report = (flags: string[], says: string, more?: Partial<Trial>) =>
  onWorkstation(
    `\`${['report', ...flags.slice(0, 1)].join(' ')}\``,
    'outcomes',
    [300, 100_000],
    async (workstation, outcomes) => {
      await recordOutcomes(workstation, outcomes);
      return workstation.tuckpoint(['report', '--days', '30', ...flags], { says });
    },
    more,
  );

export const RECORDS: Trial[] = [
  ...[['status'], ['export'], ['pause', '--all'], ['resume', '--all']].map((args) =>
    onWorkstation(`\`${args[0]}\``, 'holds', [10, 1000], async (workstation, holds) => {
      await holdRuns(workstation, holds);
      if (args[0] === 'resume') await workstation.tuckpoint(['pause', '--all']);
      return workstation.tuckpoint(args);
    }),
  ),
  ...ANSWERS.map(throughStack),
  ...ANSWERS.map(withNoStack),
  report([], 'nightly_', { isLinear: true }),
  report(['--json'], 'nightly_'),
  report(['--html', 'report.html'], 'Wrote report.html'),
];
