import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import type { Cached, CacheStore } from '../../shared/setup/backtest/cache.ts';
import { DAY, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { digest } from '../../shared/util/digest.ts';
import { makePrivate } from '../engine/ledger/paths.ts';

export const MAX_AGE_MS = DAY;
const MAX_BYTES = 512 * 2 ** 20;
const PAGE_BYTES = 4096;

/** SQLite's codes for a damaged file, and for one that is no database. */
const DAMAGED = [11, 26];

// A lost write costs only a read, so nothing waits for the disk. What is deleted is overwritten, and the file shrinks.
const SCHEMA = `
  PRAGMA busy_timeout = ${5 * SECOND}; PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS reads (owner TEXT, kind TEXT, key TEXT, read_at INTEGER, checksum INTEGER, value BLOB,
    PRIMARY KEY (owner, kind, key)) STRICT`;

/** Leaves room for the backtest that is starting. */
const DELETE_OLDEST = `DELETE FROM reads WHERE rowid IN (SELECT rowid FROM
  (SELECT rowid, sum(length(value)) OVER (ORDER BY read_at DESC, rowid) AS bytes FROM reads) WHERE bytes > ?)`;

export interface CacheOptions {
  home: string;
  /** The workspace and identity. Nothing that was read by another is shown. */
  reader: unknown[];
  now: number;
  /** Deletes all that this reader has kept. */
  fresh?: boolean;
  maxBytes?: number;
  /** Told once, if the file cannot be used. The backtest goes on without it. */
  onFailure: (cause: string) => void;
}

/** A bundle names each file that it imports by a hash of its content, so this changes with any build. */
const build = () => [readFileSync(import.meta.filename, 'utf8'), process.versions.v8];

/** The backtest's cache: one SQLite file that is private to the user, and that processes may share. */
export function openCacheFile(options: CacheOptions): CacheStore & { close(): void } {
  const { home, reader, now, fresh, maxBytes = MAX_BYTES, onFailure } = options;
  const root = join(home, 'backtest');
  const file = join(root, 'cache.sqlite');
  const owner = digest(reader, build());
  const checksumOf = (kind: string, key: string, value: Uint8Array) => crc32(value, crc32(`${owner} ${kind} ${key}`));
  let database: DatabaseSync | undefined;
  let hasFailed = false;

  function open() {
    makePrivate({ root });
    // SQLite gives its log the mode of this file.
    closeSync(openSync(file, 'a', 0o600));
    database = new DatabaseSync(file);
    database.exec(SCHEMA);
    const expired = 'DELETE FROM reads WHERE read_at NOT BETWEEN ? AND ? OR owner = ?';
    database.prepare(expired).run(now - MAX_AGE_MS, now + MINUTE, fresh ? owner : null);
    database.prepare(DELETE_OLDEST).run(maxBytes / 2);
    database.exec(`PRAGMA max_page_count = ${Math.floor(maxBytes / PAGE_BYTES)}`);
    return {
      get: database.prepare('SELECT checksum, value FROM reads WHERE owner = ? AND kind = ? AND key = ?'),
      set: database.prepare('REPLACE INTO reads VALUES (?, ?, ?, ?, ?, ?)'),
      keys: database.prepare('SELECT key FROM reads WHERE owner = ? AND kind = ?'),
    };
  }
  let statements: ReturnType<typeof open> | undefined;

  function close(): void {
    if (database?.isOpen) database.close();
    statements = undefined;
  }

  /** A damaged file is replaced, once. After any other failure, what can still be read is. */
  function attempt<T>(work: () => T, mayReplace = !hasFailed): T | undefined {
    try {
      return work();
    } catch (error) {
      const { errcode = 0, message } = error as Error & { errcode?: number };
      if (mayReplace && DAMAGED.includes(errcode & 0xff)) attempt(replace, false);
      else if (!hasFailed) {
        hasFailed = true;
        onFailure(`${file}: ${message}`);
      }
      return undefined;
    }
  }

  function replace(): void {
    close();
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
    statements = open();
  }

  attempt(() => (statements = open()));
  return {
    get(kind, key) {
      const row = attempt(() => statements?.get.get(owner, kind, key));
      if (!(row?.value instanceof Uint8Array) || row.checksum !== checksumOf(kind, key, row.value)) return undefined;
      return deserialize(row.value) as Cached;
    },
    set(kind, key, entry) {
      if (hasFailed) return;
      const value = serialize(entry);
      attempt(() =>
        statements?.set.run(owner, kind, key, Math.floor(entry.readAt), checksumOf(kind, key, value), value),
      );
    },
    keys: (kind) => attempt(() => statements?.keys.all(owner, kind).map(({ key }) => String(key))) ?? [],
    close,
  };
}
