import { rerunResultSchema, type RerunResult } from '../model/rerun-result.ts';
import { digest } from '../util/digest.ts';
import { parseItem, timeKey, type Table } from './table.ts';

// What reruns have made of each job's unknown errors.
// pk                          sk
// reruns#<workspace>#<job>    <time>#<run>#<error digest>

const partition = (workspace: string, jobId: string) => `reruns#${workspace}#${jobId}`;

/** The key is made of the result alone, so a step that runs twice writes one item. */
export function putRerunResult(table: Table, workspace: string, jobId: string, result: RerunResult): Promise<boolean> {
  const { at, runId, task, fingerprint } = result;
  return table.put(
    { pk: partition(workspace, jobId), sk: `${timeKey(at)}#${runId}#${digest(task, fingerprint)}` },
    result,
  );
}

export async function readRerunResults(table: Table, workspace: string, jobId: string, from: number) {
  const items = await table.after(partition(workspace, jobId), timeKey(from));
  return items.map((item) => parseItem(rerunResultSchema, item));
}
