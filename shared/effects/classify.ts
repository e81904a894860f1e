import { nameOf, sharesFiles } from './catalog.ts';
import type { Effect, Operation } from './effect.ts';
import { replacesFallback, replacesFirstLoad } from './first-loads.ts';
import { FRESH, isKnown, taintIn } from './holes.ts';
import { changesListing, isListed } from './listings.ts';
import type { RecordedWrite, Recorder } from './recorder.ts';
import { isSameLine, locationOf, type Site } from './sites.ts';
import { contains, mayOverlap, type Target } from './targets.ts';
import type { Workspace } from './task-code.ts';
import { isBehindView } from './views.ts';

// A write is judged beside everything else that the task does: an append is repeatable after the task has emptied its
// table, and an overwrite is not if the task first read what it replaces.

const VERBS: Record<Operation, string> = {
  append: 'appends to',
  overwrite: 'overwrites',
  create: 'creates',
  merge: 'merges into',
  update: 'updates',
  delete: 'deletes from',
  ddl: 'alters',
};

const actionOf = ({ operation, target }: RecordedWrite) =>
  target.delta || target.kind === 'table'
    ? `${VERBS[operation]} a table`
    : `${operation === 'delete' ? 'deletes' : VERBS[operation]} a file`;

export function effectsOf(recorder: Recorder, workspace: Workspace): Effect[] {
  const placed = ({ site, ...effect }: Omit<Effect, 'at'> & { site: Site }): Effect => ({
    ...effect,
    at: locationOf(site),
    ...(site.reachedFrom && { reachedFrom: site.reachedFrom }),
    ...(site.vouched && { vouched: true }),
  });
  const effects = [
    ...recorder.writes.flatMap((write) => effectOf(write, recorder, workspace) ?? []),
    ...recorder.others,
    ...recorder.rerunErrors.effects,
    ...recorder.queueStreams
      .filter(({ checkpoint }) => !checkpoint || !lasts(checkpoint, recorder, workspace))
      .map(({ site }) => ({ kind: 'outside', does: 'may read a queue with no checkpoint that lasts', site }) as const),
    // No history shows these. A change of columns is a commit, and is judged with the writes.
    ...recorder.metadata.markers
      .filter(({ kind }) => kind !== 'columns')
      .map(({ kind, site }) => ({ kind: 'outside', does: `changes a ${kind} that it also goes by`, site }) as const),
  ];
  // A loop's body is read more than once.
  const key = ({ site, ...effect }: (typeof effects)[number]) =>
    JSON.stringify([effect, site.source.file, site.source.cell, site.line, site.reachedFrom, site.vouched]);
  return [...new Map(effects.map((effect) => [key(effect), effect])).values()].map(placed);
}

/** What the task reads or lists. */
export const inputsOf = ({ reads, listings }: Recorder): Target[] => [
  ...reads.map(({ target }) => target),
  ...listings.map(({ folder }) => folder),
];

function effectOf(write: RecordedWrite, recorder: Recorder, workspace: Workspace) {
  const { target, operation, site } = write;
  if (!isRandomPick(write, recorder) && recorder.temporaries.covers(write, () => inputsOf(recorder))) return undefined;
  const readsDirectly =
    operation !== 'ddl' || write.setsProperties
      ? isReadFirst(write, recorder)
      : recorder.metadata.markers.some((one) => one.kind === 'columns' && one.site === site);
  const ownDoubt = readsDirectly ? `${actionOf(write)} that it also reads` : doubtOf(write, recorder, workspace);
  const hiddenRead = ownDoubt
    ? undefined
    : (doubtOfViews(write, recorder, workspace) ?? doubtOfLocations(write, recorder, workspace));
  const [doubt, readsItself] = [ownDoubt ?? hiddenRead, readsDirectly || hiddenRead !== undefined];
  const progress = write.progress ?? (write.checkpoint && 'checkpoint');
  const removes = operation !== 'append' && operation !== 'create' && operation !== 'ddl';
  const table = target.delta ? nameOf(target, doubt ? workspace : undefined) : undefined;
  const common = {
    site,
    operation,
    ...(table && { table }),
    ...(progress && { progress }),
    ...(readsItself && { readsItself }),
    ...(removes && { removes }),
  } as const;

  if (taintIn(target.name) & FRESH && (operation !== 'delete' || write.keepsTable) && operation !== 'ddl') {
    const left = recorder.temporaries.isRemoved(write)
      ? ', which a failed attempt leaves where others may read it'
      : '';
    return { ...common, kind: 'outside', does: `${actionOf(write)} under a name that is made afresh${left}` } as const;
  }
  if (!doubt) return { ...common, kind: 'repeatable', does: actionOf(write) } as const;
  if (!target.delta) return { ...common, kind: 'outside', does: doubt } as const;
  return table
    ? ({ ...common, kind: 'delta-write', does: doubt } as const)
    : ({ ...common, kind: 'unknown', does: `${doubt}, whose name cannot be worked out` } as const);
}

/** An entry that is drawn from a listing has a name that differs in each attempt, and yet is no temporary. */
const isRandomPick = ({ target, operation }: RecordedWrite, { listings, writes }: Recorder) =>
  operation === 'delete' &&
  listings.some(({ folder, isPickedFrom }) => isPickedFrom && isListed(target, folder)) &&
  !writes.some((one) => one.operation !== 'delete' && contains(target, one.target));

function isReadFirst(write: RecordedWrite, recorder: Recorder): boolean {
  const { target, readsBefore } = write;
  const isIt = (read: Target) =>
    read.kind === target.kind ? mayOverlap(read, target) : mayBeFilesOf(read, target) || mayBeFilesOf(target, read);
  return (
    recorder.readsNear(target).some((read) => (read.index < readsBefore || read.seesCommits) && isIt(read.target)) ||
    changesListing(write, recorder.listings, recorder.writes)
  );
}

/** Whether a Delta folder is named as a table's own are: `…/schema/table`. The Hive metastore cannot be asked where a table is. */
function mayBeFilesOf(folder: Target, { kind, name }: Target): boolean {
  if (folder.kind !== 'path' || !folder.delta || kind !== 'table' || !name.includes('.')) return false;
  const ending = `/${name.split('.').slice(-2).join('/')}`;
  return folder.name.toLowerCase().replace('.db/', '/').endsWith(ending);
}

function doubtOfViews(write: RecordedWrite, { reads, writes }: Recorder, workspace: Workspace): string | undefined {
  const { target, operation, readsBefore } = write;
  if (!workspace.viewSources || target.kind !== 'table' || operation === 'ddl' || operation === 'create') return;
  // What the task writes rows to is no view.
  const written = new Set(writes.flatMap((one) => (one.operation === 'ddl' ? [] : one.target.name)));
  const inFull = (one: Target) => nameOf(one, workspace)?.replaceAll('`', '');
  const names = reads
    .slice(0, readsBefore)
    .filter((read) => read.target.kind === 'table' && isKnown(read.target.name) && !written.has(read.target.name))
    .map((read) => inFull(read.target));
  if (names.length === 0) return undefined;
  const whole = { ...target, name: inFull(target) ?? target.name };
  const answer = names.every((name) => name !== undefined) ? isBehindView(whole, names, workspace) : 'maybe';
  if (answer === 'maybe') return `${actionOf(write)} after reading what may be a view of it`;
  return answer ? `${actionOf(write)} that it also reads through a view` : undefined;
}

function doubtOfLocations(write: RecordedWrite, recorder: Recorder, workspace: Workspace): string | undefined {
  const { target, operation, readsBefore } = write;
  if (operation === 'ddl' || operation === 'create') return undefined;
  const answers = new Set(
    recorder
      .readsNear(target)
      .filter((read) => read.index < readsBefore && (read.target.kind === 'path' || target.kind === 'path'))
      .map((read) => sharesFiles(read.target, target, workspace, recorder.mounts)),
  );
  if (answers.has(true)) return `${actionOf(write)} that it also reads, once by name and once by path`;
  return answers.has('maybe') ? `${actionOf(write)} after reading what may be the same files` : undefined;
}

/** Why a rerun after this write may leave another result than one clean run does. */
function doubtOf(write: RecordedWrite, recorder: Recorder, workspace: Workspace): string | undefined {
  const { reads, writes, picksAfresh } = recorder;
  const { operation, where, target, cleared, checkpoint } = write;
  const action = actionOf(write);
  if (operation === 'ddl') return write.doubt;
  if (replacesFirstLoad(write, recorder) || replacesFallback(write, recorder))
    return `${action} that an attempt may have created from other rows`;

  if (write.progress || checkpoint) {
    if (writes.some((other) => !other.checkpoint && erases(other, target, recorder, workspace)))
      return `${action} that it also empties, though a rerun would skip what was loaded`;
    if (write.progress && write.after.some(changesInPlace))
      return `${action} that it has already changed, where a rerun would change what was loaded`;
    const isReadLater = () => reads.slice(write.readsBefore).some((read) => mayOverlap(read.target, target));
    if (!write.progress && operation === 'overwrite' && !where && isReadLater())
      return `${action} with each batch, and reads what the last one left`;
    if (write.progress) {
      if (write.doubt !== undefined || !checkpoint || lasts(checkpoint, recorder, workspace)) return write.doubt;
      return `${action}, from a checkpoint that does not last`;
    }
  }
  if (picksAfresh && (target.delta || followsLoad(write, writes)) && !isEarlyDrop(write))
    return `${action}, in a task that picks rows by the time or at random`;
  // Whatever follows starts from the same state in every attempt.
  if (cleared.some((one) => !one.where)) return undefined;
  if (write.doubt) return write.doubt;

  if (operation === 'append') {
    const refills = ({ where: window = [] }: RecordedWrite) =>
      window.length > 0 && window.every((condition) => write.rows?.satisfies.includes(condition));
    return cleared.some(refills) ? undefined : action;
  }
  if (operation === 'create' || (!where && operation !== 'merge' && operation !== 'update')) return undefined;
  // Each may be repeatable alone, and yet the first picks other rows once the second has run.
  const interferes = (earlier: RecordedWrite) =>
    !(isSameLine(earlier.site, write.site) && earlier.change === write.change) &&
    earlier.operation !== 'create' &&
    (changesInPlace(earlier) || changesInPlace(write));
  return write.after.some(interferes) ? `${action} that it has already changed` : undefined;
}

/** Under any of their names. */
const mayBeSameData = (a: Target, b: Target, recorder: Recorder, workspace: Workspace) =>
  recorder.mayShareData(a, b) ||
  ((a.kind === 'path' || b.kind === 'path') && sharesFiles(a, b, workspace, recorder.mounts));

const erases = ({ operation, target }: RecordedWrite, what: Target, recorder: Recorder, workspace: Workspace) =>
  (operation === 'delete' || operation === 'overwrite') && mayBeSameData(target, what, recorder, workspace);

/** Whether a rerun finds the checkpoint as an attempt left it. */
const lasts = (checkpoint: Target, recorder: Recorder, workspace: Workspace) =>
  !taintIn(checkpoint.name) &&
  !checkpoint.name.startsWith('file:') &&
  !recorder.writes.some((write) => erases(write, checkpoint, recorder, workspace));

const changesInPlace = (one: RecordedWrite) => one.operation === 'merge' || one.operation === 'update';

/** It takes away a whole table before the task has picked anything afresh, and so cannot depend on what is picked. */
const isEarlyDrop = ({ operation, where, followsFreshPick }: RecordedWrite) =>
  operation === 'delete' && !where && !followsFreshPick;

/** A load that remembers its progress brings nothing new in a rerun, so rows picked by the time would be none. */
const followsLoad = (write: RecordedWrite, writes: readonly RecordedWrite[]) =>
  writes.slice(0, writes.indexOf(write)).some(({ progress, checkpoint }) => progress ?? checkpoint);
