import { gunzipSync } from 'node:zlib';
import { parseItem, type Item } from '../../shared/ledger/table.ts';
import { brakeSchema, type Brake } from '../../shared/model/brake.ts';
import { rollbackSchema, type Rollback } from '../../shared/model/claims.ts';
import type { Outcome } from '../../shared/model/outcome.ts';
import { isIn, runRecordSchema, type RunRecord as LedgerRecord } from '../../shared/model/run-record.ts';
import { toQueueBody, type Queued } from '../../shared/notify/queued.ts';
import type { RunRecord } from '../../simulator/index.ts';
import { runIdOf, type Exchange, type Invocation } from './layers/context.ts';
import type { DeployedSystem } from './layers/deployed-system.ts';

/** The principal under which the simulator records the product's requests. */
export const TUCKPOINT = 'tuckpoint';

/** A request for a repair or a new run, as it left. */
export interface Send {
  exchange: Exchange;
  kind: 'repair' | 'run-now';
  runId: string;
  /** The sender's last answer about the run. */
  look: string | undefined;
}

export interface Report {
  at: number;
  runId: string;
  outcome: Outcome;
  /** The run as it truly stood. */
  truth: RunRecord;
  look: string | undefined;
}

/** The time for which a run was followed after an approval or a fix had let it go. */
export interface Turn {
  runId: string;
  /** A new run keeps that of the run that it replaces. */
  queuedAt: number;
  from: number;
  end?: { at: number; truth: RunRecord };
}

/** Binary attributes are compressed JSON. */
const readable = (item: Item) =>
  JSON.stringify(item, (_key, value) => (value instanceof Uint8Array ? String(gunzipSync(value)) : value));

/** Notes what tuckpoint sent and said, and what people told it. The invariants hold that against the simulator. */
export class Witness {
  readonly sends: Send[] = [];
  readonly exchanges: Exchange[] = [];
  readonly reports: Report[] = [];
  readonly turns: Turn[] = [];
  /** Each write of a claim. Its request may never have arrived. */
  readonly claims: { runId: string; at: number }[] = [];
  /** What the queue took, repeats included. */
  readonly notices: Queued[] = [];
  /** The outcomes, as `RUN ID TIME`, that tuckpoint has counted as told. */
  readonly announced = new Set<string>();
  /** The runs that a brake has held back. */
  readonly braked = new Set<string>();
  /** Each state of each brake, in the order written. */
  readonly brakes: Brake[] = [];
  /** Each that a person asked for, with the hold that they had read. */
  readonly approvals: { at: number; runId: string; hold: Outcome; rollback: boolean }[] = [];
  /** Each that the API confirmed. */
  readonly rejections: { at: number; runId: string; failure: string }[] = [];
  /** Each rejection that a person asked for, confirmed or not. */
  readonly refusals: { runId: string }[] = [];
  /** Every invocation of the sender that has ended. */
  readonly senders: Invocation[] = [];
  readonly cleanRollbacks: (Rollback & { runId: string })[] = [];
  readonly records = new Map<string, LedgerRecord>();
  /** The jobs that `status` last showed with an edit that could not be put back. */
  stuckJobs = new Set<string>();
  readonly secrets = new Set<string>();
  /** Everything that was logged, stored or answered. */
  readonly outputs: [place: string, text: string][] = [];
  readonly outcomeListeners: ((runId: string, outcome: Outcome) => void)[] = [];
  readonly #system: DeployedSystem;
  readonly #reads: Exchange[] = [];

  constructor(system: DeployedSystem) {
    this.#system = system;
    for (const { password } of system.secrets.webhook) this.secrets.add(password);
    system.events.on('exchange', (exchange) => this.#noteExchange(exchange));
    system.events.on('item', (item, by) => this.#noteItem(item, by));
    system.events.on('output', (...output) => this.outputs.push(output));
    system.events.on('notice', (notice) => {
      this.outputs.push(['queue', toQueueBody(notice)]);
      this.notices.push(notice);
    });
    system.events.on('ended', (invocation) => {
      if (invocation.name === 'send') this.senders.push(invocation);
    });
  }

  async approve(runId: string, hold: Outcome, rollback: boolean): Promise<number> {
    this.approvals.push({ at: Date.now(), runId, hold, rollback });
    return (await this.#system.api('approve', runId, { hold: hold.id, rollback })).statusCode;
  }

  async reject(runId: string): Promise<void> {
    this.refusals.push({ runId });
    const { statusCode, body } = await this.#system.api('reject', runId, {});
    const { outcome }: { outcome?: Outcome } = statusCode === 200 ? JSON.parse(body) : {};
    if (outcome?.kind === 'rejected') this.rejections.push({ at: Date.now(), runId, failure: outcome.failure });
  }

  async readStatus(): Promise<void> {
    const { body } = await this.#system.api('status', '');
    const { editedJobs = [] }: { editedJobs?: { jobId: string; problem?: string }[] } = JSON.parse(body);
    this.stuckJobs = new Set(editedJobs.filter(({ problem }) => problem).map(({ jobId }) => jobId));
  }

  /** What Databricks last told of a run, among the reads that pass a test. */
  lastAnswer(runId: string, test: (read: Exchange) => boolean): string | undefined {
    const answered = ({ path, heardAt, response }: Exchange) =>
      heardAt && response?.status === 200 && path.includes(runId);
    return this.#reads.findLast((read) => answered(read) && test(read))?.response?.body;
  }

  #look(invocation: Invocation, runId: string): string | undefined {
    return this.lastAnswer(runId, (read) => read.invocation === invocation);
  }

  #noteExchange(exchange: Exchange): void {
    const { invocation, path } = exchange;
    this.exchanges.push(exchange);
    if (/\/runs\/get\?.*include_history=true/.test(path)) this.#reads.push(exchange);
    const kind = path.endsWith('/runs/repair') ? 'repair' : path.endsWith('/run-now') ? 'run-now' : undefined;
    const runId = runIdOf(invocation) ?? '';
    // What the API starts is a launch.
    if (kind && invocation.name !== 'api')
      this.sends.push({ exchange, kind, runId, look: this.#look(invocation, runId) });
  }

  #noteTurn(runId: string, record: LedgerRecord): void {
    const { queuedAt } = record;
    if (queuedAt === undefined) return;
    const own = this.turns.filter((turn) => turn.runId === runId);
    if (!isIn('following', record)) {
      for (const turn of own) turn.end ??= { at: Date.now(), truth: this.#system.simulator.records.run(runId) };
    } else if (own.every((turn) => turn.queuedAt !== queuedAt)) this.turns.push({ runId, queuedAt, from: Date.now() });
  }

  #noteItem(item: Item, by: Invocation): void {
    this.outputs.push(['ledger', readable(item)]);
    const runId = String(item.pk).split('#').at(-1)!;
    if (String(item.sk).startsWith('state#rollback#')) {
      const rollback = parseItem(rollbackSchema, item);
      if (rollback.state === 'done') this.cleanRollbacks.push({ ...rollback, runId });
    }
    if (String(item.sk).startsWith('state#claim#')) this.claims.push({ runId, at: Date.now() });
    if (String(item.sk).startsWith('brake#')) this.brakes.push(brakeSchema.parse(item.brake));
    if (item.sk !== 'state#record') return;
    const record = parseItem(runRecordSchema, item);
    const { outcome } = record;
    const before = this.records.get(runId)?.outcome;
    this.records.set(runId, record);
    this.#noteTurn(runId, record);
    if (record.parked?.cause) this.braked.add(runId);
    if (record.announced) this.announced.add(`${runId} ${outcome?.id} ${outcome?.at}`);
    if (!outcome || outcome.id === before?.id) return;
    const truth = this.#system.simulator.records.run(runId);
    this.reports.push({ at: Date.now(), runId, outcome, truth, look: this.#look(by, runId) });
    const codes = outcome.reasons.map(({ code }) => code).join(', ');
    this.#system.events.emit('trace', `! run ${runId} is reported ${outcome.kind} at ${outcome.failure} (${codes})`);
    for (const listener of this.outcomeListeners) listener(runId, outcome);
  }
}
