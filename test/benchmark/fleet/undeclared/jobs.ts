import { clamp } from '../../../../shared/util/clamp.ts';
import { graph, type JobSettings, type Workspace } from '../../../../simulator/index.ts';
import type { Dice } from '../../../simulation/layers/dice.ts';
import { deal, logNormal, shareOf } from '../draws.ts';
import { JOBS, type FleetJob, type FleetTask } from '../fleet.ts';
import { graphOf, SHAPE_NAMES, upTo } from '../graphs.ts';
import { drawCells, KINDS, REGIONS, sourceOf, type Cell, type Kind } from './code.ts';

export interface Task extends FleetTask {
  kind: Kind;
  callsLibrary: boolean;
  cells: Cell[];
  input: string;
  table: string;
}

export interface Job extends FleetJob<Task> {
  fromGit: boolean;
  dated: boolean;
  /** Its cluster takes nothing but spot instances. */
  onSpot: boolean;
}

export const LIBRARY_SHARE = 1 / 4;

export function drawJobs(dice: Dice): Job[] {
  const named = upTo(JOBS).map((index) => ({ name: `job${index}` }));
  const sized = deal(
    dice,
    named,
    () => [],
    (draw) => ({ single: draw < 0.55 }),
  );
  const bySize = ({ single }: { single: boolean }) => [single];
  const sourced = deal(dice, sized, bySize, (draw) => ({ fromGit: draw < 0.28 }));
  const given = deal(dice, sourced, bySize, (draw) => ({ dated: draw < 0.05 }));
  const placed = deal(dice, given, bySize, (draw) => ({ onSpot: draw < 1 / 3 }));
  const sizes = upTo(10 * JOBS)
    .map(() => clamp(Math.round(logNormal(dice, 6, 0.7)), 2, 40))
    .sort((a, b) => a - b);
  const sizeOf = (draw: number) => ({ tasksIfMany: sizes[Math.floor(draw * sizes.length)]! });
  return deal(dice, placed, bySize, sizeOf).map(({ single, tasksIfMany, ...job }) => {
    const size = single ? 1 : tasksIfMany;
    const tasks = graphOf(dice.pick(SHAPE_NAMES), size).map((node): Task => {
      const [kind, callsLibrary] = [shareOf(KINDS, dice.next()), dice.chance(LIBRARY_SHARE)];
      const [input, table] = [`/Volumes/prod/landing/${job.name}/${node.key}.csv`, `prod.${job.name}.${node.key}`];
      const cells = drawCells(dice, kind, callsLibrary, { input, table, dated: job.dated });
      return { ...node, kind, callsLibrary, cells, input, table, appendsTo: kind === 'appends' ? table : undefined };
    });
    return { ...job, tasks };
  });
}

export const DELIVERY = 'id,region,amount\n1,north,10\n';
const LONG_AGO_MS = 30 * 86_400_000;

export function install(workspace: Workspace, { name, tasks, fromGit, dated, onSpot }: Job): JobSettings {
  const pathOf = (key: string) => `${fromGit ? '' : '/Workspace/'}jobs/${name}/${key}`;
  const code = Object.fromEntries(
    tasks.map(({ key, cells }) => [pathOf(key) + (fromGit ? '.py' : ''), sourceOf(cells)]),
  );
  if (fromGit) workspace.code.pushCommit(name, code);
  else workspace.addCode(code);
  workspace.inputs.put(Object.fromEntries(tasks.map(({ input }) => [input, DELIVERY])), LONG_AGO_MS);
  for (const { kind, table } of tasks) if (kind === 'repeatable') workspace.addTable(table);
  workspace.addTable(REGIONS);

  const sketches = tasks.map(({ key, after }) => {
    const notebook_task = { notebook_path: pathOf(key), source: fromGit ? 'GIT' : 'WORKSPACE' };
    return [key, { after, notebook_task, job_cluster_key: 'main' }];
  });
  const settings = graph(Object.fromEntries(sketches), {
    name,
    // The benchmark starts the runs itself, at each job's own interval.
    schedule: { quartz_cron_expression: '0 0 * * * ?', timezone_id: 'UTC' },
    max_concurrent_runs: 1,
    queue: { enabled: true },
    ...(dated && { parameters: [{ name: 'day', default: '{{job.start_time.iso_date}}' }] }),
    ...(fromGit && {
      git_source: { git_url: 'https://git.example.com/etl', git_provider: 'gitHub', git_branch: name },
    }),
  });
  settings.job_clusters![0]!.new_cluster.aws_attributes = {
    availability: onSpot ? 'SPOT' : 'SPOT_WITH_FALLBACK',
    zone_id: 'auto',
  };
  return settings;
}
