import { posix } from 'node:path';
import { callCache } from '../../util/call-cache.ts';
import { CredentialsRefused, Forbidden, ReadFailed, Unavailable } from '../../util/errors.ts';
import type { Connection } from '../credentials.ts';
import { LOOPBACK } from '../host.ts';
import { pathOf } from '../http.ts';
import { parseJson } from '../json.ts';
import { quoted } from '../messages.ts';
import { throwIfTransient, Transient, type HttpResponse } from '../response.ts';
import { withRetries } from '../retry.ts';
import { PROVIDERS, type GitEntry, type GitRequests } from './providers.ts';
import type { GitTokens } from './tokens.ts';

export interface Repository {
  url: string;
  provider: string;
}

/** One commit of a job's `git_source`. */
export interface Checkout extends Repository {
  commit: string;
}

/** Of one folder's listing. */
const MAX_PAGES = 50;
const CACHE_BYTES = 32 * 2 ** 20;

/** GitHub says that a limit has been reached with a 403. */
const isThrottled = ({ status, text }: HttpResponse) => status === 403 && /rate limit/i.test(text);

/** The files of a commit, from its Git host. Its errors are phrases that follow "as". */
export function gitApi({ clock, reach }: Connection, tokens: GitTokens = new Map()) {
  // A commit never changes.
  const listings = callCache<GitEntry[]>(100_000, ({ length }) => length);
  const files = callCache<Uint8Array>(CACHE_BYTES, ({ length }) => length);

  function requireToken(host: string) {
    const readToken = tokens.get(host);
    if (!readToken) throw new Forbidden(`no token has been given for the Git host ${host}`);
    return readToken;
  }

  function open({ url: address, provider: name, commit }: Repository & { commit?: string }) {
    const url = URL.parse(address);
    const provider = PROVIDERS.get(name.toLowerCase());
    const isEncrypted = url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK.test(url.hostname));
    if (!address) throw new ReadFailed('the run does not show its commit');
    if (!url || !isEncrypted) throw new ReadFailed('its Git URL is not an https one');
    if (!provider) throw new ReadFailed(`the Git provider ${quoted(name)} is not supported`);
    const readToken = requireToken(url.host);
    if (commit !== undefined && !/^[\da-f]{7,64}$/.test(commit))
      throw new ReadFailed('the run does not show its commit');
    const parts = url.pathname.replace(/(\.git)?\/*$/, '').split('/');
    const api = new URL(provider.api(url, parts.filter(Boolean)));

    const sendOnce = async (path: string, accept: string) => {
      const token = await readToken().catch((error: Error) => {
        throw error instanceof CredentialsRefused ? new Forbidden(error.message) : error;
      });
      if (!/^[!-~]+$/.test(token.trim())) throw new Forbidden(`what was given for ${url.host} is not a token`);
      const headers = { accept, authorization: provider.authorization(token.trim()) };
      const response = await reach(api.origin)({ method: 'GET', path: api.pathname + path, headers });
      if (response.status === 200) return response;
      // A host's own words are left out, since they may repeat the token.
      const answered = `${url.host} answered HTTP ${response.status}`;
      if (isThrottled(response)) throw new Unavailable(`${answered}, for a rate limit`);
      throwIfTransient(response, answered, clock.now());
      // A host hides a repository behind a 404, or behind a sign-in page.
      throw new Forbidden(`${answered}, so its token may not read the repository at that commit`);
    };
    const requests: GitRequests = {
      json: (path, query, schema) =>
        withRetries(clock, async () => {
          const json = parseJson((await sendOnce(pathOf({ path, query }), 'application/json')).text);
          if (json === undefined) throw new Transient(`the reply of ${url.host} is not JSON`);
          const { data } = schema.safeParse(json);
          if (data === undefined) throw new ReadFailed(`the reply of ${url.host} is not what its API describes`);
          return data;
        }),
      bytes: async (path, query) => (await withRetries(clock, () => sendOnce(pathOf({ path, query }), '*/*'))).bytes!,
    };
    return { provider, requests };
  }

  const keyOf = ({ url, commit }: Checkout, path: string) => `${url} ${commit} ${path}`;

  /** Only a listing says that something is not there, so each path is found from the root. */
  async function find(checkout: Checkout, path: string): Promise<GitEntry | undefined> {
    if (path === '') return { name: '', kind: 'folder', id: checkout.commit };
    const siblings = await list(checkout, posix.dirname(`/${path}`).slice(1));
    const entry = siblings?.find(({ name }) => name === posix.basename(path));
    if (entry?.kind === 'link') throw new ReadFailed('it is a symbolic link or a submodule');
    return entry;
  }

  async function list(checkout: Checkout, path: string): Promise<GitEntry[] | undefined> {
    const folder = await find(checkout, path);
    if (folder?.kind !== 'folder') return undefined;
    return listings(keyOf(checkout, path), () => entriesOf(checkout, path, folder));
  }

  async function entriesOf(checkout: Checkout, path: string, { id }: GitEntry): Promise<GitEntry[]> {
    const { provider, requests } = open(checkout);
    const all: GitEntry[] = [];
    let page: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages += 1) {
      const { entries, next } = await provider.list(requests, { commit: checkout.commit, path, id }, page);
      all.push(...entries);
      if ((page = next) === undefined) return all;
    }
    throw new ReadFailed(`its folder is over the limit of ${MAX_PAGES} pages`);
  }

  async function read(checkout: Checkout, path: string): Promise<Uint8Array | undefined> {
    const file = await find(checkout, path);
    if (file?.kind !== 'file') return undefined;
    const { provider, requests } = open(checkout);
    return files(keyOf(checkout, path), () => provider.read(requests, { commit: checkout.commit, path, id: file.id }));
  }

  /** The commit that a branch is at now. */
  async function head(repository: Repository, branch: string): Promise<string> {
    const { provider, requests } = open(repository);
    const commit = await provider.head(requests, branch);
    if (!commit) throw new ReadFailed('its branch is not in the repository');
    return commit;
  }

  /** A path is relative to the repository's root, which is ''. */
  return { list, read, head, requireToken };
}
