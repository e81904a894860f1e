import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { pickFrom } from '../../python/entries.ts';
import { External } from '../../python/external.ts';
import { instance, property, pure, type Library, type Model } from '../library.ts';
import { changing, getting } from '../metadata.ts';
import { answers } from './language-models.ts';
import { acts, asks, byName, data, entryOf, gives, knownWord, local, sets, under } from './models.ts';
import { deletes, gets, listing, lists, nameIn, puts, Stored, uriOf, type Locate } from './object-store.ts';

const changes = acts('changes something in AWS');

/** AWS names an operation that only reads by its first word. Receiving from a queue hides the message, so it is not one. */
const OPERATIONS = byName(
  [/^get_activity_task$/, changes],
  [/^(get|list|describe|head|batch_get|select|search|lookup|filter|detect|generate_presigned|assume_role)(_|$)/, asks],
  [/^(query|scan|decrypt|encrypt|translate_text|can_paginate|close|[A-Z]\w*)$/, asks],
  [/^(invoke_model|converse)/, answers],
  [/^(publish|send)/, acts('sends a message')],
  [/^(delete|purge)/, acts('deletes something in AWS', { removes: true })],
  [/./, changes],
);

const at =
  (bucket: number, key: number): Locate =>
  (call) =>
    `s3://${nameIn(call, bucket, 'Bucket')}/${nameIn(call, key, 'Key')}`;
const prefixIn: Locate = (call) => `s3://${nameIn(call, -1, 'Bucket')}/${call.text(-1, 'Prefix') ?? ''}`;
const inBucket =
  (key: number): Locate =>
  (call) =>
    `${uriOf(call)}/${nameIn(call, key, 'Key', 'key')}`;
const file = (position: number) => (call: Call) => call.arg(position, 'Filename', 'Fileobj');

function copySource(call: Call): string {
  const source = call.arg(0, 'CopySource');
  const part = (key: string) => call.py.text(entryOf(source, key) ?? hole());
  return `s3://${typeof source === 'string' ? source.replace(/^\//, '') : `${part('Bucket')}/${part('Key')}`}`;
}

const ifAbsent = (call: Call) =>
  call.keywords.has('WriteOffsetBytes') ? 'a' : call.keywords.has('IfNoneMatch') ? 'x' : 'w';

const client: Model = (call) => {
  const service = knownWord(call.arg(0, 'service_name'));
  return instance(service === 's3' ? 'boto3.S3' : 'boto3.client')(call);
};

const resource: Model = (call) => {
  const service = knownWord(call.arg(0, 'service_name'));
  return instance(service === 's3' ? 'boto3.S3Resource' : service === 'dynamodb' ? 'boto3.DynamoDB' : 'boto3.resource')(
    call,
  );
};

/** `bucket.objects`, which can be iterated, narrowed, or deleted as a whole. */
class Objects extends Stored {
  constructor(prefix: string) {
    super('boto3.Objects', prefix);
  }

  override items(py: Call['py']) {
    return py.items(listing(py, 'boto3.Object', this.uri));
  }
}

const setsUp = sets('sets up a bucket or an object', (call) => ['Bucket', 'Key'].map((name) => call.arg(-1, name)));

export const AWS: Library = {
  'boto3.{Session,session.Session}': instance('boto3.Session'),
  ...under('{boto3,boto3.Session()}', { client, resource }),
  'boto3.Session().{get_credentials,get_available_regions}': local,
  'boto3.Session().region_name': data,
  'boto3.{setup_default_session,set_stream_logger,s3.transfer.TransferConfig,dynamodb.conditions.*,dynamodb.types.*}':
    pure,
  'botocore.{config.*,client.Config,exceptions.*,UNSIGNED,auth.*,awsrequest.*,credentials.*}': pure,
  'boto3.{client,S3}().*': OPERATIONS,
  'boto3.{client,S3}().meta.{region_name,endpoint_url}': data,

  ...under('boto3.S3()', {
    '{get_object,select_object_content,head_object,get_object_attributes}': gets(at(-1, -1)),
    get_object_tagging: getting('tag', gets(at(-1, -1))),
    '{list_objects,list_objects_v2,list_object_versions}': lists(prefixIn),
    get_paginator: gives('boto3.S3Paginator'),
    '{download_file,download_fileobj}': gets(at(0, 1), file(2)),
    put_object: puts(at(-1, -1), undefined, ifAbsent),
    '{upload_file,upload_fileobj}': puts(at(1, 2), file(0)),
    '{copy,copy_object}': puts(at(1, 2), copySource),
    delete_object: deletes(at(-1, -1)),
    delete_objects: deletes(at(-1, -1)),
    '{create_bucket,put_object_acl}': setsUp,
    put_object_tagging: changing('tag', setsUp),
  }),
  'boto3.S3Paginator().paginate': lists(prefixIn),
  ...under('boto3.S3Resource()', {
    Bucket: (call) => new Stored('boto3.Bucket', `s3://${nameIn(call, 0, 'name')}`),
    Object: (call) => new Stored('boto3.Object', `s3://${nameIn(call, 0, 'bucket_name')}/${nameIn(call, 1, 'key')}`),
    'meta.client': property((_py, self) => new External('boto3.S3()', { self })),
  }),
  ...under('boto3.Bucket', {
    name: data,
    Object: (call) => new Stored('boto3.Object', inBucket(0)(call)),
    objects: property((_py, self) => new Objects(`${(self as Stored).uri}/`)),
    '{download_file,download_fileobj}': gets(inBucket(0), file(1)),
    put_object: (call) => (
      puts(inBucket(-1), undefined, ifAbsent)(call),
      new Stored('boto3.Object', inBucket(-1)(call))
    ),
    '{upload_file,upload_fileobj}': puts(inBucket(1), file(0)),
    copy: puts(inBucket(1), copySource),
    delete_objects: deletes(inBucket(-1)),
  }),
  ...under('boto3.Objects', {
    limit: (call) => (pickFrom(call.py.items(call.self ?? null)), call.self ?? null),
    '{all,filter,page_size}': (call) => new Objects(uriOf(call) + (call.text(-1, 'Prefix') ?? '')),
    delete: deletes((call) => uriOf(call) + hole()),
  }),
  ...under('boto3.Object', {
    '{key,bucket_name,size,content_length,last_modified,e_tag,metadata}': data,
    wait_until_exists: asks,
    '{get,load,reload}': gets(uriOf),
    '{download_file,download_fileobj}': gets(uriOf, file(0)),
    put: puts(uriOf, undefined, ifAbsent),
    '{upload_file,upload_fileobj}': puts(uriOf, file(0)),
    '{copy,copy_from}': puts(uriOf, copySource),
    delete: deletes(uriOf),
  }),

  'boto3.DynamoDB().{Table,Table().batch_writer}': gives('boto3.DynamoDB().Table'),
  'boto3.DynamoDB().*': OPERATIONS,
};
