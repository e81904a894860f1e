import { createRequire, enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { CATALOGUE, type Entry, type Group } from './catalogue.ts';
import { homeDirectory } from './options.ts';
import { hideSqliteWarning } from './output/warnings.ts';

const OVERVIEW = `
Examples:
  tuckpoint demo
  tuckpoint check path/to/bundle
  tuckpoint plan 812345678901234 -p prod --policy tuckpoint.yaml
  tuckpoint repair 'https://acme.cloud.databricks.com/jobs/123/runs/812345678901234'
  tuckpoint approve 812345678901234 --stack Tuckpoint --rollback

Exit status:
  0  the run succeeded, or a plan was made
  1  it did not succeed, or Databricks could not be reached
  2  bad usage, policy, credentials or permissions, or no such run
  3  it is held for a person, or check --fail-on found a task that could be`;

/** Mail, chat and wikis turn two hyphens into a dash, which a terminal draws much like one hyphen. */
function dashAdvice(argv: string[]): string {
  const name = argv.map((word) => /^[\u2010-\u2015\u2212]+-?([a-z][a-z-]+)(?:=|$)/.exec(word)?.[1]).find(Boolean);
  return name ? `A flag was pasted with a typographic dash. Type it with two hyphens: --${name}\n` : '';
}

function declare(program: Command, { heading, reports }: Group, name: string, entry: Entry): void {
  const { description, argument, options, examples } = entry;
  const lines = examples.map((words) => `  tuckpoint ${name} ${words}`.trimEnd());
  const command: Command = program
    .command(name)
    .helpGroup(heading)
    .summary(description.split('\n')[0]!)
    .description(description)
    .addHelpText('after', ['\nExamples:', ...lines].join('\n'))
    .action(async () => {
      if (!reports) await import('./short-lived.ts');
      const { supervise } = await import('./session/supervise.ts');
      await supervise(await entry.load(), command.args, command.opts(), reports);
    });
  if (argument) command.argument(...argument);
  for (const option of options) command.addOption(option);
}

export async function main(argv: string[]): Promise<void> {
  hideSqliteWarning();
  const { version } = createRequire(import.meta.url)('#package') as { version: string };
  const program = new Command('tuckpoint')
    .description('Repairs failed Databricks job runs, only when a rerun is shown to be safe.')
    .version(version)
    .addHelpText('after', OVERVIEW)
    .commandsGroup('Help:')
    .helpCommand(true)
    .exitOverride()
    .configureOutput({ outputError: (message, write) => write(message + dashAdvice(argv)) })
    // Not the default place, which is a directory that other users can write to.
    .hook('preAction', () => void enableCompileCache(join(homeDirectory(process.env), 'cache')));

  for (const group of CATALOGUE) {
    for (const [name, entry] of Object.entries(group.commands)) declare(program, group, name, entry);
  }

  // A reader that has gone, as with `| head`, is no reason to abandon a repair.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const { reportError } = await import('./output/errors.ts');
    process.exitCode = reportError(error, argv.includes('--json'));
  }
}
