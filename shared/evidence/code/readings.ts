import { LRUCache } from 'lru-cache';
import type { CodeApi } from '../../databricks/code.ts';
import { OverLimit } from '../../decide/facts.ts';
import type { Reading } from '../../effects/effect.ts';
import { Unreadable } from '../../effects/task-code.ts';
import { readTask, type TaskInput } from '../../effects/tasks/read-task.ts';
import { SECOND } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { Fetcher, type Answer, type Resource } from './fetcher.ts';
import { MAX_FETCHES, MAX_READING_MS, MAX_ROUNDS } from './limits.ts';
import { FetchedWorkspace, type Doubt } from './workspace.ts';

export interface Traced {
  reading: Reading;
  /** All that it rests on. */
  asked: ReadonlyMap<Resource, Answer>;
}

/** A reading stands for as long as all that it asked for has the same digests. */
interface Kept {
  reading: Reading;
  resources: Resource[];
  answers: string;
}

/** By client. Each decision has a `CodeApi` of its own, round the client's one `git`. */
const KEPT = new WeakMap<CodeApi['git'], LRUCache<string, Kept>>();
const PAST_LIMIT = `the task is over the limit of ${MAX_FETCHES} files and folders, or of ${MAX_ROUNDS} rounds of fetching`;

const digestOf = (answers: readonly Answer[]) =>
  digest(answers.map((answer) => (answer instanceof Unreadable ? answer.message : answer?.digest)));

/** Reads tasks for one decision. The reader cannot wait, so it is run again until it misses nothing. */
export class Readings {
  readonly fetcher: Fetcher;
  readonly #kept: LRUCache<string, Kept>;
  #spentMs = 0;

  constructor(code: CodeApi) {
    this.fetcher = new Fetcher(code);
    if (!KEPT.has(code.git)) KEPT.set(code.git, new LRUCache({ max: 1000 }));
    this.#kept = KEPT.get(code.git)!;
  }

  async read(input: TaskInput, doubt: Doubt = () => undefined): Promise<Traced> {
    const { job } = input;
    const key = digest({
      ...input,
      job: [job.clusters, job.parameters, ...job.environments, ...job.environmentVariables],
    });
    const open = () => new FetchedWorkspace(this.fetcher, doubt, PAST_LIMIT);

    const kept = this.#kept.get(key);
    if (kept) {
      // A listing shows which of its files are unchanged.
      await this.fetcher.fetch(kept.resources.filter((one) => one.startsWith('list ')));
      await this.fetcher.fetch(kept.resources);
      const workspace = open();
      if (digestOf(kept.resources.map((one) => workspace.answer(one))) === kept.answers)
        return { reading: kept.reading, asked: workspace.asked };
    }
    for (let round = 0; ; round += 1) {
      const workspace = open();
      const reading = this.#timed(() => readTask(input, workspace));
      const { asked, wanted } = workspace;
      if (wanted.length === 0)
        this.#kept.set(key, { reading, resources: [...asked.keys()], answers: digestOf([...asked.values()]) });
      if (wanted.length === 0 || round === MAX_ROUNDS || asked.size > MAX_FETCHES) return { reading, asked };
      await this.fetcher.fetch(wanted);
    }
  }

  /** A step has to end within its function's time-out. */
  #timed<T>(work: () => T): T {
    if (this.#spentMs > MAX_READING_MS)
      throw new OverLimit(`the run's code takes more than ${MAX_READING_MS / SECOND} s to read`);
    const start = performance.now();
    const result = work();
    this.#spentMs += performance.now() - start;
    return result;
  }
}
