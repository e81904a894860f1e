import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal, type IRole } from 'aws-cdk-lib/aws-iam';
import { Key, type IKey } from 'aws-cdk-lib/aws-kms';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic, type ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { ADAPTERS, ALARM_ADAPTERS, type ChannelSettings } from '../shared/notify/adapters/all.ts';
import { DEFAULT_CHANNEL, EVENT_SOURCE } from '../shared/notify/destination.ts';
import { acknowledge } from './acknowledge.ts';
import type { CheckedProps } from './check-props.ts';
import { allow, allowPublishing, allowReadingSecret, allowServiceKey, forOwnAccount, secretId } from './permissions.ts';
import type { ChannelProps } from './props.ts';

/** Lets the role use a channel's topic or secret, and returns the address that the function calls it by. */
function allowUse(role: IRole, resource: ITopic | ISecret, stack: Stack): string {
  if ('topicArn' in resource) {
    allowPublishing(role, resource);
    return resource.topicArn;
  }
  allowReadingSecret(role, resource);
  return secretId(resource, stack);
}

/** Where messages go, and the right of the `notify` function, and no other, to send them there. */
export class Messages extends Construct {
  /** That of the channel `default`. */
  readonly topic: ITopic;
  readonly channels: ChannelSettings[];
  readonly eventBus: string;

  constructor(scope: Construct, id: string, props: CheckedProps, notify: IRole) {
    super(scope, id);
    const { channels = {}, eventBus, alarmTopic, encryptionKey } = props;
    const stack = Stack.of(this);
    this.topic = channels[DEFAULT_CHANNEL]?.topic ?? this.createTopic(encryptionKey ?? this.createKey());
    const all = { ...channels, [DEFAULT_CHANNEL]: { ...channels[DEFAULT_CHANNEL], topic: this.topic } };
    // The new topic may have no subscriber, so where nothing else is sure to get an alarm, every webhook does.
    const mayReachNobody = !channels[DEFAULT_CHANNEL] && !alarmTopic;
    this.channels = Object.entries<ChannelProps>(all).map(([name, channel]) => {
      const { slackChannel } = channel;
      const settings: ChannelSettings = { name, ...(slackChannel && { slackChannel, showsAlerts: true }) };
      for (const { prop, setting, showsAlerts } of ADAPTERS) {
        const resource = channel[prop];
        if (resource) settings[setting] = allowUse(notify, resource, stack);
        if (resource && showsAlerts) settings.showsAlerts = true;
      }
      const canHear = slackChannel || ALARM_ADAPTERS.some(({ prop }) => channel[prop]);
      if (canHear && (name === DEFAULT_CHANNEL || mayReachNobody)) settings.hearsAlarms = true;
      return settings;
    });

    this.eventBus = eventBus?.eventBusArn ?? 'default';
    const busArn =
      eventBus?.eventBusArn ?? stack.formatArn({ service: 'events', resource: 'event-bus', resourceName: 'default' });
    allow(notify, ['events:PutEvents'], [busArn], { StringEquals: { 'events:source': EVENT_SOURCE } });
  }

  /** Alarms cannot publish to a topic under the key that AWS manages, whose policy is fixed. */
  private createKey(): IKey {
    const key = new Key(this, 'Key', { description: "tuckpoint's topic", removalPolicy: RemovalPolicy.DESTROY });
    acknowledge(key, 'KMS5', 'It guards a message only until SNS has delivered it, and rotations triple its price.');
    return key;
  }

  private createTopic(masterKey: IKey): ITopic {
    // Changing this id would drop the subscriptions.
    const topic = new Topic(this, 'Topic', { displayName: 'tuckpoint', masterKey, enforceSSL: true });
    // A policy that enforces TLS replaces the default one, which is what would have let alarms publish.
    const alarms = { principals: [new ServicePrincipal('cloudwatch.amazonaws.com')], conditions: forOwnAccount(this) };
    topic.addToResourcePolicy(
      new PolicyStatement({ ...alarms, actions: ['sns:Publish'], resources: [topic.topicArn] }),
    );
    allowServiceKey('cloudwatch', masterKey, alarms.conditions, ['kms:Decrypt', 'kms:GenerateDataKey*']);
    return topic;
  }
}
