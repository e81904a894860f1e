import { useEffect, useState } from 'preact/hooks';
import type { RunRef } from '../../../shared/model/runs/ids.ts';

// What a page shows is all in its address, so that Back, a reload and a second tab show the same.

export type Route =
  | { page: 'holds' }
  | { page: 'run'; run: RunRef }
  | { page: 'trends'; query: Record<string, string> }
  | { page: 'cause'; workspace: string; cause: string }
  | { page: 'remembered' }
  | { page: 'missing' };

export const linkTo = ({ workspace, runId }: RunRef): string => `#/runs/${workspace}/${runId}`;

export const linkToCause = (workspace: string, cause: string): string =>
  `#/holds?${new URLSearchParams({ workspace, cause })}`;

/** With a period and a filter, such as `#/trends?days=30&job=7`. */
export function linkToTrends(query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `#/trends?${new URLSearchParams(given)}` : '#/trends';
}

export function routeOf(hash: string): Route {
  const [, path = '', search] = /^#?\/?(.*?)\/?(?:\?(.*))?$/.exec(hash) ?? [];
  const [, workspace, runId] = /^runs\/([\w-]+)\/(\d+)$/.exec(path) ?? [];
  if (workspace && runId) return { page: 'run', run: { workspace, runId } };
  const query = Object.fromEntries(new URLSearchParams(search));
  if (path === 'trends') return { page: 'trends', query };
  if (path === 'holds' && query.workspace && query.cause)
    return { page: 'cause', workspace: query.workspace, cause: query.cause };
  if (path === 'remembered') return { page: 'remembered' };
  return { page: path === '' || path.startsWith('token=') ? 'holds' : 'missing' };
}

export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const changed = () => setHash(location.hash);
    addEventListener('hashchange', changed);
    changed();
    return () => removeEventListener('hashchange', changed);
  }, []);
  return hash;
}
