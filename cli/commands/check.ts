import { relative, sep } from 'node:path';
import { readPolicyFile } from '../../shared/policy/file.ts';
import { checkJob } from '../../shared/setup/check/check.ts';
import { mapOverCode } from '../../shared/setup/check/over-jobs.ts';
import { countVerdicts, isAtLeast, type JobCheck } from '../../shared/setup/check/report.ts';
import { count } from '../../shared/text/phrases.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { loadBundle } from '../bundle/bundle.ts';
import { checkBundle, notesOn } from '../bundle/check.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { stackOf } from '../options.ts';
import { annotations, checkLines, inert } from '../output/check.ts';
import { styled } from '../output/terminal.ts';

interface Checked {
  bundle?: { name: string; target: string };
  /** Completes "3 jobs …". */
  subject: string;
  jobs: JobCheck[];
  notes: string[];
  /** There are jobs that could not be checked at all. */
  isPartial?: boolean;
}

async function checkFolder({ text, options, env }: CommandContext): Promise<Checked> {
  const policy = options.policy ? readPolicyFile(options.policy) : {};
  const wanted = options.target ?? (env.DATABRICKS_BUNDLE_TARGET || undefined);
  const bundle = loadBundle(text ?? (env.DATABRICKS_BUNDLE_ROOT || undefined), {
    target: wanted,
    vars: options.var ?? [],
    env,
  });
  const { name, target } = bundle;
  const workspace = options.workspace ?? '';
  return {
    bundle: { name, target },
    subject: `of the bundle ${name}, target ${target}`,
    jobs: await checkBundle(bundle, policy, workspace),
    notes: notesOn(bundle, policy, workspace),
    isPartial: bundle.python !== undefined,
  };
}

/** With a stack, its policy applies. The code is read with the user's own credentials all the same. */
async function checkDeployed(context: CommandContext): Promise<Checked> {
  const { options, env } = context;
  const { jobsOf, openSetup } = await import('../setup/open-setup.ts');
  const setup = await openSetup(context);
  const stack = stackOf(options, env);
  if (stack !== undefined) {
    const deployed = await (await import('../setup/deployed.ts')).openDeployed(context, stack, setup.databricks);
    Object.assign(setup, { name: deployed.session.workspace, policy: await deployed.readPolicy(setup.policy) });
  }
  const jobs = await mapOverCode(setup, await jobsOf(setup, options, () => []), async (source, job) => ({
    id: job.id,
    ...(await checkJob(source, job)),
  }));
  const notes = stack
    ? [`The policy is that of ${stack}. Code was read with your credentials, and not with the stack's.`]
    : [];
  return { subject: `on ${setup.databricks.host}`, jobs, notes: options.policy ? [] : notes };
}

export async function check(context: CommandContext): Promise<Result> {
  const { text, options, env } = context;
  const { failOn } = options;
  if (text !== undefined && options.job) throw new InvalidInput("Give a bundle's folder or --job, and not both.");
  if (!options.job && (options.stack ?? options.profile))
    throw new InvalidInput('--stack and -p are for use with --job. A folder is checked with no account.');
  const { bundle, subject, jobs, notes, isPartial } = await (options.job ? checkDeployed : checkFolder)(context);

  const failing = jobs.flatMap(({ tasks }) => tasks).filter(({ verdict }) => failOn && isAtLeast(verdict, failOn));
  const failure =
    failing.length > 0
      ? `${count(failing.length, 'task')} may need a person`
      : isPartial && 'not every job could be checked';
  const failed = Boolean(failOn && failure);
  const fromRepository = (file: string) => relative(env.GITHUB_WORKSPACE ?? '.', file).replaceAll(sep, '/');
  return {
    status: failed ? EXIT.held : EXIT.ok,
    lines: [
      ...(bundle && env.GITHUB_ACTIONS === 'true' ? annotations(jobs, failOn, fromRepository) : []),
      ...checkLines(jobs, subject, bundle !== undefined),
      ...notes.map((note) => [styled('yellow', 'note: '), inert(note, 1000)]),
      ...(failed ? [styled('red', `Failed, because of --fail-on ${failOn}: ${failure}.`)] : []),
    ],
    json: { bundle, failed, counts: countVerdicts(jobs), jobs, notes },
  };
}
