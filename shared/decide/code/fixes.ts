import type { Effect } from '../../effects/effect.ts';
import type { CodePolicy, ShownByCode } from './rerun-safety.ts';
import { canBeRemembered } from './remembered.ts';

/** One thing that an owner can do so that an effect no longer needs a person. */
export interface Fix {
  kind: 'approve' | 'access' | 'harmlessModules' | 'tables' | 'writes' | 'comment' | 'remember' | 'idempotent';
  /** A full sentence. It may hold the name of a module or a table, which is the user's text. */
  advice: string;
}

const REMEMBER_ADVICE = 'To vouch for this code until it changes, approve with `--remember`.';

/** Code that could not be fetched has no line to comment on. */
const hasLine = ({ at, noStatement }: Effect) => at.text !== '' && !noStatement;

/** Emptying a table twice, or moving a watermark twice, sounds harmless. The harm is in what the rerun then reads. */
const whenHarmless = ({ kind, readsItself, removes }: Effect) =>
  readsItself || (kind === 'outside' && removes)
    ? 'A rerun starts from what that line has left. If it would still load the right rows'
    : 'If doing that twice is harmless';

const inYaml = (name: string) => (/^[\w.]+$/.test(name) ? name : JSON.stringify(name));

/** What would clear an effect, from the narrowest claim to the widest. */
export function fixesFor(effect: Effect, key: string, { digest, refused }: ShownByCode, policy: CodePolicy): Fix[] {
  const { kind, module, table, operation, readsItself } = effect;
  const isLogged = kind === 'delta-write' && operation === 'append' && !readsItself;
  const fixes: [Fix['kind'], string | false | undefined][] = [
    [
      'approve',
      effect.resaved &&
        'The code is the same as when tuckpoint last saw it, but Databricks keeps no history of it. If nothing else was deployed or edited in between, approve the run.',
    ],
    [
      'access',
      kind === 'unknown' &&
        refused?.[0] &&
        `Give tuckpoint CAN_READ on the code's folder, READ VOLUME on a wheel's volume, or a read-only token for its Git host, as ${refused[0]}.`,
    ],
    [
      'harmlessModules',
      module && `If calls into ${module} have no effects, add \`harmlessModules: [${module}]\` to the policy.`,
    ],
    ['writes', kind === 'unknown' && operation && `Name the table under \`writes:\` of ${key} in the policy.`],
    [
      'tables',
      isLogged &&
        `If rows may be repeated there, as in a log, add \`{ table: ${inYaml(table!)}, repeatable: [append] }\` to \`tables:\` in the policy.`,
    ],
    [
      'comment',
      policy.allowTags &&
        hasLine(effect) &&
        `${whenHarmless(effect)}, put the comment \`tuckpoint: repeatable\` on that line.`,
    ],
    ['remember', canBeRemembered(effect) && digest && REMEMBER_ADVICE],
    [
      'writes',
      kind === 'unknown' && !operation && `If ${key} changes only Delta tables, list them under its \`writes:\`.`,
    ],
    ['idempotent', `If all of ${key} is safe to run twice, declare \`idempotent: true\` under its own key.`],
  ];
  return fixes.flatMap(([fix, advice]) => (advice ? { kind: fix, advice } : []));
}
