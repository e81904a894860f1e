import { Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import { DECIDING_NAMES, type PerFunction } from '../functions/lambda/names.ts';
import type { StackSettings } from '../functions/lambda/settings.ts';
import { allowReadingSecret, secretId } from './permissions.ts';

/** Lets the functions that decide or audit, and no others, read the token of each Git host. */
export function gitAccess(
  scope: Construct,
  tokens: Readonly<Record<string, ISecret>> | undefined,
  roles: PerFunction<IRole>,
): StackSettings['gitTokens'] {
  return (
    tokens &&
    Object.entries(tokens).map(([host, secret]) => {
      for (const role of DECIDING_NAMES.flatMap((name) => roles[name] ?? [])) allowReadingSecret(role, secret);
      return { host, secretId: secretId(secret, Stack.of(scope)) };
    })
  );
}
