import { EXIT, type CommandContext, type Result } from '../command.ts';
import { answerMany } from '../session/answer-many.ts';
import { repairResult } from '../session/follow-repair.ts';
import { follow } from '../session/follow.ts';
import { openRepair } from '../session/invocation.ts';
import { isForMany } from '../session/open-holds.ts';

export async function reject(context: CommandContext): Promise<Result> {
  if (isForMany(context)) return answerMany(context, 'reject');
  const invocation = await openRepair(context);
  const { session, run, options } = invocation;
  const runStatus = await session.operations.reject(run, { hold: options.hold, note: options.note });
  return { ...repairResult(invocation, await follow(invocation, runStatus)), status: EXIT.ok };
}
