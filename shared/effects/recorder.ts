import { Branch } from './branch.ts';
import { ByTarget, withTarget } from './by-target.ts';
import { ClockUse } from './clock-use.ts';
import type { CodeInput, Effect, Operation, Progress } from './effect.ts';
import type { Flow } from './flow.ts';
import { DAY, FOUND, FRESH, METRIC, PLACE, taintIn, type Taint } from './holes.ts';
import type { Budget } from './limits.ts';
import type { Listing, Loop } from './listings.ts';
import { MetadataUse, type Metadata } from './metadata.ts';
import { RerunErrors, type ErrorType } from './rerun-errors.ts';
import { taintOfRows, type Rows } from './rows.ts';
import type { Site } from './sites.ts';
import { mayOverlap, type Target } from './targets.ts';
import { Temporaries } from './temporaries.ts';

export interface Write {
  /** `create` writes only where there is nothing yet, and `ddl` changes no row. */
  operation: Operation;
  /** The conditions that limit an overwrite or a delete. Without them, it takes in the whole target. */
  where?: readonly string[];
  rows?: Rows;
  /** Why doing just this twice may leave another result, as a phrase: "merges on a key that is made afresh". */
  doubt?: string;
  /** It raises an error once it has been done, as adding a column does. */
  failsAgain?: boolean;
  /** It sets properties of a table, in which a task can keep a watermark. */
  setsProperties?: boolean;
  /** What an update or a merge sets and where, to tell it from another that is made at the same line. */
  change?: string;
  /** An overwrite that the compute's settings may limit to the partitions that it has rows for. */
  mayKeepRows?: boolean;
  /** A delete that takes a table's rows, and leaves the table. */
  keepsTable?: boolean;
  /** It fills a folder with part files, whose names Spark makes afresh. */
  makesParts?: boolean;
  progress?: Progress;
  checkpoint?: Target;
}

export interface RecordedWrite extends Write {
  target: Target;
  site: Site;
  /** What the task has surely emptied or replaced on every path to here, of this target. */
  cleared: readonly RecordedWrite[];
  /** The task's writes to this target that may have come before it. */
  after: readonly RecordedWrite[];
  /** How many of `Recorder.reads` came before it. */
  readsBefore: number;
  /** `Recorder.picksAfresh` when it was made. */
  followsFreshPick: boolean;
  /** How many of `Recorder.listings` did. */
  listingsBefore: number;
  /** It is on one of several paths. */
  isConditional: boolean;
  /** The innermost one that it is in. */
  loop?: Loop;
  /** An error of its own may be handled. */
  mayBeCaught: boolean;
}

export interface RecordedRead {
  target: Target;
  /** It sees commits and not only rows, so even a read that follows the task's writes differs in a rerun. */
  seesCommits: boolean;
  /** Its place in `Recorder.reads`. */
  index: number;
}

const findsLessToDo = ({ target, operation, progress, checkpoint }: RecordedWrite) =>
  !!(progress ?? checkpoint) || (target.delta && ['merge', 'update', 'delete'].includes(operation));

/** An effect that is not a write to a table or a file. */
interface OtherEffect extends Pick<
  Effect,
  'kind' | 'does' | 'removes' | 'module' | 'endsReading' | 'noStatement' | 'unopened'
> {
  site: Site;
}

/** Takes down what the code does, in order. classify.ts says what that means for a rerun. */
export class Recorder {
  /** The line being read. */
  site: Site;
  /** Set while a stream's `foreachBatch` is read, whose writes see each batch once. */
  checkpoint?: Target;
  readonly #reads = new ByTarget<RecordedRead>();
  readonly #writes = new ByTarget<RecordedWrite>();
  readonly reads: readonly RecordedRead[] = this.#reads.all;
  readonly writes: readonly RecordedWrite[] = this.#writes.all;
  readonly listings: Listing[] = [];
  /** The sources of its streams and of `COPY INTO`. */
  readonly loadsFrom: Target[] = [];
  /** What it reads, lists or tests for. */
  readonly inputs: (CodeInput & { isTest: boolean })[] = [];
  readonly others: OtherEffect[] = [];
  readonly branch: Branch;
  readonly metadata: MetadataUse;
  readonly rerunErrors = new RerunErrors();
  /** Those that it is in, outermost first. */
  readonly loops: Loop[] = [];
  readonly mounts = new Map<string, string>();
  /** The files of each table that it has made at a location. Unlike `Session.storage`, it forgets none that is replaced. */
  readonly locations = new Map<string, Target>();
  readonly temporaries: Temporaries;
  readonly clock = new ClockUse();
  taskValue?: Site;
  /** Whether the rows that it picks differ in every attempt. */
  picksAfresh = false;
  /** Whether it has begun to read a queue, from wherever that has got to. */
  readsQueue = false;
  /** The streams that it has started since. */
  readonly queueStreams: { checkpoint?: Target; site: Site }[] = [];
  /** What it has put in files, which may come out of any that it has written. */
  inFiles: Taint = 0;
  readonly #flow: Flow;
  readonly #budget: Budget;
  /** The writes whose metrics may have decided what the task does next. */
  #measured: readonly RecordedWrite[] = [];
  /** Where a stream's batches have left something in memory, which a rerun would be without. */
  #remembered?: Site;

  constructor(flow: Flow, budget: Budget, file: string) {
    this.#flow = flow;
    this.#budget = budget;
    this.branch = new Branch(flow);
    this.temporaries = new Temporaries(flow);
    this.metadata = new MetadataUse(flow);
    this.site = { source: { file, text: '' }, line: 1, vouched: false };
  }

  /** How many reads and writes it has taken down. */
  get count(): number {
    return this.reads.length + this.writes.length;
  }

  /** How many things it has done that leave something behind. */
  get work(): number {
    return this.writes.length + this.others.length;
  }

  /** Its reads, without those that are surely of another table. */
  readsNear(target: Target): readonly RecordedRead[] {
    return this.#reads.near(target);
  }

  /** Its writes that may share data with the target. */
  writesTo(target: Target): readonly RecordedWrite[] {
    return this.#writes.overlapping(target);
  }

  /** As `mayOverlap`, where one may be a table that the task has made and the other its files. */
  mayShareData(a: Target, b: Target): boolean {
    if (a.kind === b.kind) return mayOverlap(a, b);
    return mayOverlap(this.locations.get(a.name) ?? a, this.locations.get(b.name) ?? b);
  }

  /** Its rows or its content. To list a folder or to ask for a schema is no read. */
  read(target: Target, { seesCommits = false } = {}): void {
    if (!this.#step(taintIn(target.name))) return;
    if (!seesCommits && this.branch.hasCleared(target)) return;
    this.#addRead(target, seesCommits);
    this.#goesTo(target, seesCommits ? 'test' : 'read');
  }

  write(target: Target, write: Write): void {
    const stamped = write.rows ? taintOfRows(write.rows) & DAY : 0;
    if (!this.#step((taintIn(target.name) & DAY) | stamped)) return;
    if (target.kind === 'path' && write.rows) this.inFiles |= taintOfRows(write.rows) & FRESH;
    // A rerun finds the table there, and takes the other branch.
    for (const test of this.branch.tests) {
      if (mayOverlap(test.target, target)) test.isUsed = true;
      else if (write.operation !== 'ddl') this.#addRead(test.target, true);
      if (test.isMade) this.outside('skips work once it has made a folder');
    }
    if (write.operation !== 'ddl' && !this.checkpoint) this.handsOn(0);
    if (this.branch.maySkip(target, write.operation)) this.#addRead(target, true);
    const recorded = this.#record(target, write);
    this.#writes.add(recorded);
    this.clock.noteResult(this.site);
    this.temporaries.note(recorded);
    if (write.operation !== 'ddl' && recorded.isConditional) this.metadata.noteConditionalWrite();
    this.branch.noteWrite(recorded);
    // A write can be committed and still raise.
    this.#flow.mayRaise();
  }

  /** The writes from this one on were in a `try`, so one that fails the second time silently skips the others. */
  catchesErrorsFrom(first: number): void {
    const last = this.writes.findLastIndex(({ operation }) => operation !== 'ddl');
    for (const write of this.writes.slice(first, Math.max(0, last)))
      if (write.failsAgain) write.doubt ??= 'skips the rest of a try block once it has changed a table';
  }

  /** The call that it has just made raises this in a rerun. */
  raisesInRerun(type: ErrorType): void {
    if (this.#flow.alive) this.rerunErrors.add({ type, site: this.site, work: this.work });
  }

  /** It sets a secret, a tag or a comment, or changes which schemas or columns there are. */
  changeMetadata(kind: Metadata, name?: string): void {
    if (this.#flow.alive) this.metadata.change(kind, this.site, name);
  }

  /** It has asked what is in a folder. */
  list(folder: Target): Listing {
    const earlier = this.listings.find((one) => one.folder.name === folder.name);
    const listing = earlier ?? { folder, writesBefore: this.writes.length };
    if (!earlier && !this.branch.hasCleared(folder) && this.#step(taintIn(folder.name))) this.listings.push(listing);
    if (!earlier) this.#goesTo(folder, 'list');
    return listing;
  }

  /** It makes a folder, which is no effect unless the task takes it as a sign that its work is done. */
  makeFolder(folder: Target, { mustBeNew = false } = {}): void {
    this.#flow.mayRaise();
    const isNew =
      this.branch.hasTested(folder, false) || this.branch.hasCleared(folder) || taintIn(folder.name) & FRESH;
    if (mustBeNew && !isNew) this.raisesInRerun('FileExistsError');
    this.branch.noteFolder(folder);
  }

  /** The function of a checkpointed stream has changed a value that outlasts its batch. */
  rememberBatches(): void {
    this.#remembered ??= this.site;
  }

  /** It leaves a result, with this taint, that whatever it has found out so far may have shaped. */
  handsOn(taint: Taint): void {
    this.dependsOn(taint);
    this.clock.noteResult(this.site);
    for (const { target } of this.#measured) this.#addRead(target, true);
    const does = 'keeps something of a stream in memory, which a rerun would not be given again';
    if (this.#remembered) this.others.push({ kind: 'outside', does, site: this.#remembered });
    [this.#measured, this.#remembered] = [[], undefined];
  }

  /** The present branch is taken only if the target exists, or only if it does not. */
  assumeExists(target: Target, exists: boolean, isOfAnyKind = true): void {
    this.branch.noteTest(target, exists);
    if (exists) this.#goesTo(target, 'test');
    if (!exists && isOfAnyKind) this.dropped(target);
    if (!exists) this.temporaries.remove(target);
  }

  /** It is gone, and held no rows: a view or a constraint, say. */
  dropped(target: Target): void {
    this.branch.noteCleared(this.#record(target, { operation: 'delete' }));
  }

  /** An effect that no Delta history shows, and that a rerun would have again. */
  outside(does: string, more: Pick<Effect, 'removes'> = {}): void {
    this.#addOther({ kind: 'outside', does, ...more });
  }

  unknown(does: string, more: Pick<Effect, 'module' | 'noStatement' | 'unopened'> = {}): void {
    this.#addOther({ kind: 'unknown', does, ...more });
  }

  /** A change to something other than a table or a file, which is the same when made twice. */
  repeatable(does: string, more: Pick<Effect, 'removes'> = {}): void {
    this.#addOther({ kind: 'repeatable', does, ...more });
  }

  /** What the task does next, asks of a service or hands on depends on a value with this taint. */
  dependsOn(taint: Taint): void {
    if (this.#flow.alive) this.clock.note(taint, this.site);
    if (taint & PLACE) for (const loop of this.loops) loop.takesAll = false;
    if (taint & FOUND) this.metadata.use();
    if (taint & METRIC) this.#measured = this.writes.filter(findsLessToDo);
  }

  /** The task picks rows by a value with this taint. */
  filtersBy(taint: Taint): void {
    this.dependsOn(taint);
    if (taint & FRESH) this.picksAfresh = true;
  }

  /** Runs something at another place in the code, and comes back. */
  at<T>(site: Partial<Site>, run: () => T): T {
    const before = this.site;
    const { source = before.source, line = before.line, reachedFrom = before.reachedFrom } = site;
    this.site = { source, line, reachedFrom, vouched: site.vouched ?? before.vouched };
    const result = run();
    this.site = before;
    return result;
  }

  #addOther(effect: Omit<OtherEffect, 'site'>): void {
    if (!this.#step(0)) return;
    this.others.push({ ...effect, site: this.site });
    this.clock.noteResult(this.site);
  }

  #addRead(target: Target, seesCommits: boolean): void {
    this.#reads.add({ target, seesCommits, index: this.reads.length });
  }

  #goesTo(target: Target, how: 'read' | 'list' | 'test'): void {
    const { alive, otherPaths, mayCatch } = this.#flow;
    const isGuarded = how !== 'read' || otherPaths > 0 || mayCatch;
    if (alive) this.inputs.push({ target, reachedFrom: this.site.reachedFrom, isGuarded, isTest: how === 'test' });
  }

  #record(target: Target, write: Write): RecordedWrite {
    const { checkpoint, site } = this;
    this.#budget.spend('steps', this.branch.written.length + this.listings.length);
    const isFirst = this.#writes.near(target).length === 0;
    return {
      checkpoint,
      ...write,
      target,
      site,
      cleared: this.branch.clearingsOf(target),
      after: isFirst ? [] : withTarget(this.branch.written, (one) => this.mayShareData(one, target)),
      readsBefore: this.reads.length,
      followsFreshPick: this.picksAfresh,
      listingsBefore: this.listings.length,
      isConditional: this.#flow.otherPaths > 0,
      loop: this.loops.at(-1),
      mayBeCaught: this.#flow.mayCatch,
    };
  }

  /** Whether the line is reached at all. */
  #step(taint: Taint): boolean {
    if (!this.#flow.alive) return false;
    this.#budget.spend('reads and writes');
    this.#flow.mayRaise();
    this.dependsOn(taint);
    return true;
  }
}
