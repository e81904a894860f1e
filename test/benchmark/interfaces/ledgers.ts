import { join } from 'node:path';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import pMap from 'p-map';
import { EXIT } from '../../../cli/command.ts';
import type { Attributes } from '../../../cli/engine/ledger/client.ts';
import { putItem } from '../../../cli/engine/ledger/items.ts';
import { openLedger } from '../../../cli/engine/ledger/open.ts';
import { ledgerPaths } from '../../../cli/engine/ledger/paths.ts';
import { Store } from '../../../cli/engine/ledger/store.ts';
import { workspaceName } from '../../../cli/workspace/address.ts';
import { putOutcomeRow } from '../../../shared/ledger/archive.ts';
import { LEDGER_FORMAT, type Table } from '../../../shared/ledger/table.ts';
import type { OutcomeRow } from '../../../shared/model/outcome-row.ts';
import { DAY, MINUTE, systemClock } from '../../../shared/util/clock.ts';
import { pipeline, times } from './inputs.ts';
import type { Workstation } from './workstation.ts';

// Large local ledgers, each written in one transaction. Through the engine they would take minutes to make.

const RUNS_A_JOB = 4;
const DENIED = { error: "[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table 'prod.raw.orders'." };

const homeOf = ({ home }: Workstation) => join(home, '.tuckpoint');

function write(workstation: Workstation, itemsFrom: (store: Store) => Attributes[]): void {
  using store = new Store(ledgerPaths(homeOf(workstation)).file);
  store.transaction('IMMEDIATE', () => itemsFrom(store).forEach((item) => putItem(store, item)));
}

/** Runs that were denied a table. `repair` holds the first, and its items are copied for the others. Gives its id. */
export async function holdRuns(workstation: Workstation, count: number, tasks = 10): Promise<string> {
  const { workspace } = workstation;
  const runs = workspace.ago(MINUTE, () => {
    const jobs = times(Math.ceil(count / RUNS_A_JOB), (index) => {
      const name = `nightly_${String(index).padStart(4, '0')}`;
      const settings = { ...pipeline(tasks, name), max_concurrent_runs: RUNS_A_JOB };
      return { name, id: workspace.addJob(settings, { load: [DENIED, {}] }) };
    });
    return times(count, (index) => {
      const { name, id } = jobs[index % jobs.length]!;
      const runId = workspace.start(id, {
        job_parameters: { date: `2026-10-0${1 + Math.floor(index / jobs.length)}` },
      });
      return [runId, id, name];
    });
  });
  const [first = [], ...others] = runs;
  await workstation.tuckpoint(['repair', first[0]!, ...workstation.policy()], { status: EXIT.held });
  write(workstation, (store) => {
    const items = store.values('table/', 'table/~');
    const names = RegExp(first.join('|'), 'g');
    return others.flatMap((run) =>
      items.map((item) => JSON.parse(item.replace(names, (old) => run[first.indexOf(old)]!))),
    );
  });
  return first[0]!;
}

/** Gives a stack's ledger what this machine's has. */
export async function copyLedger(workstation: Workstation, table: Table, workspace: string): Promise<void> {
  using store = new Store(ledgerPaths(homeOf(workstation)).file);
  const local = workspaceName({ host: workstation.workspace.url });
  const binary = (type: string, value: string) => (type === 'B' ? Buffer.from(value, 'base64') : value);
  const copy = (text: string) => {
    const { pk, sk, ...item } = unmarshall(JSON.parse(text.replaceAll(local, workspace), binary));
    return table.put({ pk, sk }, item);
  };
  await pMap(
    store.transaction('DEFERRED', () => store.values('table/', 'table/~')),
    copy,
    { concurrency: 32 },
  );
}

/** Over the last 60 days and 500 jobs. Of three outcomes, one is a hold, and the next is that run's success. */
function outcomeOf(workspace: string, index: number, at: number): OutcomeRow {
  const run = index % 3 === 2 ? index - 1 : index;
  const job = (run * 7) % 500;
  const row = {
    at,
    workspace,
    runId: String(800_000_000_000_000 + run),
    jobId: String(1000 + job),
    jobName: `nightly_${job}`,
    outcomeId: index.toString(16).padStart(8, '0'),
    team: `team_${job % 12}`,
    failedAt: at - (5 + (run % 40)) * MINUTE,
    cause: { task: 'load', kind: 'transient', rule: `rule-${run % 9}`, summary: 'The connection was reset.' },
  };
  if (index % 3 !== 1) {
    const repairedBy = index === run ? 'tuckpoint' : 'approval';
    const success = { outcome: 'succeeded', code: 'succeeded', message: 'The run succeeded after 1 repair.' } as const;
    return { ...row, ...success, repairs: 1, needsPerson: false, recoveredAt: at, repairedBy };
  }
  const table = `prod.sales.table${job}`;
  return {
    ...row,
    outcome: 'held',
    code: 'partial-write',
    message: `load had appended to ${table}.`,
    repairs: 0,
    needsPerson: true,
    appends: [{ table, rows: 1000 }],
    preventions: [{ key: table, advice: `Merge into ${table} on its key.` }],
  };
}

export async function recordOutcomes(workstation: Workstation, count: number): Promise<void> {
  await (await openLedger(systemClock, homeOf(workstation))).close();
  const items: Attributes[] = [];
  const put: Table['put'] = async (key, item) => items.push(marshall({ ...item, ...key, format: LEDGER_FORMAT })) > 0;
  const [workspace, now] = [workspaceName({ host: workstation.workspace.url }), Date.now()];
  for (let index = 0; index < count; index += 1)
    await putOutcomeRow(
      { put } as Table,
      outcomeOf(workspace, index, Math.floor(now - 60 * DAY * (1 - index / count))),
    );
  write(workstation, () => items);
}
