import type { RunView } from '../../../shared/ledger/view.ts';
import { Panel, Some } from './parts.tsx';

/** `setting: before -> after`. With a second arrow, one is inside a value, and the text is shown whole. */
function sides(detail: string) {
  const [left = '', after, ...more] = detail.split(' -> ');
  const [, setting, before] = /^(\S+): (.*)$/s.exec(left) ?? /^(version|waits for) (.*)$/s.exec(left) ?? [];
  return before === undefined || after === undefined || more.length > 0 ? undefined : { setting, before, after };
}

function Change({ subject, detail }: RunView['changes'][number]) {
  const change = sides(detail);
  return (
    <>
      <p>
        {subject} {change && <strong class="mono">{change.setting}</strong>}
      </p>
      {change ? (
        <>
          <p>
            <small class="muted">The run used</small> <del>{change.before}</del>
          </p>
          <p>
            <small class="muted">A repair would use</small> <ins>{change.after}</ins>
          </p>
        </>
      ) : (
        <p class="rest">{detail}</p>
      )}
    </>
  );
}

export const Changes = ({ changes }: Pick<RunView, 'changes'>) =>
  changes.length === 0 ? null : (
    <Panel title="What has changed since the run">
      <div class="inset">
        <Some class="changes" items={changes} most={12}>
          {(change) => <Change {...change} />}
        </Some>
      </div>
    </Panel>
  );
