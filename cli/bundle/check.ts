import { setImmediate } from 'node:timers/promises';
import { readTask } from '../../shared/effects/tasks/read-task.ts';
import { resolvePolicy } from '../../shared/policy/resolve.ts';
import type { Policy } from '../../shared/policy/schema.ts';
import { checkJob, type JobSource } from '../../shared/setup/check/check.ts';
import type { JobCheck } from '../../shared/setup/check/report.ts';
import { list } from '../../shared/text/phrases.ts';
import { throttledProgress } from '../output/progress.ts';
import type { Bundle } from './bundle.ts';
import { shownPath } from './checkout.ts';
import { CHECKOUT } from './layout.ts';
import type { Place } from './setting.ts';

const shownPlace = ({ file, line }: Place) => ({ file: shownPath(file), line });

function sourceOf({ jobs, workspace }: Bundle, policy: Policy, workspaceName: string): JobSource {
  const byId = new Map(jobs.map((one) => [one.job.id, one]));
  return {
    job: async (id) => byId.get(id)?.job,
    policyOf: (job) => resolvePolicy(policy, job, { workspace: workspaceName, named: true }),
    read: async (job, task, { harmlessModules }) =>
      readTask(
        { task, job, root: byId.get(job.id)!.root, startsAnew: job.tasks.length === 1, harmlessModules },
        workspace,
      ),
    placeOf(job, task) {
      const { place, taskPlaces } = byId.get(job.id)!;
      return shownPlace((task && taskPlaces.get(task.key)) ?? place);
    },
    locate(at) {
      const place = workspace.locate(at);
      return place && { ...shownPlace(place), ...(at.cell && { cell: at.cell }) };
    },
  };
}

export async function checkBundle(bundle: Bundle, policy: Policy, workspaceName: string): Promise<JobCheck[]> {
  const source = sourceOf(bundle, policy, workspaceName);
  const checks: JobCheck[] = [];
  const progress = throttledProgress();
  for (const { key, job } of bundle.jobs) {
    checks.push({ key, ...(await checkJob(source, job)) });
    progress(`Reading code: ${checks.length} of ${bundle.jobs.length} jobs`);
    // Reading never waits, so without this Ctrl-C would go unheard.
    await setImmediate();
  }
  return checks;
}

/** What the folder alone could not show, and that may change an answer. */
export function notesOn(
  { python, unset, targetsWithJobs, unmatched, jobs }: Bundle,
  policy: Policy,
  workspaceName: string,
): string[] {
  const matches = (policy.jobs ?? []).map(({ match }) => match);
  const notes = [
    python &&
      `Jobs that Python defines or changes (${shownPath(python.file)}:${python.line}) are not checked, since that would run the code. Check them once deployed, with --job.`,
    unmatched.length > 0 && `No file matches ${list(unmatched)} under \`include\`, so jobs may be missing here.`,
    unset.length > 0 &&
      `No value is known for ${list(unset)}. If a table's name or a path depends on one, give it with --var NAME=VALUE.`,
    targetsWithJobs.length > 0 && `Other jobs are defined only for ${list(targetsWithJobs)}. Check them with --target.`,
    jobs.some(({ root }) => root === CHECKOUT) &&
      'Jobs that run from Git were read from this checkout, whichever branch they name.',
    matches.some(({ id }) => id) &&
      'Policy entries that match by id do not apply, since a job has no id until it is deployed.',
    !workspaceName &&
      matches.some(({ workspace }) => workspace) &&
      'Policy entries that match a workspace apply only with --workspace.',
  ];
  return notes.filter((note) => typeof note === 'string');
}
