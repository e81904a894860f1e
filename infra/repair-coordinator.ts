import { ArnFormat, CfnOutput, Names, Stack } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type * as iam from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { BUNDLE_NAMES, FUNCTION_NAMES, type PerFunction } from '../functions/lambda/names.ts';
import { WEBHOOK_ROUTE } from '../functions/routes.ts';
import { findWorkspace } from '../shared/services.ts';
import { acknowledge } from './acknowledge.ts';
import { createAlarms } from './alarms.ts';
import { checkProps } from './check-props.ts';
import { checkResources } from './check-resources.ts';
import { createDashboard } from './dashboard.ts';
import { DatabricksAccess } from './databricks-access.ts';
import { createFunctions, functionRoles } from './functions.ts';
import { gitAccess } from './git-access.ts';
import { Grants, grantsPathOf } from './grants.ts';
import { httpApi } from './http-api.ts';
import { ALERTS_ACCESS, allowUsingLedger, ledgerTable } from './ledger.ts';
import { logGroups } from './log-groups.ts';
import { Messages } from './messages.ts';
import { executionFaults } from './metrics.ts';
import { allowConsuming, allowReadingSecret } from './permissions.ts';
import type { RepairCoordinatorProps, WorkspaceProps } from './props.ts';
import { failuresTo, Queues } from './queues.ts';
import { scheduleLaunches, scheduleSweeps } from './schedules.ts';
import { SettingsLayer } from './settings-layer.ts';
import { routeClicks, slackAccess } from './slack/app.ts';
import { checkSlack } from './slack/check.ts';
import { stateMachine } from './state-machine.ts';
import { scheduleWeeklyReport } from './weekly-report.ts';

/** Notices failed Databricks job runs, repairs those that are safe to rerun, and holds the rest for a person. */
export class RepairCoordinator extends Construct {
  readonly stateMachine: IStateMachine;
  /** The ledger. */
  readonly table: ITable;
  readonly api: HttpApi;
  readonly functions: Readonly<PerFunction<IFunction>>;
  /** For the manifest of the Slack app. Set when there is a `slackApp`. */
  readonly slackRequestUrl?: string;
  /** `{ username, password }`, for the Databricks notification destination. */
  readonly webhookSecret: Secret;
  /** The subject for a service principal's federation policy. Set when some `credentials` are federated. */
  readonly identityRole?: iam.IRole;
  /** The same, for federated `rollbackCredentials`. */
  readonly rollbackIdentityRole?: iam.IRole;
  /** The same, for federated `jobEditCredentials`. */
  readonly jobEditIdentityRole?: iam.IRole;
  /** The topic of the channel `default`. Subscribe to it or add Slack, or holds and alarms reach nobody. */
  readonly topic: ITopic;
  /** About tuckpoint itself. Add actions of your own to page someone. */
  readonly alarms: readonly Alarm[];
  /** Takes the asynchronous calls of the workflow function that failed. An alarm watches it. */
  readonly deadLetterQueue: IQueue;
  readonly workspaces: readonly Pick<WorkspaceProps, 'name' | 'host' | 'id'>[];
  private readonly grants: Grants;

  constructor(scope: Construct, id: string, props: RepairCoordinatorProps) {
    super(scope, id);
    const checked = checkProps(props, this.node.path);
    checkResources(this, checked);
    checkSlack(this, checked);
    const { encryptionKey, workspaces, policy, slackApp } = checked;
    this.workspaces = workspaces;

    // The machine calls inspect, and inspect starts the machine. A name chosen here breaks that cycle.
    const name = Names.uniqueResourceName(this, { maxLength: 80, separator: '-', allowedSpecialCharacters: '-' });
    const stateMachineArn = Stack.of(this).formatArn({
      service: 'states',
      resource: 'stateMachine',
      resourceName: name,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });

    this.table = checked.table ?? ledgerTable(this, encryptionKey);
    // Changing this id would replace the password that Databricks holds.
    this.webhookSecret = new Secret(this, 'WebhookSecret', {
      description: 'The Basic credentials that Databricks sends to tuckpoint',
      generateSecretString: {
        secretStringTemplate: JSON.stringify({ username: 'tuckpoint' }),
        generateStringKey: 'password',
        passwordLength: 48,
        excludePunctuation: true,
      },
      encryptionKey,
    });
    acknowledge(this.webhookSecret, 'SMG4', 'Only a workspace admin can give Databricks the new password.');

    const queues = new Queues(this, 'Queues', checked);
    this.deadLetterQueue = queues.failedInvocations;
    const names = slackApp ? BUNDLE_NAMES : FUNCTION_NAMES;
    const roles = functionRoles(this, names, this.table, stateMachineArn, queues.notices);
    allowConsuming(roles.notify, queues.notices);
    const messages = new Messages(this, 'Messages', checked, roles.notify);
    this.topic = messages.topic;
    if (messages.channels.some(({ showsAlerts }) => showsAlerts))
      allowUsingLedger(roles.notify, this.table, ALERTS_ACCESS);
    allowReadingSecret(roles.webhook, this.webhookSecret);
    const access = new DatabricksAccess(this, 'Databricks', workspaces, roles);
    this.identityRole = access.identityRole;
    this.rollbackIdentityRole = access.rollbackIdentityRole;
    this.jobEditIdentityRole = access.jobEditIdentityRole;

    const settings = new SettingsLayer(
      this,
      'Settings',
      {
        deployment: name,
        stackName: Stack.of(this).stackName,
        sweepSeconds: checked.sweepInterval.toSeconds(),
        noticeQueueUrl: queues.notices.queueUrl,
        eventBus: messages.eventBus,
        channels: messages.channels,
        tableName: this.table.tableName,
        stateMachineArn,
        webhookSecretId: this.webhookSecret.secretArn,
        grantsPath: grantsPathOf(name),
        workspaces: access.workspaces,
        gitTokens: gitAccess(this, checked.gitTokens, roles),
        slackApp: slackApp && slackAccess(slackApp, queues.clicks!, roles),
      },
      policy,
    );
    const logGroup = logGroups(this, name, checked);
    const functions = createFunctions(this, checked, roles, settings, logGroup);
    this.functions = functions;
    const machineLogs = logGroup('Machine');
    this.stateMachine = stateMachine(this, name, functions, machineLogs, encryptionKey);
    this.api = httpApi(this, name, this.functions, logGroup('Access'));
    this.slackRequestUrl = queues.clicks && routeClicks(this.api, queues.clicks, functions);
    this.grants = new Grants(this, 'Grants', checked, { deployment: name, api: this.api, role: roles.api });
    scheduleSweeps(this, checked, queues.failedSweeps);
    this.functions.workflow.configureAsyncInvoke({ onFailure: failuresTo(this.deadLetterQueue) });
    this.functions.notify.addEventSourceMapping('Notices', {
      eventSourceArn: queues.notices.queueArn,
      batchSize: 10,
      reportBatchItemFailures: true,
    });

    const monitored = { deployment: name, queues, faults: executionFaults(this, name, machineLogs, functions) };
    this.alarms = createAlarms(this, checked, monitored, messages.channels);
    if (checked.dashboard) createDashboard(this, monitored);
    scheduleLaunches(this, props.scheduledLaunches);
    if (checked.weeklyReport)
      scheduleWeeklyReport(this, checked.weeklyReport, { table: this.table, queues, notify: roles.notify });
    this.addOutputs();
  }

  /** Where a workspace's notification destination sends its events. */
  webhookUrl(workspace: string): string {
    const { name } = findWorkspace(this.workspaces, workspace);
    return this.api.apiEndpoint + WEBHOOK_ROUTE.path.replace('{workspace}', name);
  }

  /** Allows plans and reports, which show task errors and run parameters, and change nothing. */
  grantRead(grantee: iam.IGrantable): iam.Grant {
    return this.grants.give('read', grantee);
  }

  /** Allows reading, and asking for a run to be repaired. Every check of the policy still applies. */
  grantRepair(grantee: iam.IGrantable): iam.Grant {
    return this.grants.give('repair', grantee);
  }

  /** Allows all that `grantRepair` does, answering a hold, and pausing. An approval can rerun a task that will duplicate data. */
  grantApprove(grantee: iam.IGrantable): iam.Grant {
    return this.grants.give('approve', grantee);
  }

  /** Allows all that `grantRepair` does, and launching and cancelling runs, which can run any code as the stack's principal. */
  grantLaunch(grantee: iam.IGrantable): iam.Grant {
    return this.grants.give('launch', grantee);
  }

  private addOutputs(): void {
    const output = (id: string, value: string | undefined, description: string) => {
      if (value !== undefined) new CfnOutput(this, `Tuckpoint${id}`, { value, description });
    };
    // `tuckpoint --stack NAME` looks for TuckpointApiUrl in the keys.
    output('ApiUrl', this.api.apiEndpoint, 'The API that the command line calls');
    output('WebhookSecretArn', this.webhookSecret.secretArn, "The webhooks' username and password");
    for (const { name } of this.workspaces) {
      output(`WebhookUrl-${name}`, this.webhookUrl(name), `The webhook for the workspace ${name}`);
    }
    for (const [grant, { managedPolicyArn }] of Object.entries(this.grants.policies)) {
      const id = `${grant.charAt(0).toUpperCase()}${grant.slice(1)}PolicyArn`;
      output(id, managedPolicyArn, `The IAM policy for a caller that is named for the "${grant}" grant`);
    }
    output('SlackRequestUrl', this.slackRequestUrl, "The request URL for the Slack app's manifest");
    output('LedgerTable', this.table.tableName, 'The ledger, which outlives the stack');
    output('TopicArn', this.topic.topicArn, 'Subscribe to this for messages and alarms');
    output('IdentityRoleArn', this.identityRole?.roleArn, 'The subject for the federation policy');
    output(
      'RollbackIdentityRoleArn',
      this.rollbackIdentityRole?.roleArn,
      "The subject for rollback's federation policy",
    );
    output(
      'JobEditIdentityRoleArn',
      this.jobEditIdentityRole?.roleArn,
      "The subject for the job editor's federation policy",
    );
  }
}
