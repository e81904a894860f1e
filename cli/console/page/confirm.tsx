import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Refused, refreshAll } from './client.ts';
import { Problem } from './parts.tsx';

const LATE = 'late-problem';

interface Props {
  /** The words on the button, and what they are done to. */
  action: string;
  subject: string;
  reference?: string;
  dangerous?: boolean;
  disabled?: boolean;
  send: (note?: string) => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before anything is changed. A request that has left cannot be called back, so the dialog stays until it is answered. */
export function Confirm({ action, subject, reference, dangerous, disabled, send, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [note, setNote] = useState('');
  const [sending, setSending] = useState(false);
  const [error, setError] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function confirm(): Promise<void> {
    const stay = (event: Event) => event.preventDefault();
    addEventListener('beforeunload', stay);
    setSending(true);
    setError(undefined);
    try {
      await send(note.trim() || undefined);
      dialog.current?.close();
      // The button that had the focus is about to go.
      document.querySelector('main')?.focus({ preventScroll: true });
    } catch (failure) {
      const doubt =
        failure instanceof Refused ? '' : '\nIt may have been recorded all the same. Look before you try again.';
      const message = (failure as Error).message + doubt;
      if (dialog.current?.open) setError(message);
      else dispatchEvent(new CustomEvent(LATE, { detail: `${action}: ${subject}. ${message}` }));
    }
    removeEventListener('beforeunload', stay);
    setSending(false);
    refreshAll();
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      closedby={sending ? 'none' : 'closerequest'}
      onCancel={(event) => sending && event.preventDefault()}
      onClose={onClose}
    >
      <h2 id="question" tabIndex={-1} autofocus>
        {action}: {subject}?
      </h2>
      <fieldset disabled={sending}>
        {children}
        <label class="field">
          Why, for the record
          <textarea rows={2} maxLength={2000} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
        </label>
      </fieldset>
      <footer>
        <Problem>{error}</Problem>
        <span class="muted" role="status">
          {sending ? 'Sent. It can no longer be cancelled.' : reference}
        </span>
        <button disabled={sending} onClick={() => dialog.current?.close()}>
          {error ? 'Close' : 'Cancel'}
        </button>
        <button class={dangerous ? 'danger' : 'primary'} disabled={sending || disabled} onClick={() => void confirm()}>
          {action}
        </button>
      </footer>
    </dialog>
  );
}

/** The errors that came after their dialog had gone, as when the person went Back. Each stays until it is dismissed. */
export function LateProblems() {
  const [problems, setProblems] = useState<string[]>([]);
  useEffect(() => {
    const add = (event: Event) => setProblems((all) => [...all, (event as CustomEvent<string>).detail]);
    addEventListener(LATE, add);
    return () => removeEventListener(LATE, add);
  }, []);
  return (
    <div class="late">
      {problems.map((text, index) => (
        <p key={text} class="notice bad" role="alert">
          {text} <button onClick={() => setProblems(problems.toSpliced(index, 1))}>Dismiss</button>
        </p>
      ))}
    </div>
  );
}
