import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export const TOKEN = 'read-only-4711';
/** As a file's content, it makes the file a symbolic link. */
export const LINK = '../elsewhere.py';

const idOf = (commit, path) => createHash('sha1').update(`${commit} ${path}`).digest('hex');
const modeOf = ({ content }) => (content === undefined ? '040000' : content === LINK ? '120000' : '100644');
const bearer = `Bearer ${TOKEN}`;

/** Each provider's repository URL, its way of signing in and of refusing, and its routes, as its API docs give them. */
const PROVIDERS = {
  gitHubEnterprise: {
    path: '/acme/etl.git',
    authorization: bearer,
    refusal: 404,
    routes: ({ byId, children, head }) => ({
      '/api/v3/repos/acme/etl/git/ref/heads/(.+)': (branch) => ({ object: { sha: head(branch) } }),
      '/api/v3/repos/acme/etl/git/trees/(.+)': (id) => ({
        tree: children(byId(id)).map((one) => ({ path: one.name, mode: modeOf(one), sha: one.id })),
        truncated: false,
      }),
      '/api/v3/repos/acme/etl/git/blobs/(.+)': (id) => ({
        encoding: 'base64',
        content: btoa(byId(id).content).replace(/.{60}/g, '$&\n'),
      }),
    }),
  },
  gitLab: {
    path: '/acme/data/etl',
    authorization: bearer,
    refusal: 401,
    routes: ({ byId, children, head }, { ref, path = '', page, per_page: size }) => ({
      '/api/v4/projects/acme%2Fdata%2Fetl/repository/branches/([^/]+)': (branch) => ({ commit: { id: head(branch) } }),
      '/api/v4/projects/acme%2Fdata%2Fetl/repository/tree': () =>
        children({ commit: ref, path })
          .slice((page - 1) * size, page * size)
          .map((one) => ({ id: one.id, name: one.name, mode: modeOf(one) })),
      '/api/v4/projects/acme%2Fdata%2Fetl/repository/blobs/(.+)/raw': (id) => byId(id).content,
    }),
  },
  azureDevOpsServices: {
    path: '/acme/Data%20Team/_git/etl',
    authorization: `Basic ${btoa(`:${TOKEN}`)}`,
    // With a sign-in page.
    refusal: 203,
    routes: ({ byId, children, head }, { scopePath, filter, 'versionDescriptor.version': commit }) => ({
      '/acme/Data%20Team/_apis/git/repositories/etl/refs': () => ({
        value: [
          { name: `refs/${filter}-old`, objectId: '0'.repeat(40) },
          { name: `refs/${filter}`, objectId: head(filter.replace('heads/', '')) },
        ],
      }),
      '/acme/Data%20Team/_apis/git/repositories/etl/items': () => {
        const folder = { commit, path: scopePath.slice(1), id: idOf(commit, scopePath.slice(1)) };
        const value = [folder, ...children(folder)].map(({ path, id, content }) => ({
          path: `/${path}`,
          objectId: id,
          gitObjectType: content === undefined ? 'tree' : 'blob',
          ...(content === LINK && { isSymLink: true }),
        }));
        return { count: value.length, value };
      },
      '/acme/Data%20Team/_apis/git/repositories/etl/blobs/(.+)': (id) => byId(id).content,
    }),
  },
  bitbucketCloud: {
    path: '/acme/etl.git',
    authorization: bearer,
    refusal: 403,
    routes: ({ at, children, head }, { page = 0, pagelen }) => ({
      '/2.0/repositories/acme/etl/refs/branches/(.+)': (branch) => ({ target: { hash: head(branch) } }),
      '/2.0/repositories/acme/etl/src/(\\w+)/(.*[^/])': (commit, path) => at(commit)[path],
      '/2.0/repositories/acme/etl/src/(\\w+)/(.*?)/?': (commit, path) => {
        const [all, end] = [children({ commit, path }), Number(page) + Number(pagelen)];
        const values = all.slice(page, end).map((one) => ({
          path: one.path,
          type: one.content === undefined ? 'commit_directory' : 'commit_file',
          ...(one.content === LINK && { attributes: ['link'] }),
        }));
        return { values, next: end < all.length ? `http://127.0.0.1:9/elsewhere?page=${end}` : undefined };
      },
    }),
  },
  bitbucketServer: {
    path: '/git/scm/data/etl.git',
    authorization: bearer,
    refusal: 401,
    routes: ({ at, children, head }, { at: commit, start = 0, limit, until }) => ({
      '/git/rest/api/1.0/projects/data/repos/etl/commits': () => ({
        values: [{ id: head(until.replace('refs/heads/', '')) }],
      }),
      '/git/rest/api/1.0/projects/data/repos/etl/raw/(.+)': (path) => at(commit)[path],
      '/git/rest/api/1.0/projects/data/repos/etl/browse/(.*)': (path) => {
        const [all, end] = [children({ commit, path }), Number(start) + Number(limit)];
        const values = all.slice(start, end).map(({ name, content }) => ({
          path: { components: [name] },
          type: content === undefined ? 'DIRECTORY' : 'FILE',
        }));
        return { children: { values, isLastPage: end >= all.length, nextPageStart: end } };
      },
    }),
  },
};

export const PROVIDER_NAMES = Object.keys(PROVIDERS);

/** Serves the simulated workspace's repository on loopback. Set `status` or `redirect` to answer with that instead. */
export async function startGitHost(workspace, git_provider) {
  const provider = PROVIDERS[git_provider];
  const objects = new Map();
  const at = (commit) => workspace.code.repositoryAt(commit);
  const byId = (id) => objects.get(id) ?? { commit: id, path: '' };
  function children({ commit, path: folder }) {
    const prefix = folder && `${folder}/`;
    const below = Object.keys(at(commit)).filter((path) => path.startsWith(prefix));
    return [...new Set(below.map((path) => path.slice(prefix.length).split('/')[0]))].map((name) => {
      const path = prefix + name;
      const object = { commit, name, path, id: idOf(commit, path), content: at(commit)[path] };
      objects.set(object.id, object);
      return object;
    });
  }

  const state = { requests: [], status: undefined, redirect: undefined };
  const server = createServer(({ url, headers }, response) => {
    state.requests.push({ url, authorization: headers.authorization });
    if (state.redirect) return response.writeHead(302, { location: state.redirect + url }).end();
    const status = state.status ?? (headers.authorization === provider.authorization ? 200 : provider.refusal);
    if (status !== 200) return response.writeHead(status).end(`<html>No, ${headers.authorization}</html>`);
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const routes = provider.routes(
      { at, byId, children, head: (branch) => workspace.code.headOf(branch) },
      Object.fromEntries(searchParams),
    );
    const route = Object.keys(routes).find((pattern) => new RegExp(`^${pattern}$`).test(pathname));
    if (!route) return response.writeHead(404).end();
    const body = routes[route](...new RegExp(`^${route}$`).exec(pathname).slice(1).map(decodeURIComponent));
    return response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const git_source = { git_url: `http://${host}${provider.path}`, git_provider, git_branch: 'main' };
  return Object.assign(state, { host, git_source });
}
