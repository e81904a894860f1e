import { quoteLine } from '../decide/code/describe.ts';
import { quotedObstacles } from '../decide/code/explain.ts';
import { keyOfEffect, parametersOf } from '../decide/code/remembered.ts';
import { safetyOf, readingOf, rememberableOf, whyNotToRemember } from '../decide/code/task.ts';
import { selectTasks } from '../decide/decide.ts';
import type { LoadedRun } from '../decide/facts.ts';
import { readCode } from '../evidence/code/evidence.ts';
import type { EvidenceReader } from '../evidence/reader.ts';
import { bindingReasons } from '../model/hold-cause.ts';
import type { Outcome } from '../model/outcome.ts';
import { located, note } from '../model/reasons.ts';
import type { Remembered } from '../model/remembered.ts';
import { attemptsThatRan } from '../model/runs/progress.ts';
import { outline } from '../text/phrases.ts';
import { oneLine } from '../text/plain.ts';
import { digest } from '../util/digest.ts';
import { Conflict, Unavailable } from '../util/errors.ts';

const refusal = (reason: string) =>
  new Conflict(`${reason}\nNothing was approved. Without --remember, the approval is for this run alone.`);

/** What `--remember` would vouch for: the outside and unknown effects whose lines the hold quotes. */
export async function draftRemembered(
  reader: EvidenceReader,
  loaded: LoadedRun,
  hold: Outcome | undefined,
  given: Pick<Remembered, 'workspace' | 'by' | 'note'>,
): Promise<Remembered[]> {
  const seen = (hold ? bindingReasons(hold) : []).filter(
    ({ code }) => code === 'not-declared' || code === 'outside-effect',
  );
  const selected = selectTasks(loaded);
  if (seen.length === 0 || !Array.isArray(selected))
    throw refusal(
      'The run is not held for an outside effect or for unknown code, which are all that can be remembered.',
    );
  const tasks = selected.filter((task) => attemptsThatRan(task).length > 0);
  const facts = { ...loaded, code: await readCode(reader, loaded, tasks) };
  for (const read of facts.code.values()) if (read instanceof Unavailable) throw read;

  const lines = seen.flatMap(({ message }) => message.split('\n').map((line) => line.trim()));
  const drafts = tasks.flatMap((task): Remembered[] => {
    const quoted = quotedObstacles(task.key, safetyOf(task, facts).obstacles).filter(({ line }) =>
      lines.includes(note('not-declared', line).message.trim()),
    );
    const shown = quoted.flatMap(({ effects }) => effects);
    const effects = rememberableOf(task, facts, shown).map((effect) => ({
      key: keyOfEffect(effect),
      does: oneLine(effect.does, 400),
      location: located(note('not-declared', quoteLine(effect.at)), effect.at).location!,
    }));
    if (effects.length === 0) return [];
    const { id: runId, jobId, name } = loaded.run;
    const about = {
      jobId: jobId!,
      task: task.key,
      code: readingOf(task, facts)!.digest!,
      parameters: parametersOf(task, facts),
    };
    const id = digest(given.workspace, about, effects, hold!.id, runId).slice(0, 10);
    return [{ id, ...given, ...about, jobName: oneLine(name, 200), runId, at: loaded.now, effects }];
  });
  if (drafts.length > 0) return drafts;

  const held = tasks.filter((task) => !safetyOf(task, facts).grounds);
  const otherwise = 'the hold quotes no line of it but writes to tables, which history decides';
  const reasons = held.map((task) => `${task.key}: ${whyNotToRemember(task, facts) ?? otherwise}.`);
  throw refusal(outline('Nothing can be remembered.', reasons));
}
