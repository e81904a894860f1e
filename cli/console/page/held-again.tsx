import type { WorkspaceStatus } from '../../../shared/api/operations/status.ts';
import type { RunRef } from '../../../shared/model/runs/ids.ts';
import { count } from '../../../shared/text/phrases.ts';
import { Some } from './parts.tsx';
import { linkTo } from './route.ts';

/** When a run was last approved in this tab, by its address. */
const approvedAt = new Map<string, number>();

export const noteApproved = (run: RunRef): void => void approvedAt.set(linkTo(run), performance.now());

interface Props {
  holds: WorkspaceStatus['holds'];
  /** When the holds were asked for. */
  askedAt: number;
  current: string;
}

/** Whoever approves a run moves on to the next, and would not see that its rollback or its repair has failed. */
export function HeldAgain({ holds, askedAt, current }: Props) {
  const again = holds.filter(
    (hold) => linkTo(hold) !== current && (approvedAt.get(linkTo(hold)) ?? Infinity) < askedAt,
  );
  if (again.length === 0) return null;
  return (
    <div class="notice bad">
      {count(again.length, 'run')} that you approved {again.length > 1 ? 'are' : 'is'} held again:
      <Some class="names" items={again} most={5}>
        {(hold) => <a href={linkTo(hold)}>{hold.jobName ?? `Run ${hold.runId}`}</a>}
      </Some>
    </div>
  );
}
