import { randomUUID } from 'node:crypto';
import { maskValue } from '../../shared/model/runs/parameters.ts';
import { maskFor } from '../../shared/text/known-secrets.ts';
import { headline } from '../../shared/text/phrases.ts';
import { Conflict, Unavailable } from '../../shared/util/errors.ts';
import { validate } from '../../shared/util/validation.ts';
import { launchRequestSchema } from '../../shared/workflow/launch/request.ts';
import { quoted } from '../../shared/text/shell.ts';
import { EXIT, stopped, type CommandContext, type Result } from '../command.ts';
import type { Options } from '../options.ts';
import { choiceFlags, commandLine, flag } from '../output/command-line.ts';
import { offer, progress, styled, warn, type Line } from '../output/terminal.ts';
import { awaitOutcome } from '../session/follow-watch.ts';
import { invocationOf, nextCommand, type Invocation } from '../session/invocation.ts';
import { readTarget, startsByItself } from '../session/launch-target.ts';
import { retryUnavailable } from '../session/retry.ts';

export async function run(context: CommandContext): Promise<Result> {
  const { text: file, options, signal } = context;
  const { job: [job] = [], wait, token = randomUUID() } = options;
  const { target, address } = readTarget(file, job);
  const parameters = Object.fromEntries(options.param ?? []);
  const request = { ...validate(launchRequestSchema.omit({ target: true }), { parameters, token }, 'options'), target };

  const mask = maskFor(parameters);
  const { secret = [], plain = [] } = Object.groupBy(Object.entries(parameters), ([name, value]) =>
    maskValue(name, value, mask) === value ? 'plain' : 'secret',
  );
  const what = [
    ...(file === undefined ? flag('--job', job) : [file]),
    ...choiceFlags({ set: Object.fromEntries(plain) }),
  ];
  const how = [...flag('--token', token), ...flag('--wait', wait), ...flag('--json', options.json)];
  const commandFor = (place: string[]) =>
    [commandLine('run', ...what, ...how, ...place), ...secret.map(([name]) => fromVariable(name))].join(' ');
  // A stop would otherwise print the command as it was typed.
  if (secret.length > 0) context.onStop = (reason) => stopped(reason, undefined, commandFor(placeFlags(options)));
  const session = await context.open(address);

  const again = commandFor(session.flags);
  const doubt = 'The run may have started. This finds it, or else starts it:';
  context.onStop = (reason) => stopped(reason, doubt, again);
  // Said first, as a process that is killed gets no last word.
  if (!options.token) progress(styled('dim', `To repeat this launch without starting a second run: ${again}`));

  const unattended = !session.stack;
  const { warnings, repairable, workspace, jobId, runId, runUrl } = await retryUnavailable(signal, () =>
    session.operations.launch(session.workspace, { ...request, unattended }),
  ).catch((error: unknown) => {
    throw error instanceof Unavailable ? new Unavailable(`${error.message}\n${doubt}\n  ${again}`) : error;
  });
  [...warnings, ...startsByItself(target)].forEach(warn);
  const invocation = invocationOf(context, session, runId);
  // The job's URL may have been all that said which workspace is meant.
  if (address?.host) invocation.named = { runId, text: runUrl, isUrl: true };
  const launched = `Launched run ${runId}${jobId === null ? '' : ` of job ${jobId}`}: ${runUrl}`;
  if (!wait) {
    const lines = [launched, ...whatNext(invocation, repairable)];
    return { status: EXIT.ok, lines, json: { workspace, jobId, runId, runUrl } };
  }

  progress(launched);
  const coordinates = unattended && repairable && (await startCoordinator(invocation));
  return awaitOutcome(context, invocation, { resume: again, coordinates });
}

const placeFlags = ({ stack, workspace, profile, policy, local }: Options) =>
  Object.entries({ stack, workspace, profile, policy, local }).flatMap(([name, value]) => flag(`--${name}`, value));

/** The command is printed, often into a CI log. A shell refuses this form until the variable has been set. */
function fromVariable(name: string): string {
  const variable = name.replace(/^\d|\W/g, '_').toUpperCase();
  return `--param ${quoted(`${name}=`)}"\${${variable}:?}"`;
}

function whatNext(invocation: Invocation, repairable: boolean): Line[] {
  const [words, verb] =
    repairable && !invocation.session.stack
      ? ['With no stack, nothing looks after it from here. To follow it, and repair it if it fails:', 'repair']
      : ['To wait for it:', 'watch'];
  return offer(words, nextCommand(invocation, verb));
}

/** Starts the embedded coordinator, unless a stack manages the job: both could then repair the same failure. */
async function startCoordinator({ session, run: launched, signal }: Invocation): Promise<boolean> {
  try {
    await retryUnavailable(signal, () => session.operations.repair(launched));
    return true;
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    warn(
      `${headline(error.message)} It is only watched from here. With --stack, the wait would know what the stack decides.`,
    );
    return false;
  }
}
