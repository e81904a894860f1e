import { asName, hole } from './holes.ts';

// One object in cloud storage has several URIs. A target keeps the one that the code gave, since its history must be
// read with that one's credentials, and two targets are also compared in one spelling.

const ANY_ACCOUNT = asName(hole());

const SPELLINGS: readonly (readonly [RegExp, (...parts: string[]) => string])[] = [
  [
    /^https:\/\/([^./]+)\.(?:blob|dfs)\.([^/]+)\/([^/?]+)([^?]*).*/,
    (account, cloud, container, rest) => `abfss://${container}@${account}.dfs.${cloud}${rest}`,
  ],
  [/^(?:wasbs|abfss):\/\/([^/@]+@[^./]+)\.blob(\..*)/, (start, rest) => `abfss://${start}.dfs${rest}`],
  // fsspec takes the account from its options.
  [/^abfss:\/\/([^/@]+)(\/.*|)$/, (container, rest) => `abfss://${container}@${ANY_ACCOUNT}${rest}`],
  [/^s3:\/\/[^/]*@(.*)/, (rest) => `s3://${rest}`],
  [/^https:\/\/([^/]+)\.s3(?:[.-][\w-]+)?\.amazonaws\.com([^?]*).*/, (bucket, rest) => `s3://${bucket}${rest}`],
  // Unity Catalog's names are in any case.
  [/^dbfs:\/Volumes((?:\/[^/]+){1,3})(.*)/, (volume, rest) => `dbfs:/Volumes${volume.toLowerCase()}${rest}`],
];

function respell(uri: string): string {
  for (const [pattern, spell] of SPELLINGS) {
    const [, ...parts] = pattern.exec(uri) ?? [];
    if (parts.length > 0) return spell(...parts);
  }
  return uri;
}

/** Every write is held against every read, so each is worked out once. */
const spelled = new WeakMap<object, string>();

export function usualSpelling(path: { name: string }): string {
  let name = spelled.get(path);
  if (name === undefined) spelled.set(path, (name = respell(path.name)));
  return name;
}
