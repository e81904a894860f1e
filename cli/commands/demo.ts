import { InvalidInput } from '../../shared/util/errors.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { CODE } from '../demo/code.ts';
import { Narrator } from '../demo/narrator.ts';
import { POLICY, STORIES, type Figure } from '../demo/stories.ts';
import { startWorld } from '../demo/world.ts';
import { print, styled, type Line } from '../output/terminal.ts';

const say = (...lines: Line[]) => print(process.stdout, lines);

function figureLine([name, recorded, told]: Figure): Line {
  const value = recorded?.toLocaleString('en-US') ?? 'none';
  const verdict = recorded === told ? styled('green', value) : styled('red', `${value}, but should be ${told}`);
  return [`  ${name.padEnd(34)}`, verdict];
}

/** Plays the stories, and returns the exit status: 0 only if the simulator's records bear each of them out. */
export async function demo(stories = STORIES): Promise<number> {
  say(
    styled('bold', 'tuckpoint demo'),
    'The Databricks workspace and the clock are simulated, and nothing leaves this machine.',
    'The state machine and handlers are those that deploy to AWS, run here on the embedded engine.',
    "The policy only opts the jobs in. What is safe to run again is read from each task's code.",
  );
  const world = await startWorld({ policy: POLICY });
  world.simulator.addCode(CODE);
  const figures: Figure[] = [];
  try {
    for (const [index, story] of stories.entries()) {
      say('', styled('bold', `${index + 1}. ${story.title}`), '');
      const closing = await story.play(world, new Narrator(world));
      say('', styled('dim', "From the simulator's records:"), ...closing.map(figureLine));
      figures.push(...closing);
    }
  } finally {
    await world.close();
  }
  const borneOut = figures.every(([, recorded, told]) => recorded === told);
  say(
    '',
    borneOut
      ? 'To try it on a run of your own, changing nothing: tuckpoint plan RUN'
      : styled('red', 'The records do not bear the story out.'),
  );
  return borneOut ? EXIT.ok : EXIT.unsuccessful;
}

export async function demoCommand(context: CommandContext): Promise<Result> {
  const { options } = context;
  if (options.console) return (await import('../demo/demo-console.ts')).demoConsole(context);
  if (options.port !== undefined || options.open === false)
    throw new InvalidInput('--port and --no-open are for use with --console.');
  return { status: await demo(), lines: [], json: {} };
}
