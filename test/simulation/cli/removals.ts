import { registerHooks } from 'node:module';

/** Safeguards, each as the text of the product that provides it and what is left without it. */
export const REMOVALS = {
  'claim-condition': {
    file: 'shared/ledger/ledger.ts',
    text: ', stillHeldBy(replaces, claim.token)',
    without: '',
  },
  'reflection-wait': {
    file: 'shared/decide/claims.ts',
    text: 'claim.sentAt + policy.reflectionSeconds * SECOND',
    without: 'claim.sentAt',
  },
  'write-check': {
    file: 'shared/decide/rollback/check.ts',
    text: "hold('partial-write', message, evidence)",
    without: "note('partial-write', message, evidence)",
  },
  repairs: {
    file: 'shared/reconcile/outcomes.ts',
    text: "if (verdict === 'wait') return undefined;",
    without: "if (verdict === 'wait') return undefined; if (verdict !== 'leave') return 'unknown';",
  },
  verification: {
    file: 'shared/reconcile/verification/verify.ts',
    text: 'CHECKS.map(',
    without: '[].map(',
  },
  'settling-wait': {
    file: 'shared/decide/checks/settled.ts',
    text: '[...awaitStatements(facts), ...awaitUpdates(facts), ...awaitTime(facts)]',
    without: '[]',
  },
  'check-afterwards': {
    file: 'shared/reconcile/verification/verify.ts',
    text: '  checkWrittenTwice,\n',
    without: '',
  },
  'approved-rollback': {
    file: 'shared/api/draft-approval.ts',
    text: '!undone.includes(reason) && ',
    without: '',
  },
  /** A reader that calls everything repeatable. */
  'effect-kinds': {
    file: 'shared/effects/classify.ts',
    text: 'at: locationOf(site),',
    without: "at: locationOf(site), kind: 'repeatable',",
  },
  /** A reader that ignores how far an attempt got. */
  'cells-reached': {
    file: 'shared/evidence/code/attempt.ts',
    text: '!skipped?.has(reachedFrom)',
    without: 'true',
  },
  /** A restore that finds nothing to put back. */
  restore: {
    file: 'shared/reconcile/actions/job-edit/restore.ts',
    text: 'if (!update) return { found: false, doubt };',
    without: 'return { found: false, doubt };',
  },
  /** A restore that takes a value for the remedy's although a bundle has deployed it since. */
  'deploy-check': {
    file: 'shared/decide/remedies/owners-settings.ts',
    text: ' && edit.bundleVersion === job.bundleVersion',
    without: '',
  },
  /** An input that counts as whole as soon as it is seen. */
  stillness: {
    file: 'shared/model/input.ts',
    text: 'found.changedAt + STILL_MS',
    without: 'found.changedAt',
  },
  turns: {
    file: 'shared/decide/backlog.ts',
    text: 'if (!backlog?.isFollowed || hasBegun) return undefined;',
    without: 'return undefined;',
  },
  'stop-at-failure': {
    file: 'shared/decide/backlog.ts',
    text: 'if (!failed) return [];',
    without: 'return [];',
  },
  'left-notice': {
    file: 'shared/model/advice.ts',
    text: "kind === 'left' ? adviceOnLeft(reasons[0])?.heading : undefined",
    without: 'undefined',
  },
};
export type Removal = keyof typeof REMOVALS;

/** Rewrites the product's source as it loads, so call it before anything has imported the product. */
export async function remove(name: Removal): Promise<void> {
  const { file, text, without } = REMOVALS[name];
  const url = new URL(`../../../${file}`, import.meta.url).href;
  let removed = false;
  registerHooks({
    load(loading, context, next) {
      const loaded = next(loading, context);
      if (loading !== url) return loaded;
      const source = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
      const parts = source.split(text);
      removed = parts.length === 2;
      return { ...loaded, source: parts.join(without) };
    },
  });
  await import(url);
  if (!removed) throw new Error(`Cannot remove ${name}: ${file} must hold this text exactly once: ${text}`);
}
