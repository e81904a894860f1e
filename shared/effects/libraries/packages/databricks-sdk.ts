import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { plain, taintOf, truthOf } from '../../python/values.ts';
import { table } from '../../targets.ts';
import { instance, madeBy, pure, type Library, type Model } from '../library.ts';
import { changing, getting, lookUp, secretKey } from '../metadata.ts';
import { mayBeSet } from './computing.ts';
import { request } from './http.ts';
import { answers } from './language-models.ts';
import { acts, asks, byName, data, gives, local, reply, sets, setsSecret, under, unknown } from './models.ts';
import { deletes, gets, lists, nameIn, puts, type Locate } from './object-store.ts';
import { surelyReads } from './queries.ts';
import { runOnWarehouse } from './warehouse.ts';

const changes = acts('changes something in Databricks');

const OPERATIONS = byName(
  [
    /^(get|list|wait|export|read|exists|me|summary|events|select|spark_versions|query_index|query_next_page|scan_index)(_|$)/,
    asks,
  ],
  [/^generate_\w+_credentials?$/, asks],
  [/^(run_now|submit|repair_run|start_update)/, acts('starts a run')],
  [/^(set|update)_permissions$/, sets('sets permissions')],
  [/^(delete|permanent_delete)/, acts('deletes something in Databricks', { removes: true })],
  [/./, changes],
);

/** A client that is given a host or a profile may be for another workspace, whose tables and files are not these. */
const isElsewhere = (call: Call) => {
  const made = madeBy(call);
  return !made || made.args.length > 0 || mayBeSet(made, 'host', 'profile', 'config');
};

const executeStatement: Model = (call) => {
  const sql = call.text(0, 'statement') ?? hole();
  if (isElsewhere(call) && !surelyReads(sql)) return acts('may change a table in another workspace')(call);
  const using = { catalog: call.text(-1, 'catalog'), schema: call.text(-1, 'schema') };
  const { recorder } = call.py;
  const earlier = recorder.writes.length;
  runOnWarehouse(call.py, sql, using, taintOf(call.arg(-1, 'parameters') ?? null));
  // The statement outlives the task, so a history with no such commit yet would show nothing.
  if (recorder.writes.slice(earlier).some(({ operation, doubt }) => operation === 'append' || doubt))
    recorder.outside('sends a write to a warehouse, which may finish it after the task has failed');
  return reply(call);
};

/** The answer may make a rerun skip work, once an attempt has made or changed the table. */
const asksAbout =
  (nameOf: (call: Call) => string): Model =>
  (call) => (
    call.py.recorder.read(table([nameOf(call)])),
    plain(reply(call), lookUp(call.py, 'comment', nameOf(call)))
  );

const pathIn: Locate = (call) => nameIn(call, 0, 'file_path', 'directory_path', 'path');
const withRoot =
  (root: RegExp, prefix: string): Locate =>
  (call) =>
    pathIn(call).replace(root, prefix);
const onDbfs = withRoot(/^\//, 'dbfs:/');
const inWorkspace = withRoot(/^\/(Workspace\/)?/, '/Workspace/');
const uploadMode = (call: Call) => (truthOf(call.arg(-1, 'overwrite') ?? false) ? 'w' : 'x');
const secretName = (call: Call) => [call.arg(0, 'scope'), call.arg(1, 'key', 'principal')];

export const DATABRICKS_SDK: Library = {
  'databricks.sdk.{WorkspaceClient,AccountClient}': instance('databricks.sdk.WorkspaceClient'),
  // Requests and replies are data, but each service's own client is there too.
  'databricks.sdk.service.*': byName(
    [/API$/, unknown],
    [/./, (call) => (/API\b/.test(call.path) ? unknown : pure)(call)],
  ),
  'databricks.sdk.{errors.*,core.Config,config.Config,core.oauth_service_principal,useragent.*}': local,
  ...under('databricks.sdk.WorkspaceClient()', {
    '*': OPERATIONS,
    dbutils: 'dbutils',
    config: data,
    get_workspace_client: gives('databricks.sdk.WorkspaceClient'),
    'api_client.do': (call) => request(call, call.arg(0, 'method')),
    'statement_execution.execute_statement': executeStatement,
    'serving_endpoints.query': answers,
    'serving_endpoints.get_open_ai_client': gives('openai.OpenAI'),
    'secrets.{create_scope,put_acl}': sets('sets a secret', secretName),
    'secrets.put_secret': changing('secret', setsSecret(secretName), secretKey),
    'secrets.{get_secret,list_secrets}': getting('secret', asks, secretKey),
    'catalogs.{get,list}': getting('catalog', getting('comment', asks)),
    '{schemas,volumes}.{get,list,read}': getting('schema', getting('comment', asks)),
    'entity_tag_assignments.{get,list}': getting('tag', asks),
    '{grants.update,permissions.set,permissions.update}': sets('sets permissions'),
    'vector_search_indexes.sync_index': sets('syncs an index'),
    '{files.create_directory,workspace.mkdirs,dbfs.mkdirs}': sets('creates a folder'),
    '{files,dbfs}.{download,read,get_metadata,get_status,exists}': gets(onDbfs),
    '{files.list_directory_contents,files.get_directory_metadata,dbfs.list}': lists(onDbfs),
    'tables.{get,exists}': asksAbout((call) => nameIn(call, 0, 'full_name')),
    'tables.{list,list_summaries}': asksAbout(
      (call) => `${nameIn(call, 0, 'catalog_name')}.${nameIn(call, 1, 'schema_name')}.${hole()}`,
    ),
    'files.download_to': gets(onDbfs, (call) => call.arg(1, 'destination')),
    '{files,dbfs}.{upload,put}': puts(onDbfs, undefined, uploadMode),
    'files.upload_from': puts(onDbfs, (call) => call.arg(1, 'source_path'), uploadMode),
    '{files,dbfs}.{delete,delete_directory}': deletes(onDbfs),
    'workspace.{download,export}': gets(inWorkspace),
    'workspace.{upload,import_}': puts(inWorkspace, undefined, uploadMode),
  }),
};
