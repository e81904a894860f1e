import type { RunDetails } from '../../shared/api/operations/show.ts';
import {
  describeCommit,
  describeDeclaration,
  describeRequest,
  describeRollback,
  viewName,
  withoutEchoes,
} from '../../shared/api/wording.ts';
import { describeStatement } from '../../shared/decide/rollback/describe.ts';
import type { RunView } from '../../shared/ledger/view.ts';
import { nextSteps } from '../../shared/notify/next-steps.ts';
import { count, list, moment } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { NotFound } from '../../shared/util/errors.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { byName, offered } from '../output/command-line.ts';
import { outcomeLines, reasonLines, stepLines, timelineLine } from '../output/evidence.ts';
import { indented, styled, type Line } from '../output/terminal.ts';
import { openRun, runWord } from '../session/invocation.ts';

const MAX_LINES = 20;

export async function show(context: CommandContext): Promise<Result> {
  const invocation = await openRun(context);
  const { operations, flags, stack } = invocation.session;
  const details = await operations.show(invocation.run).catch((cause: unknown) => {
    if (stack || !(cause instanceof NotFound)) throw cause;
    const advice = "Only this machine's ledger was read. For a deployed stack's, add --stack NAME.";
    throw new NotFound(`${cause.message}\n${advice}`, { cause });
  });
  const steps = details.outcome ? offered(runWord(invocation), nextSteps(details.outcome, details), flags) : [];
  return {
    status: EXIT.ok,
    lines: [...detailLines(details), ...stepLines(steps)],
    json: { ...details, commands: steps.length > 0 ? byName(steps) : undefined },
  };
}

const section = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? ['', styled('bold', title), ...lines] : [];
const item = (text: string) => `  ${oneLine(text, 2000)}`;

function capped(texts: string[]): string[] {
  const more = texts.length - MAX_LINES;
  return [...texts.slice(0, MAX_LINES), ...(more > 0 ? [`and ${more} more, which --json lists`] : [])].map(item);
}

function detailLines(details: RunDetails): Line[] {
  const { outcome, runUrl, events, views, requests, rollbacks, overrides } = details;
  // The view of a success says little, so the policy is the one that the last failure was decided under.
  const decided = views.findLast(({ tasks }) => tasks.some(({ rerun }) => rerun)) ?? views.at(-1);
  const unfinished = `Run ${details.runId} of ${oneLine(details.jobName ?? 'an unread job', 100)} has no outcome yet.`;
  return [
    ...(outcome ? outcomeLines({ ...details, status: 'settled' }, outcome) : [styled('bold', unfinished)]),
    ...(runUrl ? [styled('dim', item(runUrl))] : []),
    ...section(
      'Timeline',
      withoutEchoes(events).map(({ at, type, outcome: kind, message }) => [
        '  ',
        ...timelineLine(moment(at), kind ?? type, message),
      ]),
    ),
    ...views.flatMap((view) =>
      section(`Facts seen at ${moment(view.at)} (${viewName(view).toLowerCase()})`, factLines(view)),
    ),
    ...section('Policy', decided ? policyLines(decided) : []),
    ...section('Parameters overridden', capped(Object.entries(overrides).map(([name, value]) => `${name} = ${value}`))),
    ...section(
      'Approvals',
      events
        .filter(({ type }) => type === 'approved')
        .flatMap(({ at, message, reasons = [] }) => [
          item(`${moment(at)} ${message}`),
          ...reasonLines(reasons.filter(({ effect }) => effect === 'hold')),
        ]),
    ),
    ...section(
      'Rollbacks',
      rollbacks.flatMap((one) => [item(describeRollback(one)), ...indented('    ', describeStatement(one))]),
    ),
    ...section(
      'Requests sent',
      requests.flatMap((one) => [item(describeRequest(one)), ...indented('    ', JSON.stringify(one.request))]),
    ),
  ];
}

function factLines({ tasks, commits, changes }: RunView): Line[] {
  const endings = [...Map.groupBy(tasks, ({ ending }) => ending ?? 'unfinished')];
  const rerun = tasks.filter((task) => task.rerun).map(({ key }) => key);
  return [
    item(`${count(tasks.length, 'task')}: ${list(endings.map(([ending, some]) => `${some.length} ${ending}`))}`),
    ...(rerun.length > 0 ? [item(`Considered for a rerun: ${list(rerun, MAX_LINES)}`)] : []),
    ...capped(
      tasks.flatMap(({ key, causes = [] }) =>
        causes.map(({ kind, rule, summary }) => `${key} failed (${kind}, ${rule}): ${summary}`),
      ),
    ),
    ...capped(commits.map((commit) => `${moment(commit.at)} ${commit.table} ${describeCommit(commit)}`)),
    ...capped(changes.map(({ subject, detail }) => `Changed, ${subject}: ${detail}`)),
  ];
}

function policyLines({ policy: { mode, modeSource, ...settings }, tasks }: RunView): Line[] {
  const assignments = Object.entries(settings).map(([name, value]) => `${name}=${String(value)}`);
  const declarations = Map.groupBy(
    tasks.filter(({ rerun }) => rerun),
    ({ declaration }) => describeDeclaration(declaration),
  );
  return [
    item(`Mode ${mode}, by ${modeSource}`),
    ...capped([...declarations].map(([declared, some]) => `${list(some.map(({ key }) => key))}: ${declared}`)),
    styled('dim', item(assignments.join(' '))),
  ];
}
