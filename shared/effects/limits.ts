/** Code past any of these is unknown. Steps give the same code the same answer, and seconds stop steps that are slow. */
export const LIMITS = {
  'characters of source': 4_000_000,
  'steps of the parser': 2_000_000,
  steps: 3_000_000,
  'nested calls': 80,
  'reads and writes': 5000,
  seconds: 10,
} as const;
type Limit = keyof typeof LIMITS;
type Counted = Exclude<Limit, 'seconds'>;

export class PastLimit extends Error {
  constructor(limit: Limit) {
    super(`takes more than ${LIMITS[limit].toLocaleString('en')} ${limit} to follow`);
  }
}

interface Meter {
  readonly limit: Limit;
  readonly most: number;
  spent: number;
}

const meterOf = (limit: Limit): Meter => ({ limit, most: LIMITS[limit], spent: 0 });

export class Budget {
  readonly #meters: Record<Counted, Meter> = {
    'characters of source': meterOf('characters of source'),
    'steps of the parser': meterOf('steps of the parser'),
    steps: meterOf('steps'),
    'nested calls': meterOf('nested calls'),
    'reads and writes': meterOf('reads and writes'),
  };
  readonly #deadline = performance.now() + LIMITS.seconds * 1000;
  #calls = 0;

  spent(limit: Counted): number {
    return this.#meters[limit].spent;
  }

  spend(limit: Counted, amount = 1): void {
    this.#add(this.#meters[limit], amount);
  }

  /** Spends one step. It is asked for every node of the code, so it looks up no name. */
  step(): void {
    this.#add(this.#meters.steps, 1);
  }

  /** Runs something one call deeper. */
  nested<T>(run: () => T): T {
    const depth = this.#meters['nested calls'];
    this.#add(depth, 1);
    const result = run();
    this.#add(depth, -1);
    return result;
  }

  #add(meter: Meter, amount: number): void {
    if ((meter.spent += amount) > meter.most) throw new PastLimit(meter.limit);
    if ((this.#calls += 1) % 256 === 0 && performance.now() > this.#deadline) throw new PastLimit('seconds');
  }
}
