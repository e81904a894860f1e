interface Limit {
  type: 'fixed' | 'forbidden' | 'allowlist' | 'blocklist' | 'regex' | 'range' | 'unlimited';
  value?: unknown;
  values?: unknown[];
  pattern?: string;
  minValue?: number;
  maxValue?: number;
}

/** A cluster policy's limits, by the dotted path of the attribute. */
export type PolicyDefinition = Record<string, Limit>;

export const valueAt = (settings: unknown, path: string): unknown =>
  path.split('.').reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], settings);

function keepsTo(
  { type, value, values = [], pattern, minValue = -Infinity, maxValue = Infinity }: Limit,
  given: unknown,
): boolean {
  return {
    fixed: given === value,
    forbidden: false,
    allowlist: values.includes(given),
    blocklist: !values.includes(given),
    regex: new RegExp(`^(?:${pattern})$`).test(String(given)),
    range: Number(given) >= minValue && Number(given) <= maxValue,
    unlimited: true,
  }[type];
}

export function violationOf(definition: PolicyDefinition, cluster: object): string | undefined {
  for (const [path, limit] of Object.entries(definition)) {
    const given = valueAt(cluster, path);
    if (given !== undefined && !keepsTo(limit, given))
      return `Validation failed for ${path}, the value ${JSON.stringify(given)} is not allowed`;
  }
  return undefined;
}
