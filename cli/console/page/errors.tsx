import { viewName } from '../../../shared/api/wording.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import { Badge, Panel, Some } from './parts.tsx';

/** The errors of the latest of these views that has any. */
export function Errors({ views }: { views: RunView[] }) {
  const view = views.findLast(({ tasks }) => tasks.some(({ causes }) => causes?.length));
  const errors = view?.tasks.flatMap(({ key, causes = [] }) => causes.map((cause) => ({ task: key, ...cause })));
  if (!view || !errors) return null;
  const aside = (
    <span class="legend muted">{viewName(view)} · stack frames and quoted code are only in Databricks</span>
  );
  return (
    <Panel title={errors.length > 1 ? `${errors.length} errors` : 'Error'} aside={aside}>
      <div class="inset">
        <Some class="errors" items={errors} most={3}>
          {({ task, kind, rule, summary, detail }) => (
            <>
              <strong class="mono">{task}</strong>{' '}
              <Badge tone={kind === 'transient' ? 'info' : 'bad'}>
                {kind === 'unrecognised' ? kind : `${kind}: ${rule}`}
              </Badge>
              {detail ? <Message text={detail} /> : <pre>{summary}</pre>}
              {!detail && <small class="muted">Only this summary was kept.</small>}
            </>
          )}
        </Some>
      </div>
    </Panel>
  );
}

const Message = ({ text }: { text: string }) => (
  <Some class="message" items={text.split('\n')} most={8} noun="lines">
    {(line) => line}
  </Some>
);
