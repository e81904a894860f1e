import * as z from 'zod';
import { parseJson } from '../shared/databricks/json.ts';
import { clickSchema } from '../shared/clicks/click.ts';
import { handleClick, type ClickServices } from '../shared/clicks/handle-click.ts';
import { validate } from '../shared/util/validation.ts';

const eventSchema = z.object({
  Records: z.array(z.object({ body: z.string().transform(parseJson).pipe(clickSchema) })),
});

/** Takes verified clicks from their queue. */
export const answerHandler =
  (services: ClickServices) =>
  async (event: unknown): Promise<void> => {
    for (const { body } of validate(eventSchema, event, "The queue's event").Records) await handleClick(services, body);
  };
