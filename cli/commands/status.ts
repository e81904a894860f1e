import { EXIT, type CommandContext, type Result } from '../command.ts';
import { pauseLines } from '../output/pauses.ts';
import { workspaceLines } from '../output/status.ts';
import { styled } from '../output/terminal.ts';
import { openJob } from '../session/open-job.ts';
import { shownStatus } from '../session/status.ts';

export async function status(context: CommandContext): Promise<Result> {
  const { options } = context;
  const { session, jobId } = await openJob(context, { everywhere: true });
  const { stack, workspaces, operations } = session;
  const shown = await Promise.all(
    [...workspaces].map(async ([name, flags]) => shownStatus(await operations.status(name, jobId), jobId, flags)),
  );
  // Each workspace reports a pause of everything.
  const pauses = [
    ...new Map(shown.flatMap((one) => one.pauses).map((one) => [JSON.stringify(one.scope), one])).values(),
  ];
  const source = stack ? `stack ${stack}` : "this machine's ledger; add --stack NAME for a deployed stack's";
  return {
    status: EXIT.ok,
    lines: [
      ...shown.flatMap((one) => [...workspaceLines(one, options), '']),
      ...(pauses.length > 0 ? [styled('yellow', 'Paused:'), ...pauseLines(pauses, session), ''] : []),
      styled('dim', `Read from ${source}.`),
    ],
    json: { stack: stack ?? null, workspaces: shown },
  };
}
