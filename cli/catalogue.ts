import { Option } from 'commander';
import type { Command } from './command.ts';
import * as flags from './options.ts';

// Every command, in the order and groups of `--help`. What a command needs is imported when it runs.

export interface Entry {
  /** Its first line is the summary. */
  description: string;
  argument?: [name: string, description: string];
  options: Option[];
  /** What follows the command's name in each. */
  examples: string[];
  load(): Promise<Command>;
}

export interface Group {
  heading: string;
  /** Its commands read many replies, which repays compiling the schemas, and print a report, which `--json` replaces. */
  reports?: boolean;
  commands: Record<string, Entry>;
}

const { profile, policy, stack, workspace, local, json, timeout, textFlag, numberFlag } = flags;

const RUN: Entry['argument'] = ['<run>', "a run's id, or the URL of its page"];
const SERVING = [
  numberFlag('--port <n>', 'the port for the console to listen on (default: any free one)', 65_535),
  new Option('--no-open', "only print the console's address"),
];
const RUNS: Entry['argument'] = ['[run...]', "each a run's id, or the URL of its page"];
const MANY_HOLDS = [
  flags.job,
  flags.cause,
  new Option('--dry-run', 'only preview the answer to many holds'),
  flags.yes,
];
const MANY =
  '\nWith several runs, --job or --cause, it previews and asks first. A run with a further reason stays held.';
const PLACE = [profile, stack, workspace, local];
const COMMON = [...PLACE, flags.editProfile, policy, json, timeout];
const WITHOUT_STACK = [profile, workspace, policy, json];
const WITH_STACK = [profile, stack, workspace, policy, json];

const DAYS_OF_RUNS = 60;
const DAYS_OF_RECORDS = 400;
const OPTED_IN = 'those that the policy or a tag opts in';
const LOCAL_PAUSE = "\nWithout --stack, this governs only this machine's embedded engine, and no deployed stack.";

const TRYING: Group['commands'] = {
  demo: {
    description: 'Watch failures being handled, in a simulated workspace. Needs no account.',
    options: [new Option('--console', 'open the console on a simulated workspace with several held runs'), ...SERVING],
    examples: ['', '--console', '--console --port 8642 --no-open'],
    load: async () => (await import('./commands/demo.ts')).demoCommand,
  },
  check: {
    description:
      'Say which tasks could be repaired unattended, and what to change in the rest.\n' +
      "On a bundle's folder it needs no account, and it never runs your code.",
    argument: ['[bundle-dir]', 'the folder of a Databricks Asset Bundle (default: the one that you are in)'],
    options: [
      textFlag('-t, --target <name>', "the bundle's target (default: its default target)").conflicts('job'),
      flags.variables.conflicts('job'),
      new Option('--fail-on <verdict>', 'exit 3 if a task has this verdict or a worse one').choices([
        'history',
        'before-cell',
        'no',
      ]),
      flags.jobs("the bundle's, from its folder"),
      textFlag('--policy <file>', "the policy, as YAML or JSON (default: the stack's, or nothing declared)"),
      profile,
      stack,
      workspace,
      json,
    ],
    examples: [
      '',
      'etl --target prod --policy tuckpoint.yaml --fail-on before-cell',
      '--job sales-nightly -p prod --json',
    ],
    load: async () => (await import('./commands/check.ts')).check,
  },
  failures: {
    description: 'List recent failed runs, with their real errors and verdicts.',
    options: [
      flags.jobs('all'),
      flags.days(7, DAYS_OF_RUNS),
      numberFlag('--limit <n>', 'the most runs to show', 1000).default(20),
      ...WITHOUT_STACK,
    ],
    examples: ['-p prod', '--job sales-nightly --days 30 --policy tuckpoint.yaml --json'],
    load: async () => (await import('./commands/failures.ts')).failures,
  },
  backtest: {
    description: 'Replay past failures through the real decision.',
    options: [
      flags.jobs('all'),
      flags.days(30, DAYS_OF_RUNS),
      textFlag('--html <file>', 'also write the report as one page'),
      new Option('--fresh', 'delete what earlier backtests kept, and read it all again').conflicts('cache'),
      new Option('--no-cache', 'keep nothing on disk, and use nothing that is kept'),
      ...WITHOUT_STACK,
    ],
    examples: ['-p prod --days 30', '--policy tuckpoint.yaml --html backtest.html'],
    load: async () => (await import('./commands/backtest.ts')).backtest,
  },
};

const SETTING_UP: Group['commands'] = {
  init: {
    description: 'Draft a policy from the jobs, lineage and table history, in observe mode.',
    options: [
      flags.jobs('all'),
      flags.days(30, DAYS_OF_RUNS),
      textFlag('-o, --output <file>', 'where to write it; - is standard output').default('tuckpoint.yaml'),
      new Option('--force', 'replace the file if it exists'),
      profile,
      json,
    ],
    examples: ['-p prod', '--job sales-nightly --job 123456789012345 -o sales.yaml'],
    load: async () => (await import('./commands/init.ts')).init,
  },
  connect: {
    description: "Send jobs' failure and success events to a stack. Shows the change first.",
    options: [
      flags.jobs(OPTED_IN),
      new Option('--snippets', 'edit no job, and print the settings to add instead'),
      new Option('--dry-run', 'only show the change'),
      flags.yes,
      ...WITH_STACK,
    ],
    examples: ['--stack Tuckpoint --policy tuckpoint.yaml --dry-run', '--stack Tuckpoint --job sales-nightly --yes'],
    load: async () => (await import('./commands/connect.ts')).connect,
  },
  doctor: {
    description: 'Check credentials, permissions, tables, webhooks and the stack.\nExits 1 if something is broken.',
    options: [flags.jobs(OPTED_IN), flags.editProfile, ...WITH_STACK],
    examples: ['--policy tuckpoint.yaml', '-p service-principal --policy tuckpoint.yaml --stack Tuckpoint --json'],
    load: async () => (await import('./commands/doctor.ts')).doctor,
  },
  drill: {
    description: 'Repair a throwaway job that fails once, and report how this workspace behaves. Asks first.',
    options: [
      textFlag('--cluster <id>', 'run on this cluster (default: serverless)'),
      textFlag('--principal <id>', "the application id of the stack's service principal, to let it run the job"),
      textFlag('--save <file>', "save Databricks' replies, redacted, to a new file that is fit to share"),
      flags.yes,
      ...PLACE,
      json,
    ],
    examples: ['-p prod', '--stack Tuckpoint --principal 0a1b2c3d-1111-2222-3333-444455556666 --yes'],
    load: async () => (await import('./commands/drill.ts')).drill,
  },
};

const REPAIRING: Group['commands'] = {
  plan: {
    description: 'Say whether a run can be repaired safely, and why. Changes nothing.',
    argument: RUN,
    options: [...COMMON, ...flags.choices],
    examples: [
      '812345678901234 -p prod --policy tuckpoint.yaml',
      '812345678901234 --task load_orders --with-dependents --json',
    ],
    load: async () => (await import('./commands/plan.ts')).plan,
  },
  repair: {
    description: 'Repair a run if that is shown to be safe, and follow it to its end.',
    argument: RUN,
    options: [...COMMON, ...flags.choices],
    examples: [
      '812345678901234 --policy tuckpoint.yaml',
      '812345678901234 --param load_date=2026-11-03',
      '812345678901234 --stack Tuckpoint --timeout 2h --json',
    ],
    load: async () => (await import('./commands/repair.ts')).repair,
  },
  approve: {
    description: `Let held runs be repaired, and follow them to their end.${MANY}`,
    argument: RUNS,
    options: [
      ...MANY_HOLDS,
      flags.hold,
      flags.note,
      new Option('--rollback', 'first undo the partial writes, as the hold describes'),
      new Option('--remember', "also vouch for the quoted outside or unknown effects, until the task's code changes"),
      new Option('--no-wait', 'return once the approval is recorded'),
      ...COMMON,
      ...flags.choices,
    ],
    examples: [
      "812345678901234 --note 'The load is a keyed upsert'",
      '812345678901234 --stack Tuckpoint --rollback',
      '--stack Tuckpoint --cause permission',
    ],
    load: async () => (await import('./commands/approve.ts')).approve,
  },
  'catch-up': {
    description:
      "Resume a job's held runs with its new code.\n" +
      'They go oldest first, one at a time, and stop at the first that fails. Each passes every other check first.',
    options: [
      flags.job,
      new Option('--over-newer-runs', 'go ahead although newer runs have succeeded, which can put old data over new'),
      new Option('--dry-run', 'list the runs that would resume, and change nothing'),
      new Option('--no-wait', 'with a stack, return once the runs are queued'),
      flags.note,
      ...COMMON,
    ],
    examples: ['--stack Tuckpoint --job 123', '--stack Tuckpoint --job 123 --dry-run'],
    load: async () => (await import('./commands/catch-up.ts')).catchUp,
  },
  rollback: {
    description:
      "Undo a failed task's writes with your own Databricks credentials, then repair the run.\n" +
      'It checks the tables afresh, shows what it will undo, asks, and confirms the result from their history.',
    argument: RUN,
    options: [
      new Option('--undo', 'undo an earlier rollback whose rows no rerun has put back'),
      new Option('--dry-run', 'check and show what would be done, and change nothing'),
      flags.yes,
      flags.note,
      ...COMMON,
    ],
    examples: ['812345678901234 --stack Tuckpoint -p prod', '812345678901234 --stack Tuckpoint -p prod --undo'],
    load: async () => (await import('./commands/rollback.ts')).rollback,
  },
  reject: {
    description: `End holds without repairing their runs.${MANY}`,
    argument: RUNS,
    options: [...MANY_HOLDS, flags.hold, flags.note, ...COMMON],
    examples: ["812345678901234 --note 'Backfilled instead'", '--stack Tuckpoint --job sales-nightly --dry-run'],
    load: async () => (await import('./commands/reject.ts')).reject,
  },
};

const OPERATING: Group['commands'] = {
  status: {
    description: 'List what waits for a person: holds, pauses, outages and a late sweep.',
    options: [flags.job, new Option('--all', 'list every hold, and group none by cause'), ...COMMON],
    examples: ['--stack Tuckpoint', '--stack Tuckpoint --workspace prod --job 123 --json'],
    load: async () => (await import('./commands/status.ts')).status,
  },
  show: {
    description: 'Tell what tuckpoint saw and did about a run, also after Databricks has dropped it.',
    argument: ['<run>', "a job run's id, or the URL of its page"],
    options: COMMON,
    examples: ['812345678901234 --stack Tuckpoint', '812345678901234 -p prod --json'],
    load: async () => (await import('./commands/show.ts')).show,
  },
  console: {
    description: 'Serve a page on 127.0.0.1 for judging holds, with your own credentials.',
    options: [...SERVING, ...PLACE, policy],
    examples: ['--stack Tuckpoint', '-p prod --policy tuckpoint.yaml --port 8642 --no-open'],
    load: async () => (await import('./commands/console.ts')).runConsole,
  },
  report: {
    description: 'Say what healed, what needed a person, and what to change first.',
    options: [
      flags.days(7, DAYS_OF_RECORDS),
      textFlag('--html <file>', 'also write the report as one page, with charts'),
      ...PLACE,
      json,
      timeout,
    ],
    examples: ['--stack Tuckpoint', '--stack Tuckpoint --days 30 --html report.html'],
    load: async () => (await import('./commands/report.ts')).report,
  },
  export: {
    description: 'Write every outcome to standard output, as JSON Lines or as CSV for a spreadsheet.',
    options: [
      flags.job,
      flags.days(30, DAYS_OF_RECORDS),
      new Option('--format <format>', 'how to write them; jsonl unless given')
        .choices(['jsonl', 'csv'])
        .conflicts('json'),
      ...PLACE,
      json,
      timeout,
    ],
    examples: ['--stack Tuckpoint > outcomes.jsonl', '--stack Tuckpoint --days 90 --format csv > outcomes.csv'],
    load: async () => (await import('./commands/export.ts')).exportOutcomes,
  },
  pause: {
    description: `Stop sending repairs for a job, a workspace or everything, at once.${LOCAL_PAUSE}`,
    options: [flags.job, flags.all, flags.note, ...COMMON],
    examples: [
      "--stack Tuckpoint --job 123 --note 'Backfill under way'",
      '--stack Tuckpoint --workspace prod',
      '--stack Tuckpoint --all',
    ],
    load: async () => (await import('./commands/pause.ts')).pause,
  },
  resume: {
    description: `Lift a pause, named as it was made.${LOCAL_PAUSE}`,
    options: [flags.job, flags.all, ...COMMON],
    examples: ['--stack Tuckpoint --job 123', '--stack Tuckpoint --all'],
    load: async () => (await import('./commands/resume.ts')).resume,
  },
  remembered: {
    description: 'List the remembered approvals, and what the daily audit has withdrawn.',
    options: [flags.job, ...COMMON],
    examples: ['--stack Tuckpoint', '-p prod --job 123 --json'],
    load: async () => (await import('./commands/remembered.ts')).remembered,
  },
  revoke: {
    description: 'End a remembered approval, or clear a withdrawal.',
    argument: ['<id>', 'its id, as `tuckpoint remembered` lists it'],
    options: [flags.note, ...COMMON],
    examples: ["3f9a1c07be --stack Tuckpoint --note 'The partner now bills each call'"],
    load: async () => (await import('./commands/revoke.ts')).revoke,
  },
  audit: {
    description:
      'Compare what tasks are believed to write with the lineage and history of runs that succeeded.\n' +
      'A stack does this daily. It starts the SQL warehouse, and exits 1 if something could not be read.',
    options: COMMON,
    examples: ['-p prod --policy tuckpoint.yaml', '--stack Tuckpoint --json'],
    load: async () => (await import('./commands/audit.ts')).audit,
  },
};

const LAUNCHING: Group['commands'] = {
  run: {
    description: 'Launch a workflow, one task, or an existing job.',
    argument: ['[file]', 'a workflow or a task, as YAML or JSON'],
    options: [
      flags.job,
      flags.param("a job parameter, or a standalone notebook's own"),
      textFlag('--token <text>', 'launching again with the same token gives the same run (default: random)'),
      new Option('--wait', 'wait for the final outcome, after all repairs'),
      ...COMMON,
    ],
    examples: [
      'workflow.yaml --param day=2026-11-03 --wait',
      "--job 'Nightly sales' --stack Tuckpoint --token build-4182 --json",
    ],
    load: async () => (await import('./commands/run.ts')).run,
  },
  watch: {
    description: 'Wait for a run, or one of its tasks, through retries and repairs. Sends no repair.',
    argument: RUN,
    options: [flags.task('return as soon as this task has finally succeeded or failed'), ...COMMON],
    examples: ['812345678901234 --task load_orders --stack Tuckpoint', '812345678901234 --timeout 2h --json'],
    load: async () => (await import('./commands/watch.ts')).watch,
  },
  cancel: {
    description: 'Cancel a run, or one of its tasks. No more repairs are sent.',
    argument: RUN,
    options: [flags.task("cancel only this task's latest attempt"), ...COMMON],
    examples: ['812345678901234', '812345678901234 --task load_orders --stack Tuckpoint'],
    load: async () => (await import('./commands/cancel.ts')).cancel,
  },
};

export const CATALOGUE: Group[] = [
  { heading: 'Try it, changing nothing:', reports: true, commands: TRYING },
  { heading: 'Set up:', reports: true, commands: SETTING_UP },
  { heading: 'Repair one run:', commands: REPAIRING },
  { heading: 'On call:', commands: OPERATING },
  { heading: 'Launch and wait:', commands: LAUNCHING },
];
