import type { HttpResponse, Send } from '../../databricks/response.ts';

export const postJson = (send: Send, path: string, payload: object): Promise<HttpResponse> =>
  send({ method: 'POST', path, headers: { 'content-type': 'application/json' }, body: JSON.stringify(payload) });
