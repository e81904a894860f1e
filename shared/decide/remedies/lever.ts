import type { ClusterPolicy } from '../../model/runs/clusters.ts';

/** New values of a cluster's attributes, by dotted path. `undefined` removes one. */
export type Values = Record<string, unknown>;

/** What to change, or as a phrase, why nothing would help. */
export type Lever = Values | string;

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${pattern})$`).test(text);
  } catch {
    // Java's syntax is wider, and what cannot be read allows nothing.
    return false;
  }
}

/** Limits on what Databricks works out itself, such as `dbus_per_hour`, are left to it to enforce. */
export function allows(policy: ClusterPolicy, values: Values): boolean {
  return Object.entries(values).every(([path, given]) => {
    const {
      type,
      value,
      values: listed = [],
      pattern = '',
      minValue = -Infinity,
      maxValue = Infinity,
    } = policy[path] ?? {};
    if (given === undefined) {
      const inner = Object.entries(policy).filter(([name]) => name === path || name.startsWith(`${path}.`));
      return inner.every(([, limit]) => limit.type === 'forbidden' || limit.isOptional);
    }
    switch (type) {
      case undefined:
      case 'unlimited':
        return true;
      case 'fixed':
        return given === value;
      case 'allowlist':
        return listed.includes(given);
      case 'blocklist':
        return !listed.includes(given);
      case 'regex':
        return typeof given === 'string' && matches(pattern, given);
      case 'range':
        return typeof given === 'number' && given >= Number(minValue) && given <= Number(maxValue);
      default:
        return false;
    }
  });
}
