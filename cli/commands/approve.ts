import { runHeadingSchema } from '../../shared/model/runs/ids.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { approvalLines, section } from '../output/remembered.ts';
import { offer, warn } from '../output/terminal.ts';
import { answerMany } from '../session/answer-many.ts';
import { followRepair } from '../session/follow-repair.ts';
import { setCurrentRun } from '../session/follow.ts';
import { nextCommand, openRepair } from '../session/invocation.ts';
import { isForMany } from '../session/open-holds.ts';

export async function approve(context: CommandContext): Promise<Result> {
  if (isForMany(context)) return answerMany(context, 'approve');
  const invocation = await openRepair(context);
  const { session, run, choices, options } = invocation;
  const { hold, note, rollback, remember } = options;
  const started = await session.operations.approve(run, { hold, note, rollback, remember, choices });
  const { remembered = [] } = started;
  // Said at once, since following the run may take hours or be cut short.
  if (remembered.length > 0)
    context.say(
      ...section(
        'Remembered until the code changes, for runs with these parameters:',
        remembered.flatMap(approvalLines),
      ),
    );
  // A stack of an earlier release ignores the flag, and so does an approval that had already been given.
  if (remember && remembered.length === 0) warn('The run is approved, but this command remembered nothing.');
  if (options.wait) {
    const result = await followRepair(invocation, started);
    return { ...result, json: { ...result.json, remembered: started.remembered } };
  }

  setCurrentRun(invocation, started);
  const command = nextCommand(invocation, 'repair');
  const how = session.stack ? 'To follow it:' : 'With no stack, nothing acts on that until you run:';
  return {
    status: EXIT.ok,
    lines: offer(`Run ${started.runId} is approved. ${how}`, command),
    json: {
      outcome: 'approved',
      reasons: [],
      ...runHeadingSchema.parse(started),
      remembered: started.remembered,
      commands: { follow: command },
    },
  };
}
