import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { truthOf } from '../../python/values.ts';
import { instance, pure, type Library, type Model } from '../library.ts';
import { changing, getting } from '../metadata.ts';
import { acts, asks, byName, data, local, sets, setsSecret, under } from './models.ts';
import { deletes, exists, gets, lists, nameIn, puts, Stored, uriOf, type Locate } from './object-store.ts';

// Blob Storage and Data Lake Storage are two APIs for the same objects, which are named here as Spark names them.

const CONTAINER = ['container', 'container_name', 'file_system', 'file_system_name'];
const PATH = ['blob', 'blob_name', 'name', 'file', 'file_path', 'directory', 'directory_name', 'sub_directory'];

/** From an account's URL or its connection string. */
function hostOf(call: Call): string {
  const text = call.text(0, 'account_url', 'conn_str') ?? '';
  const [, account = hole()] = /(?:^https:\/\/|AccountName=)([^.;/]+)[.;]/.exec(text) ?? [];
  return `${account}.dfs.core.windows.net`;
}

const containerAt = (call: Call, position: number, host: string) =>
  `abfss://${nameIn(call, position, ...CONTAINER)}@${host}`;
const inAccount: Locate = (call) => containerAt(call, 0, uriOf(call));
const below: Locate = (call) => `${uriOf(call)}/${nameIn(call, 0, ...PATH)}`;
const anyBelow: Locate = (call) => `${uriOf(call)}/${hole()}`;

const client =
  (type: string, locate: Locate): Model =>
  (call) =>
    new Stored(`azure.${type}`, locate(call));
const andClient =
  (model: Model, type: string, locate: Locate): Model =>
  (call) => (model(call), client(type, locate)(call));

/** Without `overwrite`, a second upload fails or adds to the first. */
const uploadMode = (otherwise: string) => (call: Call) =>
  call.arg(-1, 'blob_type') === undefined && truthOf(call.arg(-1, 'overwrite') ?? false) ? 'w' : otherwise;
const creates = (locate: Locate) => sets('creates a container or a folder', (call) => [locate(call)]);
const moves = acts('moves a file', { removes: true });

const COMMON: Library = {
  '{url,account_name,container_name,blob_name,file_system_name,path_name,credential}': data,
  '{exists,close,list_*,walk_blobs,get_paths,get_user_delegation_key,get_account_information,get_access_control}': asks,
  'get_{blob,container,file,directory,file_system,service}_properties': asks,
};

const STORAGE: Library = {
  ...under('azure.{Account,Folder,File}', COMMON),
  ...under('azure.Account', {
    'get_{container,file_system}_client': client('Folder', inAccount),
    get_directory_client: client('Folder', (call) => `${inAccount(call)}/${nameIn(call, 1, ...PATH)}`),
    'get_{blob,file}_client': client('File', (call) => `${inAccount(call)}/${nameIn(call, 1, ...PATH)}`),
    'create_{container,file_system}': andClient(creates(inAccount), 'Folder', inAccount),
    'delete_{container,file_system}': deletes(inAccount),
  }),
  ...under('azure.Folder', {
    '{list_blobs,list_blob_names,walk_blobs,get_paths}': lists(
      (call) => `${uriOf(call)}/${call.text(0, 'name_starts_with', 'path') ?? ''}`,
    ),
    'get_{directory,sub_directory}_client': client('Folder', below),
    'get_{blob,file}_client': client('File', below),
    'create_{container,file_system}': creates(uriOf),
    'create_{directory,sub_directory}': (call) => {
      const locate = call.arg(0, ...PATH) === undefined ? uriOf : below;
      return andClient(creates(locate), 'Folder', locate)(call);
    },
    create_file: andClient(puts(below), 'File', below),
    upload_blob: andClient(puts(below, undefined, uploadMode('x')), 'File', below),
    download_blob: gets(below),
    'delete_{blob,file,sub_directory}': deletes(below),
    'delete_{blobs,directory,container,file_system}': deletes(anyBelow),
    rename_directory: moves,
  }),
  ...under('azure.File', {
    '{download_blob,download_file,get_blob_properties,get_file_properties}': gets(uriOf),
    upload_blob: puts(uriOf, undefined, uploadMode('x')),
    upload_data: puts(uriOf, undefined, uploadMode('a')),
    '{create_file,create_append_blob}': puts(uriOf),
    '{append_data,append_block}': puts(uriOf, undefined, () => 'a'),
    '{start_copy_from_url,upload_blob_from_url}': puts(uriOf, () => `abfss://${hole()}`),
    flush_data: local,
    exists: exists(uriOf),
    'delete_{blob,file}': deletes(uriOf),
    rename_file: moves,
  }),
  ...under('azure.storage.{blob,blob.aio,filedatalake,filedatalake.aio}', {
    '{BlobServiceClient,DataLakeServiceClient}{,.from_connection_string}': client('Account', hostOf),
    '{ContainerClient,FileSystemClient}{,.from_connection_string}': client('Folder', (call) =>
      containerAt(call, 1, hostOf(call)),
    ),
    'DataLakeDirectoryClient{,.from_connection_string}': client(
      'Folder',
      (call) => `${containerAt(call, 1, hostOf(call))}/${nameIn(call, 2, ...PATH)}`,
    ),
    '{BlobClient,DataLakeFileClient}{,.from_connection_string}': client(
      'File',
      (call) => `${containerAt(call, 1, hostOf(call))}/${nameIn(call, 2, ...PATH)}`,
    ),
    'ContainerClient.from_container_url': client('Folder', (call) => `abfss://${call.py.text(asks(call))}`),
    'BlobClient.from_blob_url': client('File', (call) => `abfss://${call.py.text(asks(call))}`),
    '{ContentSettings,BlobType.*,{Blob,Container,Account}SasPermissions,ResourceTypes,generate_*}': pure,
  }),
};

export const AZURE: Library = {
  ...STORAGE,
  '{azure.identity,azure.core.exceptions,azure.core.credentials,msal,adal}.*': local,
  'azure.keyvault.secrets.SecretClient': instance('azure.keyvault.secrets.SecretClient'),
  'azure.keyvault.secrets.SecretClient().*': byName(
    [/^get_secret$/, getting('secret', asks, (call) => call.text(0, 'name'))],
    [/^(get_|list_|close$)/, asks],
    [
      /^set_secret$/,
      changing(
        'secret',
        setsSecret((call) => [call.arg(0, 'name')]),
        (call) => call.text(0, 'name'),
      ),
    ],
    [/./, acts('changes a key vault')],
  ),
};
