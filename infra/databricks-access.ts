import { Stack } from 'aws-cdk-lib';
import { ArnPrincipal, CompositePrincipal, Role, type IRole } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { PerFunction } from '../functions/lambda/names.ts';
import { IDENTITY_TOKEN, type CredentialSource, type WorkspaceSettings } from '../functions/lambda/settings.ts';
import { acknowledge } from './acknowledge.ts';
import { allow, allowReadingSecret, secretId } from './permissions.ts';
import type { DatabricksCredentials, WorkspaceProps } from './props.ts';

/** Decides which function can sign in to which workspace, and as whom. */
export class DatabricksAccess extends Construct {
  readonly workspaces: WorkspaceSettings[];
  /** The subject of every federated sign-in but a separate one for rollback or job edits. */
  readonly identityRole?: IRole;
  /** A role of its own, or any function could exchange its token for the right to modify tables. */
  readonly rollbackIdentityRole?: IRole;
  /** Likewise for the right to edit jobs. */
  readonly jobEditIdentityRole?: IRole;

  constructor(scope: Construct, id: string, workspaces: readonly WorkspaceProps[], roles: PerFunction<IRole>) {
    super(scope, id);
    const { rollback } = roles;
    // These call every workspace.
    const callers = [roles.api, roles.sweep, roles.inspect, roles.send, roles.workflow, roles.answer ?? []].flat();
    const federated = workspaces.filter(({ credentials }) => credentials.federatedClientId);
    if (federated.length > 0) {
      const rollsBack = federated.some(({ allowRollback }) => allowRollback);
      this.identityRole = this.identity('Identity', rollsBack ? [...callers, rollback] : callers);
    }
    if (workspaces.some(({ rollbackCredentials }) => rollbackCredentials?.federatedClientId)) {
      this.rollbackIdentityRole = this.identity('RollbackIdentity', [rollback]);
    }
    if (workspaces.some(({ jobEditCredentials }) => jobEditCredentials?.federatedClientId)) {
      this.jobEditIdentityRole = this.identity('JobEditIdentity', [roles.send]);
    }

    this.workspaces = workspaces.map(
      ({ credentials, allowRollback, rollbackCredentials, jobEditCredentials, ...workspace }) => {
        const ordinary = this.source(credentials, allowRollback ? [...callers, rollback] : callers, this.identityRole);
        const editing = rollbackCredentials
          ? this.source(rollbackCredentials, [rollback], this.rollbackIdentityRole)
          : ordinary;
        return {
          ...workspace,
          credentials: ordinary,
          rollbackCredentials: allowRollback ? editing : undefined,
          jobEditCredentials:
            jobEditCredentials && this.source(jobEditCredentials, [roles.send], this.jobEditIdentityRole),
        };
      },
    );
  }

  /** Databricks trusts the role's ARN, so changing `id` would end that trust. */
  private identity(id: string, users: IRole[]): IRole {
    const role = new Role(this, id, {
      description: 'The identity that tuckpoint shows to Databricks',
      assumedBy: new CompositePrincipal(...users.map(({ roleArn }) => new ArnPrincipal(roleArn))),
    });
    for (const user of users) allow(user, ['sts:AssumeRole'], [role.roleArn]);
    allow(role, ['sts:GetWebIdentityToken'], ['*'], {
      'ForAllValues:StringEquals': { 'sts:IdentityTokenAudience': [IDENTITY_TOKEN.audience] },
      NumericLessThanEquals: { 'sts:DurationSeconds': IDENTITY_TOKEN.seconds },
    });
    acknowledge(
      role,
      'IAM5[Resource::*]',
      'sts:GetWebIdentityToken takes no resource. Its audience is limited instead.',
    );
    return role;
  }

  private source(credentials: DatabricksCredentials, users: IRole[], identity: IRole | undefined): CredentialSource {
    if (credentials.secret) {
      for (const user of users) allowReadingSecret(user, credentials.secret);
      return { secretId: secretId(credentials.secret, Stack.of(this)) };
    }
    if (!identity) throw new TypeError('Federated credentials need an identity role.');
    return { clientId: credentials.federatedClientId, roleArn: identity.roleArn };
  }
}
