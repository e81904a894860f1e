import { EXIT } from '../../../cli/command.ts';
import { HOUR, MINUTE } from '../../../shared/util/clock.ts';
import { PASSING_FAULT, pipeline, tablesOf, times, workflowOf, type Trial } from './inputs.ts';
import { filesOfNotebook } from './project.ts';
import { onWorkstation, type Workstation } from './workstation.ts';

// The commands that take one run.

export const planOf = (workstation: Workstation, runId: string, policy = workstation.policy()): Promise<number> =>
  workstation.tuckpoint(['plan', runId, ...policy], { says: 'To send it' });

export async function heldRun(workstation: Workstation, tasks: number): Promise<string> {
  const runId = workstation.run(tasks);
  await workstation.tuckpoint(['repair', runId, ...workstation.policy(undefined, 'ask')], { status: EXIT.held });
  return runId;
}

function planWithCommits(workstation: Workstation, commits: number): Promise<number> {
  const { workspace } = workstation;
  const [table = ''] = tablesOf(1);
  workspace.ago(2 * HOUR, () => workspace.addTable(table));
  // One run of another job makes them all while `load` runs, so every commit has to be read and attributed.
  const writes = times(commits, (id) => ({ table, rows: [{ id }], at: id / commits }));
  const runId = workspace.ago(HOUR, () => {
    const another = workspace.addJob(pipeline(1, 'another'), { load: { writes, durationMs: MINUTE } });
    workspace.start(another, { trigger: 'PERIODIC' });
    return workspace.start(workspace.addJob(pipeline(10), { load: { ...PASSING_FAULT, durationMs: MINUTE } }));
  });
  return planOf(workstation, runId, workstation.policy({ writes: [{ table }] }));
}

function planWithTables(workstation: Workstation, count: number): Promise<number> {
  const tables = tablesOf(count);
  workstation.workspace.ago(HOUR, () => tables.forEach((table) => workstation.workspace.addTable(table)));
  return planOf(workstation, workstation.run(10), workstation.policy({ writes: tables.map((table) => ({ table })) }));
}

/** Nothing is declared, so only a reading of the whole notebook, and of what it imports, allows the repair. */
function planWithCode(workstation: Workstation, cells: number): Promise<number> {
  const { workspace } = workstation;
  const files = Object.entries(filesOfNotebook(cells)).map(([path, text]) => {
    const name = text.startsWith('# Databricks notebook') ? path.replace(/\.py$/, '') : path;
    return [name.replace('src', '/Workspace/jobs'), text];
  });
  const tables = new Set(files.join().match(/(?<=\bsales\.)\w+/g));
  workspace.ago(HOUR, () => {
    workspace.addCode(Object.fromEntries(files));
    for (const name of tables) for (const schema of ['raw', 'sales']) workspace.addTable(`prod.${schema}.${name}`);
  });
  return planOf(workstation, workstation.run(10), workstation.policy({}));
}

const TASKS: Trial['sizes'] = [10, 1000];
const LAUNCHED: Trial['sizes'] = [3, 1000];

export const COMMANDS: Trial[] = [
  onWorkstation('`plan`', 'tasks', TASKS, (workstation, tasks) => planOf(workstation, workstation.run(tasks))),
  onWorkstation('`plan`', 'notebook cells to read', [5, 200], planWithCode),
  onWorkstation('`plan`', 'declared tables', [1, 50], planWithTables),
  onWorkstation('`plan`', 'commits', [100, 10_000], planWithCommits),
  onWorkstation('`repair`', 'tasks', TASKS, (workstation, tasks) =>
    workstation.tuckpoint(['repair', workstation.run(tasks), ...workstation.policy()]),
  ),
  ...['approve', 'reject', 'show'].map((name) =>
    onWorkstation(`\`${name}\``, 'tasks', TASKS, async (workstation, tasks) =>
      workstation.tuckpoint([name, await heldRun(workstation, tasks)]),
    ),
  ),
  onWorkstation('`run`', 'tasks', LAUNCHED, (workstation, tasks) =>
    workstation.tuckpoint(['run', workstation.file('workflow.json', workflowOf(tasks))]),
  ),
  onWorkstation('`watch`', 'tasks', LAUNCHED, (workstation, tasks) =>
    workstation.tuckpoint(['watch', workstation.run(tasks, {})]),
  ),
  onWorkstation('`cancel`', 'tasks', TASKS, (workstation, tasks) =>
    workstation.tuckpoint(['cancel', workstation.run(tasks, { durationMs: Infinity })]),
  ),
];
