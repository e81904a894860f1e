import { onlyWatching } from '../decide/budget.ts';
import { selectTasks } from '../decide/decide.ts';
import type { Facts, LoadedRun } from '../decide/facts.ts';
import { adviceOnLeft } from '../model/advice.ts';
import type { AllOf } from '../util/types.ts';
import { branchEvidence } from './branch.ts';
import { codeEvidence } from './code/evidence.ts';
import { replacedRunsEvidence } from './earlier-attempts.ts';
import { editsEvidence } from './edits.ts';
import { failuresEvidence, readFailures } from './failures.ts';
import { inFlightEvidence } from './in-flight.ts';
import { inputsEvidence } from './inputs/evidence.ts';
import { contextFor } from './kind.ts';
import { laterRunsEvidence } from './later-runs.ts';
import { approvedFixEvidence } from './new-code.ts';
import { otherRunsEvidence } from './other-runs.ts';
import type { EvidenceReader } from './reader.ts';
import { remedyEvidence } from './remedies.ts';
import { tablesEvidence } from './tables.ts';

/** Every kind of evidence. They are read side by side, except where one asks for another. */
const KINDS = [
  failuresEvidence,
  inFlightEvidence,
  tablesEvidence,
  editsEvidence,
  codeEvidence,
  replacedRunsEvidence,
  otherRunsEvidence,
  laterRunsEvidence,
  branchEvidence,
  approvedFixEvidence,
  inputsEvidence,
  remedyEvidence,
] as const;

/** What a decision needs beyond the loaded run: the fields of every kind. Whatever is missing counts as not shown. */
export type Evidence = AllOf<(typeof KINDS)[number]['empty']>;

const merge = (parts: readonly object[]): Evidence => Object.assign({}, ...parts);

const NO_EVIDENCE = merge(KINDS.map(({ empty }) => empty));

/** Reads what the decision needs and no more. */
export async function gather(reader: EvidenceReader, loaded: LoadedRun): Promise<Facts> {
  const tasks = selectTasks(loaded);
  if (!Array.isArray(tasks)) {
    const errors = adviceOnLeft(tasks.reason) && (await readFailures(reader.jobs, loaded, loaded.progress.failed));
    return { ...loaded, ...NO_EVIDENCE, ...errors };
  }
  if (onlyWatching(loaded)) return { ...loaded, ...NO_EVIDENCE, ...(await readFailures(reader.jobs, loaded, tasks)) };

  const { get } = contextFor(reader, loaded, tasks);
  return { ...loaded, ...merge(await Promise.all(KINDS.map(get<object>))) };
}
