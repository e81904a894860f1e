import type { Recorder } from './recorder.ts';
import type { Site } from './sites.ts';

// Some calls raise once an attempt has made them, as `os.remove` and `os.mkdir` do. What that does to a rerun depends on
// the handler that catches the error, and on what is skipped on the way there.

const KINDS = {
  FileNotFoundError: { does: 'deletes a file, and fails if it is gone', removes: true },
  FileExistsError: { does: 'skips work once it has made a folder' },
} as const;
const CATCH_EITHER = ['OSError', 'IOError', 'EnvironmentError', 'Exception', 'BaseException'];

export type ErrorType = keyof typeof KINDS;

export interface RerunError {
  type: ErrorType;
  site: Site;
  /** `Recorder.work` just after the call. */
  work: number;
  outcome: 'stops' | 'skips work' | 'harmless';
}

export class RerunErrors {
  readonly #all: RerunError[] = [];

  get count(): number {
    return this.#all.length;
  }

  /** A folder that only stops the rerun has lost nothing, while a file that is gone has. */
  get effects(): Recorder['others'] {
    return this.#all
      .filter(({ type, outcome }) => outcome === 'skips work' || (outcome === 'stops' && type === 'FileNotFoundError'))
      .map(({ type, site }) => ({ kind: 'outside', site, ...KINDS[type] }));
  }

  add(error: Omit<RerunError, 'outcome'>): void {
    this.#all.push({ ...error, outcome: 'stops' });
  }

  /** Those from `first` on that nothing has caught yet. */
  uncaught(first: number): RerunError[] {
    return this.#all.slice(first).filter(({ outcome }) => outcome === 'stops');
  }
}

/** Whether a handler of these classes, or of any if there are none, catches it. */
export const catches = (classes: readonly string[] | undefined, { type }: RerunError): boolean =>
  classes?.some((name) => name === type || CATCH_EITHER.includes(name)) ?? true;

/** It is caught by a block that ended at `work`. With `divertsWork`, the handler does not just go on from there. */
export function settle(error: RerunError, work: number, divertsWork = false): void {
  error.outcome = divertsWork || work > error.work ? 'skips work' : 'harmless';
}
