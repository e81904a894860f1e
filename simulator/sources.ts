import type { SavedQuery } from './code/definitions.ts';
import { type Code, workspacePath } from './code/files.ts';
import { opaqueNotebook } from './code/notebooks.ts';
import type { Parts } from './parts.ts';

/** What tasks run, in the workspace and in Git, and what Unity Catalog and clusters say of the names in it. */
export class Sources {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Notebooks, files and wheels that have been there since long before any run. */
  add(code: Code): void {
    this.#act(({ files }) => files.put(code, files.longAgo));
  }

  /** Saves, replaces or deletes them now. */
  edit(code: Code): void {
    this.#act(({ files, world }) => files.put(code, world.now));
  }

  /** Replaces it with other code that cannot be read. */
  editNotebook(path: string): void {
    this.#act(({ files, world }) => files.put({ [path]: opaqueNotebook(world.now) }, world.now));
  }

  deleteNotebook(path: string): void {
    this.edit({ [path]: undefined });
  }

  /** Moves a Git branch, and returns its new commit. The paths of `changes` are relative, with their extensions. */
  pushCommit(branch = 'main', changes?: Code): string {
    return this.#act(({ jobs }) => jobs.pushCommit(branch, changes));
  }

  /** The commit that a branch is at. */
  headOf(branch: string): string | undefined {
    return this.#act(({ jobs }) => jobs.commitFor({ git_source: { git_branch: branch } }));
  }

  /** The files of a commit. */
  repositoryAt(commit: string): Code | undefined {
    return this.#parts.jobs.commits.get(commit);
  }

  /** A first save was long ago, and a later one is now. */
  saveQuery(id: string, query: SavedQuery): void {
    this.#act(({ definitions: { queries }, files, world }) =>
      queries.set(id, { ...query, updatedAt: queries.has(id) ? world.now : files.longAgo }),
    );
  }

  /** A first save was long ago, and a later one is now. */
  savePipeline(id: string, spec: object): void {
    this.#act(({ definitions: { pipelines }, files, world }) =>
      pipelines.set(id, { spec, updatedAt: pipelines.has(id) ? world.now : files.longAgo }),
    );
  }

  /** A view of Unity Catalog, over these tables and views. */
  addView(name: string, over: string[]): void {
    this.#parts.definitions.views.set(name, over);
  }

  describeTable(name: string, layout: { location?: string; columns?: string[] }): void {
    this.#parts.definitions.layouts.set(name, layout);
  }

  addCluster(id: string, settings: object): void {
    this.#parts.definitions.clusters.set(id, settings);
  }

  addGitFolder(path: string): void {
    this.#parts.definitions.gitFolders.add(workspacePath(path));
  }

  setDefaultCatalog(name: string): void {
    this.#parts.definitions.defaultCatalog = name;
  }

  #act<T>(action: (parts: Parts) => T): T {
    return this.#parts.world.timeline.act(() => action(this.#parts));
  }
}
