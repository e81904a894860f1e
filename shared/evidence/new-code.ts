import { posix } from 'node:path';
import pMap from 'p-map';
import { currentApproval } from '../decide/budget.ts';
import { versionOfJob } from '../decide/changes/code-watch.ts';
import type { CodeWatch, Source } from '../model/code-watch.ts';
import type { Job, RunSummary } from '../model/runs/run.ts';
import { digest } from '../util/digest.ts';
import { orFailure, orRefusal, ReadFailed, Unavailable } from '../util/errors.ts';
import { memoize } from '../util/memoize.ts';
import { readBranchHead, readRecentRuns } from './branch.ts';
import { Fetcher, partsOf, type Resource } from './code/fetcher.ts';
import { rootOfCheckout } from './code/places.ts';
import { contentOf, differingIn } from './code/sources.ts';
import type { EvidenceKind } from './kind.ts';
import type { RestReads } from './reader.ts';

const CONCURRENCY = 8;

/** How a held run's job differs from what it was when the run was held. */
export interface News {
  /** What is new in the code of its failed tasks, as phrases. */
  code: string[];
  /** Whether anything is new, the job's other settings included. */
  any: boolean;
  /** Names the job and that code as they are now. */
  key: string;
  /** When the last of its files was saved, if it has several, of which a deploy may have written only some. */
  savedAt: number;
}

/** An outage is thrown. What may not be read is no news. */
async function unlessRefused<T>(read: Promise<T>): Promise<T | undefined> {
  const found = await orRefusal(read);
  return found instanceof ReadFailed ? undefined : found;
}

interface Known {
  /** The digests of files that have been saved again. */
  contents?: Readonly<Record<string, string>>;
  /** No later run has succeeded with another commit, so only the Git host could show one. */
  ranNoOtherCommit?: boolean;
}

/**
 * Looks for new code for any number of one job's held runs, and asks for each thing once. A file is downloaded only if
 * it has been saved since, and its digest is not known.
 */
export function lookForNewCode(
  reader: Pick<RestReads, 'jobs' | 'code'>,
  job: Job,
  watches: readonly CodeWatch[],
  known: Known = {},
) {
  const fetcher = new Fetcher(reader.code);
  const contents: Record<string, string> = {};
  const names = new Set(
    watches.flatMap(({ sources }) => sources.filter(({ inGit }) => !inGit).map(({ name }) => name)),
  );
  const byFolder = Map.groupBy(names, (name) => posix.dirname(partsOf(name as Resource)[1]));
  const listing = memoize((folder: string) => unlessRefused(reader.code.list(folder)));
  const savedAtOf = memoize(async (path: string) => {
    const folder = posix.dirname(path);
    const siblings = byFolder.get(folder)!.length > 1 ? await listing(folder) : undefined;
    const listed = siblings?.find(({ name }) => name === posix.basename(path));
    if (siblings && !listed) return 0;
    return listed?.modifiedAt ?? (await unlessRefused(reader.code.status(path)))?.modifiedAt ?? 0;
  });
  async function fetchContent(resource: Resource) {
    await fetcher.fetch([resource]);
    return contentOf(fetcher.answers.get(resource));
  }

  async function changeOf({ name, content }: Source, since: number) {
    const resource = name as Resource;
    const [kind, path] = partsOf(resource);
    if (kind === 'list' || kind === 'query' || kind === 'pipeline') {
      const now = await fetchContent(resource);
      return content && now && now !== content ? [{ what: kind === 'list' ? path : name, now, savedAt: 0 }] : [];
    }
    const savedAt = await savedAtOf(path);
    if (savedAt <= since) return [];
    const version = digest(name, savedAt);
    const now = (content && (known.contents?.[version] ?? (await fetchContent(resource)))) || version;
    contents[version] = now;
    return now === content ? [] : [{ what: path, now, savedAt }];
  }

  let recent: Promise<RunSummary[]> | undefined;
  const laterRuns = () => (recent ??= readRecentRuns(reader.jobs, job.id, 0));
  const runsWithCommit = async () => (known.ranNoOtherCommit ? [] : laterRuns());
  let head: ReturnType<typeof readBranchHead> | undefined;
  async function moveOf({ commit: before, sources, at }: CodeWatch) {
    const { commit, shownBy } = (before && (await (head ??= readBranchHead(reader, job, runsWithCommit)))) || {};
    if (!commit || commit === before) return [];
    if (shownBy && (await laterRuns()).find(({ id }) => id === shownBy)!.endedAt <= at) return [];
    // Most commits to a shared repository are nothing to do with this task.
    const root = rootOfCheckout(job.git, commit);
    const isComparable = !shownBy && sources.some(({ inGit }) => inGit);
    if (isComparable && (await differingIn(fetcher, root, sources)).length === 0) return [];
    return [{ what: `commit ${commit.slice(0, 12)} on ${String(job.git?.git_branch)}`, now: commit, savedAt: 0 }];
  }

  async function newsOf(watch: CodeWatch): Promise<News> {
    const outsideGit = watch.sources.filter(({ inGit }) => !inGit);
    const edits = await pMap(outsideGit, (source) => changeOf(source, watch.at), { concurrency: CONCURRENCY });
    const changes = [...edits.flat(), ...(await moveOf(watch))];
    const files = outsideGit.filter(({ name }) => !name.startsWith('list '));
    const version = versionOfJob(job, watch.tasks);
    const code = changes.map(({ what }) => what);
    if (watch.code && watch.code !== version.code) code.push("the job's settings for the failed tasks");
    return {
      code,
      any: code.length > 0 || watch.settings !== version.settings,
      key: digest(
        version,
        changes.map(({ what, now }) => [what, now]),
      ),
      savedAt: files.length > 1 ? Math.max(0, ...changes.map(({ savedAt }) => savedAt)) : 0,
    };
  }

  return { newsOf, laterRuns, contents };
}

export const approvedFixEvidence: EvidenceKind<{
  /** Whether the job and its code are still those that `catch-up` was asked for with. */
  fixApproved?: boolean | Unavailable;
}> = {
  empty: {},
  async read({ reader, loaded }) {
    const { job, recorded } = loaded;
    const { fix } = currentApproval(loaded) ?? {};
    if (!fix || !job || job instanceof ReadFailed) return {};
    const { watch } = recorded;
    const news = watch && (await orFailure(lookForNewCode(reader, job, [watch]).newsOf(watch)));
    return { fixApproved: news instanceof Unavailable ? news : !(news instanceof ReadFailed) && news?.key === fix };
  },
};
