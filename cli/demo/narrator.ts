import { timeOfDay } from '../../shared/api/wording.ts';
import { count } from '../../shared/text/phrases.ts';
import { MINUTE } from '../../shared/util/clock.ts';
import type { RunRecord } from '../../simulator/index.ts';
import { outcomeLines, timelineLine } from '../output/evidence.ts';
import { print, type Style } from '../output/terminal.ts';
import type { Settled } from '../session/follow.ts';
import type { World } from './world.ts';

const STYLES = { databricks: 'magenta', webhook: 'blue', tuckpoint: 'cyan', person: 'yellow' } satisfies Record<
  string,
  Style
>;
type Speaker = keyof typeof STYLES;
type Entry = [at: number, speaker: Speaker, message: string];

/** Tells what happened to a run, from the simulator's records and the ledger's timeline, in the order that it did. */
export class Narrator {
  readonly #world: World;
  readonly #told = new Set<string>();

  constructor(world: World) {
    this.#world = world;
  }

  start(jobId: string): string {
    const { simulator } = this.#world;
    const runId = simulator.start(jobId);
    const { name, tasks = [] } = simulator.job(jobId);
    this.say('databricks', `Run ${runId} of ${name} starts, with ${count(tasks.length, 'task')}.`);
    return runId;
  }

  say(speaker: Speaker, message: string, at = this.#world.clock.now()): void {
    print(process.stdout, [timelineLine(timeOfDay(at), speaker, message, STYLES[speaker])]);
  }

  showOutcome(settled: Settled): void {
    print(process.stdout, ['', ...outcomeLines(settled, settled.outcome), '']);
  }

  async untilSettled(runId: string) {
    const { simulator, operations } = this.#world;
    await this.#world.settled(runId);
    // A repeated webhook may still be on its way.
    await this.#world.advance(MINUTE);
    const report = await this.#world.settled(runId);
    const entries = [
      ...runEntries(simulator.records.run(runId)),
      ...webhookEntries(this.#world, runId),
      ...(await operations.runStatus(this.#world.ref(runId))).events.map(({ at, message }): Entry => [
        at,
        'tuckpoint',
        message,
      ]),
    ];
    for (const entry of entries.toSorted(([a], [b]) => a - b)) {
      const [at, speaker, message] = entry;
      if (!this.#told.has(entry.join())) this.say(speaker, message, at);
      this.#told.add(entry.join());
    }
    return report;
  }
}

function* runEntries({ rounds, attempts }: RunRecord): Generator<Entry> {
  for (const [index, { endedAt, result }] of rounds.entries()) {
    if (endedAt === undefined) continue;
    const ran = attempts.filter(({ repair, ranCode }) => repair === index && ranCode);
    const failed = ran.find(({ error }) => error);
    const subject = index === 0 ? 'The run' : `Repair ${index}`;
    const how = failed
      ? `in ${failed.taskKey}: ${failed.error}`
      : `after running ${ran.map(({ taskKey }) => taskKey).join(', ')}.`;
    yield [endedAt, 'databricks', `${subject} ends ${result} ${how}`];
  }
}

function* webhookEntries({ simulator }: World, runId: string): Generator<Entry> {
  for (const { at, type, deliveries } of simulator.records.webhooks.filter((webhook) => webhook.runId === runId)) {
    if (deliveries.length === 0) yield [at, 'webhook', `${type} is lost.`];
    for (const [index, delivery] of deliveries.entries()) {
      yield [delivery.at, 'webhook', `${type} arrives${index > 0 ? ' again' : ''}.`];
    }
  }
}
