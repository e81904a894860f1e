import { useEffect, useRef, useState } from 'preact/hooks';
import type { Api } from '../page-api.ts';

export type ResponseOf<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

/** The console said no, so nothing was done. After any other error, that is not known. */
export class Refused extends Error {}

export async function call<Name extends keyof Api>(
  name: Name,
  body: Parameters<Api[Name]>[0],
  token = localStorage.getItem('token'),
): Promise<ResponseOf<Name>> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`/api/${name}`, { method: 'POST', headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error('The console does not answer. Is `tuckpoint console` still running?');
  });
  const answer: unknown = await response.json();
  if (!response.ok) throw new (response.status < 500 ? Refused : Error)((answer as Error).message);
  return answer as ResponseOf<Name>;
}

const CHANGES = 'changes';
const changes = new BroadcastChannel(CHANGES);

/** Has every part of every tab read again. A channel reaches all others of its name, in this tab too. */
export const refreshAll = (): void => changes.postMessage(null);

/**
 * Moves the token out of the address bar, to where this origin's other tabs find it. It dies with the command, so one
 * from an old address must not replace one that works.
 */
export async function takeToken(): Promise<void> {
  const token = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (token === undefined) return;
  if (await call('signIn', {}, token).catch(() => false)) localStorage.setItem('token', token);
  location.replace('#/');
  refreshAll();
}

interface Polled<T> {
  /** The latest that was read. It stays when a later read fails. */
  value?: T;
  error?: string;
  refresh: () => void;
}

/**
 * Reads now, and again after each pause, after any answer, and when the tab comes back into view. To read something
 * else, give the component a new key.
 */
export function usePolled<T>(read: (last?: T) => Promise<T>, pauseMs: (last?: T) => number): Polled<T> {
  const [state, setState] = useState<Omit<Polled<T>, 'refresh'>>({});
  const [round, setRound] = useState(0);
  const last = useRef<T | undefined>(undefined);
  const refresh = () => setRound((count) => count + 1);

  useEffect(() => {
    const heard = new BroadcastChannel(CHANGES);
    heard.addEventListener('message', refresh);
    document.addEventListener('visibilitychange', refresh);
    return () => {
      heard.close();
      document.removeEventListener('visibilitychange', refresh);
    };
  }, []);

  useEffect(() => {
    let timer: number | undefined;
    let stale = false;
    async function poll(): Promise<void> {
      if (document.hidden && last.current) return;
      const next = await read(last.current).then(
        (value) => ({ value }),
        (error: Error) => ({ value: last.current, error: error.message }),
      );
      if (stale) return;
      last.current = next.value;
      setState(next);
      timer = window.setTimeout(() => void poll(), pauseMs(last.current));
    }
    void poll();
    return () => {
      stale = true;
      clearTimeout(timer);
    };
  }, [round]);

  return { ...state, refresh };
}
