import type { RawSettings } from '../model/runs/run.ts';

// What the reader is given. Any text here may have holes, for values that are not known or would differ in a rerun.

export type Language = 'python' | 'sql' | 'scala' | 'r';

export interface Notebook {
  language: Language;
  /** Each as a person sees it, with its magic command if it has one. */
  cells: readonly string[];
}

export type Entry =
  /** `notebook` is the one that a run exported. Without it, the notebook is read from `path`. */
  | { kind: 'notebook'; path: string; notebook?: Notebook }
  | { kind: 'python'; path: string; argv: readonly string[] }
  | { kind: 'wheel'; packageName: string; entryPoint: string; argv: readonly string[] }
  /** `text` is that of a saved query or a hook. Without it, the file is read from `path`. */
  | { kind: 'sql'; path: string; text?: string };

export interface TaskCode {
  entry: Entry;
  /** A notebook's widgets, or the parameter markers of SQL. */
  parameters: Readonly<Record<string, string>>;
  /** The root of the Git folder or checkout that holds the entry, which Databricks puts on `sys.path`. */
  root?: string;
  /** The installed wheels. `Workspace` shows each as a folder, as Python's zipimport does. */
  wheels: readonly string[];
  /** Each is absent when the compute may have values that the job's settings do not show. */
  environment?: Readonly<Record<string, string>>;
  sparkConf?: Readonly<Record<string, string>>;
  /** What is current before any `USE`, where the task's settings say. */
  catalog?: string;
  schema?: string;
  /** It is a pipeline's source, where SQL declares datasets. */
  inPipeline?: boolean;
  /** The owner's word that calls into these have no effects. */
  harmlessModules: HarmlessModules;
}

export interface FolderEntry {
  /** A notebook's has no extension. */
  name: string;
  kind: 'folder' | 'file' | 'notebook';
}

export interface SavedQuery {
  text: string;
  catalog?: string;
  schema?: string;
}

export interface CatalogTable {
  /** The URI of its files. */
  location?: string;
  /** In order, and in lower case. */
  columns?: readonly string[];
}

/** Its message says why, as a phrase: "it has changed since the attempt". */
export class Unreadable extends Error {
  /** For `Effect.unopened`. */
  readonly kind: 'elsewhere' | 'failed' = 'failed';
}

/** The owner's files, by absolute path. Each answer is `undefined` where there is no such thing, or throws `Unreadable`. */
export interface Workspace {
  list(folder: string): readonly FolderEntry[] | undefined;
  file(path: string): string | undefined;
  notebook(path: string): Notebook | undefined;
  query(id: string): SavedQuery | undefined;
  /** A pipeline's `spec`, as the Pipelines API spells it. */
  pipeline(id: string): RawSettings | undefined;
  /** Asked only when a table's history is needed and the code names no catalog. */
  defaultCatalog(): string;
  /** An all-purpose cluster's settings, or those that a policy gives to any cluster. Absent where there is no account. */
  computeSettings?(kind: 'cluster' | 'policy', id: string): RawSettings | undefined;
  /** What a catalog's view reads, by full names. Nothing for a table. Absent where there is no catalog to ask. */
  viewSources?(name: string): readonly string[];
  /** A catalog's table or view, by its full name. Absent where there is no catalog to ask. */
  table?(name: string): CatalogTable | undefined;
}

/** The answer, or why there is none. */
export function orUnreadable<T>(ask: () => T): T | Unreadable {
  try {
    return ask();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/** Asked about one name at a time, so that a caller can tell which of the owner's words a reading rests on. */
export type HarmlessModules = Pick<readonly string[], 'includes'>;
