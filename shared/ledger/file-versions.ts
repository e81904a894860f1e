import * as z from 'zod';
import { fileVersionSchema, keyOfVersion, type FileVersion } from '../model/file-version.ts';
import type { Table } from './table.ts';

// The versions of a job's files that decisions and the audit have seen.
// pk                         sk
// files#<workspace>#<job>    versions

/** Some 100 KB. Those that were last seen longest ago make room. */
export const MAX_KEPT_VERSIONS = 1000;
/** What is lost to other writers can only hold a run. */
const MAX_TRIES = 3;

const itemSchema = z.object({ versions: z.array(fileVersionSchema), revision: z.number() });
const keyOf = (workspace: string, jobId: string) => ({ pk: `files#${workspace}#${jobId}`, sk: 'versions' });

export const readFileVersions = async (table: Table, workspace: string, jobId: string): Promise<FileVersion[]> =>
  (await table.get(keyOf(workspace, jobId), itemSchema))?.versions ?? [];

export async function addFileVersions(table: Table, workspace: string, jobId: string, seen: readonly FileVersion[]) {
  const key = keyOf(workspace, jobId);
  for (let tries = 0; tries < MAX_TRIES; tries += 1) {
    const { versions: kept = [], revision = 0 } = (await table.get(key, itemSchema)) ?? {};
    const latestLast = [...kept, ...seen].sort((a, b) => a.to - b.to);
    const versions = [...new Map(latestLast.map((one) => [keyOfVersion(one), one])).values()]
      .sort((a, b) => b.to - a.to)
      .slice(0, MAX_KEPT_VERSIONS);
    const unchanged = { text: 'attribute_not_exists(#revision) OR #revision = :revision', values: { revision } };
    if (await table.put(key, { versions, revision: revision + 1 }, unchanged)) return;
  }
}
