import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { truthOf } from '../../python/values.ts';
import { copyFile, pathText, targetOf } from '../files.ts';
import { instance, pure, type Library, type Model } from '../library.ts';
import { acts, asks, gives, knownWord, local, reply, under } from './models.ts';
import { deletes, exists, gets, lists, nameIn, puts, Stored, uriOf, type Locate } from './object-store.ts';

const PREFIXES: Record<string, string> = { s3: 's3://', s3a: 's3://', gs: 'gs://', gcs: 'gs://', file: '', local: '' };

/** A path may leave out its file system's scheme. Where that is not known, so is how Spark would name the file. */
const pathAt =
  (position: number, ...names: string[]): Locate =>
  (call) => {
    const path = pathText(call.py, call.arg(position, ...names) ?? hole());
    return /^\w+:\/\//.test(path) ? path : uriOf(call) + path;
  };
const first = pathAt(0, 'path', 'rpath', 'path1', 'urlpath', 'uri');
const filesystem = (protocol?: string) => new Stored('fsspec.AbstractFileSystem', PREFIXES[protocol ?? ''] ?? hole());

const opens =
  (locate: Locate): Model =>
  (call) =>
    call.py.call(call.py.member('open'), { args: [locate(call), call.arg(1, 'mode') ?? 'rb'] });
const given: Locate = (call) => pathText(call.py, call.arg(0, 'urlpath', 'uri') ?? hole());

const onDriver =
  (position: number): Locate =>
  (call) =>
    pathText(call.py, call.arg(position, 'lpath') ?? hole());

/** As with `cp -r`, a folder goes inside its destination if that is there, unless a slash or a pattern settles it. */
const copies =
  (source: Locate, destination: Locate): Model =>
  (call) => {
    const [{ py }, from, to] = [call, source(call), destination(call)];
    const isRecursive = truthOf(call.arg(2, 'recursive') ?? false) !== false;
    const isSettled = /\/$|\*/.test(from) || to.endsWith('/') || py.recorder.branch.hasCleared(targetOf(py, to));
    if (isRecursive && !isSettled)
      py.recorder.outside('copies a folder, which a rerun would put inside the first copy');
    copyFile(py, from, to);
    return reply(call);
  };

/** Whoever owns the server may take each file as it arrives, so even a fixed name is a delivery. */
const changesServer = acts('changes files on a server');
const onServer = (call: Call) => `sftp://${nameIn(call, 0, 'remotepath', 'filename')}`;

export const FILESYSTEMS: Library = {
  '{fsspec,smart_open}.open': opens(given),
  'fsspec.filesystem': (call) => filesystem(knownWord(call.arg(0, 'protocol'))),
  's3fs.S3FileSystem': () => filesystem('s3'),
  'gcsfs.GCSFileSystem': () => filesystem('gs'),
  'adlfs.AzureBlobFileSystem': () => filesystem(),
  ...under('fsspec.AbstractFileSystem', {
    '{ls,listdir,glob,find,walk,du}': lists(first),
    '{invalidate_cache,mkdir,makedirs}': asks,
    '{exists,isdir,isfile}': exists(first),
    open: opens(first),
    '{cat,cat_file,read_text,read_bytes,head,tail,info,stat,size,modified}': gets(first),
    '{get,get_file,download}': copies(first, onDriver(1)),
    '{put,put_file,upload}': copies(onDriver(0), pathAt(1, 'rpath')),
    '{cp,copy,cp_file}': copies(first, pathAt(1, 'path2')),
    '{pipe,pipe_file,write_text,write_bytes,touch}': puts(first),
    '{rm,rm_file,rmdir,delete}': deletes(first),
    '{mv,move,rename}': (call) => (deletes(first)(call), acts('moves a file', { removes: true })(call)),
  }),

  'paramiko.{SSHClient,client.SSHClient,Transport}': instance('paramiko.SSHClient'),
  'paramiko.{{AutoAdd,Reject,Warning}Policy,{RSA,Ed25519,ECDSA}Key{,.*},util.*}': pure,
  ...under('paramiko.SSHClient()', {
    '{connect,close,set_missing_host_key_policy,load_*,set_keepalive,is_active,get_host_keys,auth_*,start_client}':
      local,
    get_transport: gives('paramiko.SSHClient'),
    '{open_sftp,open_sftp_client}': gives('paramiko.SFTPClient'),
    '{exec_command,invoke_shell}': acts('runs a command on a server'),
  }),
  '{paramiko.SFTPClient.from_transport,pysftp.Connection}': instance('paramiko.SFTPClient'),
  'pysftp.CnOpts': pure,
  ...under('paramiko.SFTPClient()', {
    '{listdir,listdir_attr,listdir_iter,stat,lstat,chdir,cwd,getcwd,normalize,exists,isdir,isfile,close}': asks,
    '{get,getfo}': gets(
      onServer,
      (call) => call.arg(1, 'localpath', 'fl', 'flo') ?? nameIn(call, 0, 'remotepath').split('/').at(-1),
    ),
    '{open,file}': (call) => (/^r[bt]?$/.test(call.text(1, 'mode') ?? 'r') ? gets(onServer) : changesServer)(call),
    '{put,putfo,mkdir,makedirs,chmod}': changesServer,
    '{remove,unlink,rmdir,rename,posix_rename}': acts('changes files on a server', { removes: true }),
  }),
};
