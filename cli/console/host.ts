import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import open from 'open';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { offer, print, progress } from '../output/terminal.ts';
import type { Backend } from './backend.ts';
import { serveConsole } from './server.ts';

/** Serves the console until Ctrl-C, which is its ordinary end. */
export async function hostConsole(context: CommandContext, connect: () => Promise<Backend>): Promise<Result> {
  const { options, signal } = context;
  context.onStop = () => ({ status: EXIT.ok, lines: ['The console has stopped.'], json: {} });
  const server = await serveConsole(await connect(), options.port);
  signal.addEventListener('abort', () => server.close());
  const caution =
    'The console is at this address. Whoever has it can act as you, so keep it to yourself. Ctrl-C stops it.';
  print(process.stdout, offer(caution, server.url));
  if (options.open !== false && process.stdout.isTTY) {
    await openBrowser(server.url).catch((error: Error) => progress(`No browser could be opened: ${error.message}`));
  }
  return new Promise<never>(() => {});
}

/**
 * Any user can read a process's command line, so the browser is never given the URL and its token. It is given a file
 * that only this user can read, which sends it on.
 */
export async function openBrowser(url: string, launch: (file: string) => Promise<unknown> = open): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'tuckpoint-console-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'open.html');
  const html = `<!doctype html><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open the console</a>\n`;
  writeFileSync(file, html, { mode: 0o600 });
  await launch(file);
}
