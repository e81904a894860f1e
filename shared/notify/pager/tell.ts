import type { Notice } from '../../model/notice.ts';
import { opensAlert } from '../alerts/alert.ts';
import { refreshAlert, type AlertServices } from '../alerts/refresh.ts';
import { messageIdOf } from '../compose.ts';
import { nameOf, type Destination } from '../destination.ts';
import { once } from '../receipts.ts';
import { isPaged, pageOnce } from './trigger.ts';

/** Nothing is folded into a later summary here: a page cannot wait, and each hold has to be counted until it ends. */
export async function tellPager(services: AlertServices, to: Destination, notice: Notice): Promise<void> {
  if (!isPaged(notice)) return;
  if (notice.type === 'outage' || (notice.type === 'outcome' && opensAlert(notice)))
    await refreshAlert(services, to, notice);
  else await once(services, messageIdOf(notice), nameOf(to), () => pageOnce(services, to, notice));
}
