import * as z from 'zod';
import { ApiError, Page, parse } from '../core/wire.ts';
import type { Parts } from '../parts.ts';
import type { Routes } from './gateway.ts';

const text = z.string().optional();
const destinationSchema = z.object({
  display_name: text,
  config: z.object({ generic_webhook: z.object({ url: text, username: text, password: text }) }).optional(),
});
const pageSchema = z.object({ page_size: z.coerce.number().int().min(1).default(20), page_token: text });

function readDestination(body: unknown) {
  const { display_name: name, config } = parse(destinationSchema, body);
  return { ...(name !== undefined && { name }), ...config?.generic_webhook };
}

export function workspaceRoutes({ jobs, webhooks }: Parts): Routes {
  function summary(id: string) {
    const { name, type = 'WEBHOOK' } = webhooks.get(id);
    return { id, display_name: name, destination_type: type };
  }
  function destinationView(id: string) {
    const { url, username, password } = webhooks.get(id);
    const generic_webhook = { url_set: Boolean(url), username_set: Boolean(username), password_set: Boolean(password) };
    return { ...summary(id), config: { generic_webhook } };
  }

  return {
    'GET preview/scim/v2/Me': {
      answer: ({ principal: { name, lacks } }) => ({
        id: '1',
        userName: name,
        active: true,
        groups: [{ display: lacks?.includes('ADMIN') ? 'users' : 'admins' }],
      }),
    },
    'GET permissions/jobs/:id': {
      answer({ ids: [id = ''], principal: { name, lacks } }) {
        const level = lacks?.includes('MANAGE_RUN')
          ? 'CAN_VIEW'
          : lacks?.includes('MANAGE')
            ? 'CAN_MANAGE_RUN'
            : 'CAN_MANAGE';
        const direct = jobs.get(id).grants.map(({ permission_level, ...holder }) => ({
          ...holder,
          all_permissions: [{ permission_level, inherited: false }],
        }));
        const caller = { user_name: name, all_permissions: [{ permission_level: level, inherited: true }] };
        return { object_type: 'job', access_control_list: [...direct, caller] };
      },
    },
    'PUT permissions/jobs/:id': {
      needs: 'MANAGE',
      answer: ({ ids: [id = ''], body }) => jobs.setPermissions(id, body),
    },
    'GET notification-destinations': {
      answer({ query }) {
        const { page_size, page_token } = parse(pageSchema, query);
        const page = new Page(page_token, page_size);
        return { results: page.cut([...webhooks.destinations.keys()])?.map(summary), next_page_token: page.nextToken };
      },
    },
    'POST notification-destinations': {
      needs: 'ADMIN',
      answer({ body }) {
        const destination = readDestination(body);
        if (!destination.url) throw new ApiError('config.generic_webhook.url is required.');
        return destinationView(webhooks.add(destination));
      },
    },
    'GET notification-destinations/:id': { answer: ({ ids: [id = ''] }) => destinationView(id) },
    'PATCH notification-destinations/:id': {
      needs: 'ADMIN',
      answer({ ids: [id = ''], body }) {
        Object.assign(webhooks.get(id), readDestination(body));
        return destinationView(id);
      },
    },
    'DELETE notification-destinations/:id': {
      needs: 'ADMIN',
      answer: ({ ids: [id = ''] }) => void webhooks.destinations.delete(summary(id).id),
    },
  };
}
