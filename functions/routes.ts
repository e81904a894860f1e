export const WEBHOOK_ROUTE = { method: 'POST', path: '/webhooks/{workspace}' } as const;
export const SLACK_ROUTE = { method: 'POST', path: '/slack/clicks' } as const;

export const routeKey = ({ method, path }: { method: string; path: string }): string => `${method} ${path}`;
