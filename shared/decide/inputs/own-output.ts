import { hole, knownParts, mayEqual } from '../../effects/holes.ts';
import { pathOf } from '../../model/delta/table-name.ts';
import { isTable, type Input } from '../../model/input.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { readingOf, wholeReadingOf } from '../code/task.ts';
import type { RunWithCode } from '../facts.ts';

/** Why the run itself should have written the input, as a phrase. Nobody else is then going to bring it. */
export function whyOwnOutput(task: TaskProgress, input: Input, facts: RunWithCode): string | undefined {
  if (writes(task, input, facts)) return `${task.key} writes it itself`;
  const upstream = facts.progress.withUpstream([task]).slice(1);
  const writer = upstream.find((one) => writes(one, input, facts));
  if (writer) return `${writer.key} should have written it`;
  const unread = upstream.find((one) => facts.progress.unsuccessful.includes(one) && !wholeReadingOf(one, facts));
  return unread && `${unread.key} did not succeed, and may be what writes it`;
}

function writes(task: TaskProgress, { store, name }: Input, facts: RunWithCode): boolean {
  const { rerun, declared = [] } = readingOf(task, facts) ?? {};
  const { writes: own = [] } = facts.policy.declarationOf(task.key);
  const tables = [...own, ...declared, ...(rerun?.effects ?? [])].flatMap(({ table }) => table ?? []);
  if (isTable({ store })) return tables.includes(name);
  const byPath = tables.flatMap((table) => pathOf(table) ?? []).map(uriOf);
  return [...byPath, ...(rerun?.pathsWritten ?? [])].some((written) => makes(written, uriOf(name)));
}

/** As the reader spells a path in a volume, in the workspace, on DBFS or in the cloud. */
const uriOf = (path: string) =>
  path
    .replace(/^\//, 'dbfs:/')
    .replace(/\/$/, '')
    .replace(/\*+|\{[^{}]*\}/g, () => hole());

const FIRST_FOLDER = /^(?:dbfs:\/(?:Volumes\/(?:[^/]+\/){3}|(?!Volumes\/)[^/]+\/)|\w+:\/\/(?:[^/]+\/){2})/;

/** Whether writing one path makes the other. A name of which not even the first folder is known says nothing. */
function makes(written: string, wanted: string): boolean {
  const [known = ''] = knownParts(written);
  if (known !== written && !FIRST_FOLDER.test(known)) return false;
  // A checkpoint is often kept in a hidden folder among the input.
  const isInside = known.startsWith(`${wanted}/`) && !/^[_.]/.test(known.slice(wanted.length + 1));
  return isInside || mayEqual(written, wanted) || mayEqual(`${written}/${hole()}`, wanted);
}
