import { hole, isKnown, isName, knownParts, mayEqual, startApart } from './holes.ts';
import { usualSpelling } from './spellings.ts';

/** Something that code reads or writes. Its name may have holes. */
export interface Target {
  kind: 'table' | 'path';
  /**
   * A table's is in lower case, without backticks, and has as many parts as the code and any `USE` give.
   * A path's is a URI: `dbfs:/Volumes/…`, `s3://…`, or `file:/…` on the driver's own disk.
   */
  name: string;
  /** Whether it has a Delta history. */
  delta: boolean;
}

export const table = (parts: readonly string[], delta = true): Target => ({
  kind: 'table',
  name: parts.join('.').toLowerCase(),
  delta,
});

export const SCHEME = /^([a-z][a-z\d+]*):(\/\/)?/i;

/** On the driver's temporary disk, which no other job reads. */
export const isScratch = ({ name }: Target): boolean =>
  /^file:\/(tmp|var\/tmp|local_disk0|databricks\/driver)(\/|$)/.test(name);

/** A name of which nothing is known shows nothing. */
export const isNamed = ({ name }: Target): boolean => /\w/.test(knownParts(name.replace(/^\w+:/, '')).join(''));

/** Whether all of `inner` is surely within `outer`. */
export const contains = (outer: Target, inner: Target): boolean =>
  outer.kind === inner.kind &&
  (outer.name === inner.name ||
    (outer.kind === 'path' && inner.name[outer.name.length] === '/' && inner.name.startsWith(outer.name)));

/** Whether the two may share data. It errs towards yes. */
export function mayOverlap(a: Target, b: Target): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === 'table') return mayBeSameTable(a.name, b.name);
  if (mayBeNested(a.name, b.name)) return true;
  const [one, other] = [usualSpelling(a), usualSpelling(b)];
  return (one !== a.name || other !== b.name) && mayBeNested(one, other);
}

/** Two values that no name holds. */
const [ANY, ANY_OTHER] = [hole(), hole()];
const LAST_ASCII = 127;

/** Whether they differ in what follows their last holes. Most pairs do, and every write is held against every read. */
function endApart(a: string, b: string): boolean {
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; i -= 1, j -= 1) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(j);
    if (x > LAST_ASCII || y > LAST_ASCII) return false;
    if (x !== y) return true;
  }
  return false;
}

function mayBeSameTable(a: string, b: string): boolean {
  if (endApart(a, b)) return false;
  if (mayEqual(a, b)) return true;
  // A missing catalog or schema may be any.
  const [isShort, isOtherShort] = [a.indexOf('.') === a.lastIndexOf('.'), b.indexOf('.') === b.lastIndexOf('.')];
  if (!isShort && !isOtherShort) return false;
  const [long, otherLong] = [`${ANY}.${a}`, `${ANY_OTHER}.${b}`];
  return (
    (isShort && mayEqual(long, b)) ||
    (isOtherShort && (mayEqual(a, otherLong) || (isShort && mayEqual(long, otherLong))))
  );
}

const extensionOf = (name: string) => /\.[a-z][a-z\d]{0,7}$/i.exec(name)?.[0].toLowerCase();

/** No writer makes a folder of these. */
const SINGLE_FILE = /^\.(xls[xmb]?|docx|pptx|pdf|png|jpe?g|ya?ml|toml|ini|cfg)$/;

/** Whether they go separate ways before any hole that may hold a slash. */
function diverge(a: string, b: string): boolean {
  if (!SCHEME.test(a) || !SCHEME.test(b)) return false;
  const [left, right] = [a.split('/'), b.split('/')];
  for (const [index, one] of left.entries()) {
    const other = right[index];
    if (other === undefined || !isName(one) || !isName(other)) return false;
    if (!mayEqual(one, other)) return true;
  }
  return false;
}

function mayBeNested(a: string, b: string): boolean {
  if (startApart(a, b)) return false;
  const within = (outer: string, inner: string) => {
    if (!mayEqual(`${outer}/${ANY}`, inner)) return false;
    const extension = extensionOf(outer);
    if (!extension || !extensionOf(inner) || inner.startsWith(`${outer}/`)) return true;
    // Spark writes a folder named like a file, but it holds no file of another format that code would name.
    return isKnown(outer) && !SINGLE_FILE.test(extension);
  };
  return (mayEqual(a, b) || within(a, b) || within(b, a)) && !diverge(a, b);
}
