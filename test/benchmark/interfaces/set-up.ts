import type { Behaviours } from '../../../simulator/index.ts';
import { pipeline, rig, times, type Trial } from './inputs.ts';
import { filesOfBundle } from './project.ts';
import { onWorkstation, type Workstation } from './workstation.ts';

// The commands with which a team adopts tuckpoint.

function check(workstation: Workstation, jobs: number): Promise<number> {
  for (const [path, text] of Object.entries(filesOfBundle(jobs))) workstation.file(path, text);
  return workstation.tuckpoint(['check'], { says: ` in ${jobs} jobs of the bundle` });
}

const addJobs = ({ workspace }: Workstation, jobs: number) =>
  times(jobs, (index) => workspace.addJob(pipeline(10, `job${index}`)));

async function connect(workstation: Workstation, jobs: number): Promise<number> {
  addJobs(workstation, jobs);
  const stack = await (await rig('stack-outputs')).startDeployment(workstation.workspace);
  Object.assign(workstation.env, stack.env);
  const args = ['connect', '--stack', 'Prod', '--yes', ...workstation.policy()];
  return workstation.tuckpoint(args, { says: `was added to ${jobs} jobs` }).finally(stack.close);
}

/** As the drill's notebook does. */
const FAILS_ONCE: Behaviours = {
  '*': ({ parameters }) =>
    parameters.repair_count === parameters.fails_at ? { error: `RuntimeError: It was given: ${parameters.seen}` } : {},
};

function drill(workstation: Workstation, jobs: number): Promise<number> {
  addJobs(workstation, jobs);
  workstation.workspace.behave(FAILS_ONCE);
  return workstation.tuckpoint(['drill', '--yes'], { says: 'tuckpoint repaired run' });
}

const scan = (name: string) => (workstation: Workstation, jobs: number) => {
  times(jobs, () => workstation.run(10));
  return workstation.tuckpoint(name === 'init' ? [name] : [name, ...workstation.policy()]);
};

export const SET_UP: Trial[] = [
  onWorkstation('`check`', 'jobs of a bundle', [3, 300], check, { isLinear: true }),
  ...['failures', 'init', 'doctor'].map((name) =>
    onWorkstation(`\`${name}\``, 'failed jobs', [4, 40], scan(name), { waits: true }),
  ),
  onWorkstation('`connect`', 'jobs', [4, 40], connect, { waits: true }),
  onWorkstation('`drill`', 'other jobs', [4, 1000], drill, { waits: true }),
];
