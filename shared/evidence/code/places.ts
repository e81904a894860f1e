import { posix } from 'node:path';
import { isInVolume, type CodeApi } from '../../databricks/code.ts';
import type { Checkout } from '../../databricks/git/api.ts';
import { textOf } from '../../effects/tasks/settings.ts';
import { commitOf } from '../../model/runs/git.ts';
import type { RawSettings } from '../../model/runs/run.ts';
import { orRefusal } from '../../util/errors.ts';

// Where a path that code names is kept.

const CHECKOUTS = '/Workspace/Repos/.internal';
const IN_CHECKOUT = /^\/Workspace\/Repos\/\.internal\/([\da-f]*)_commits\/([^/]+)(?:\/(.*))?$/s;
const ON_DRIVER = /^\/($|(dbfs|databricks|local_disk0|tmp|var|etc|mnt|home|opt|usr|root)(\/|$))/;

/** Where the reader is shown the commit that this Git source used. The path says which, so answers can be kept by path. */
export function rootOfCheckout(git: RawSettings | undefined, commit = commitOf(git)): string {
  const repository = Buffer.from(JSON.stringify([textOf(git?.git_url), textOf(git?.git_provider)])).toString('hex');
  return `${CHECKOUTS}/${repository}_commits/${encodeURIComponent(commit || textOf(git?.git_commit) || '-')}`;
}

export function inCheckout(path: string): { checkout: Checkout; path: string } | undefined {
  const [, repository, commit = '', within = ''] = IN_CHECKOUT.exec(path) ?? [];
  const [, url, provider = ''] = /^\["(.*)","(.*)"\]$/.exec(Buffer.from(repository ?? '', 'hex').toString()) ?? [];
  return url === undefined ? undefined : { checkout: { url, provider, commit }, path: within };
}

/** As a person knows it: within its repository, for a file from Git. */
export const shownPath = (path: string): string => inCheckout(path)?.path ?? path;

/** The one spelling of a path in the workspace or a volume. `undefined` for DBFS, cloud storage and the driver's disk. */
export function storedPath(written: string, isNotebook: boolean): string | undefined {
  if (!written.startsWith('/')) return undefined;
  const path = posix.resolve(written);
  if (isInVolume(path) || /^\/Workspace(\/|$)/.test(path)) return path;
  return isNotebook || !ON_DRIVER.test(path) ? `/Workspace${path}` : undefined;
}

/** What a task opens in a volume is its input, which is expected to change. */
export const isData = (path: string): boolean =>
  isInVolume(path) && !/\.(py|whl)$|(requirements|constraints)[^/]*\.txt$/.test(path);

/** These hold Git folders, and are never one. */
const NEVER_GIT = /^\/Workspace(\/Shared|\/(Users|Repos)(\/[^/]+)?)?$|\/\.bundle(\/|$)/;

/** The Git folder above a file's own folder, whose root Databricks adds to `sys.path`. */
export async function gitFolderAbove(code: CodeApi, file: string, savedAt?: number): Promise<string | undefined> {
  const parts = file.startsWith('/Workspace/') ? file.split('/').slice(0, -2) : [];
  const folders = parts.map((_, at) => parts.slice(0, at + 1).join('/')).filter((one) => one && !NEVER_GIT.test(one));
  const answers = await Promise.all(folders.map((folder) => orRefusal(code.isGitFolder(folder, savedAt))));
  return folders[answers.indexOf(true)];
}
