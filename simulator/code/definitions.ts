export interface SavedQuery {
  query_text: string;
  catalog?: string;
  schema?: string;
}

/** What the workspace defines beside files, by id or name. */
export class Definitions {
  defaultCatalog = 'main';
  readonly gitFolders = new Set<string>();
  readonly queries = new Map<string, SavedQuery & { updatedAt: number }>();
  /** The `spec` of each, as the Pipelines API spells it. */
  readonly pipelines = new Map<string, { spec: object; updatedAt: number }>();
  /** The settings of each all-purpose cluster. */
  readonly clusters = new Map<string, object>();
  /** The tables and views that each view of Unity Catalog reads. */
  readonly views = new Map<string, string[]>();
  /** The cloud URI of each external volume, by its full name. */
  readonly externalVolumes = new Map<string, string>();
  /** The URL of each external location. */
  readonly externalLocations = new Set<string>();
  /** The rows that ANALYZE last counted in each table. */
  readonly statistics = new Map<string, number>();
  /** Where a table's files are, and its columns in order. */
  readonly layouts = new Map<string, { location?: string; columns?: string[] }>();
}
