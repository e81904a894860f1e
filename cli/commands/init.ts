import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { surveyCode } from '../../shared/setup/check/survey.ts';
import { draftPolicy } from '../../shared/setup/draft.ts';
import { surveyWrites } from '../../shared/setup/survey.ts';
import { count } from '../../shared/text/phrases.ts';
import { DAY } from '../../shared/util/clock.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { offer, styled } from '../output/terminal.ts';
import { reserveFile } from '../setup/files.ts';
import { commandLike, jobsOf, openSetup } from '../setup/open-setup.ts';

/** The schema that came with this command. Where it is installed under the file's folder, the path suits a whole team. */
function schemaAddress(folder: string): string {
  const schema = join(dirname(createRequire(import.meta.url).resolve('#package')), 'policy.schema.json');
  const path = relative(folder, schema);
  return path.startsWith('..') || isAbsolute(path) || /\s/.test(path)
    ? pathToFileURL(schema).href
    : `./${path.replaceAll(sep, '/')}`;
}

export async function init(context: CommandContext): Promise<Result> {
  const { options, say } = context;
  const file = options.output!;
  const write = file === '-' ? undefined : reserveFile(file, options.force === true);
  const setup = await openSetup(context);
  // Databricks restarts a continuous job itself.
  const jobs = await jobsOf(setup, options, (listed) => listed.filter(({ continuous }) => !continuous));
  const since = setup.clock.now() - options.days! * DAY;
  const [survey, code] = await Promise.all([surveyWrites(setup, jobs, since), surveyCode(setup, jobs)]);
  const { text, ...counts } = draftPolicy(survey, schemaAddress(dirname(file)), code);

  const unread = survey.unreadable.size + survey.unanswered.size;
  const partial = survey.jobs.filter(({ gap }) => gap).length;
  const warnings = [
    survey.lineageFailure && `No tables were drafted, because lineage could not be read: ${survey.lineageFailure}`,
    unread > 0 && `The history of ${count(unread, 'table')} could not be read.`,
    partial > 0 && `Not every run of ${count(partial, 'job')} was read. The draft says which.`,
  ].filter((warning) => typeof warning === 'string');
  for (const warning of warnings) say([styled('yellow', 'warning: '), warning]);
  if (!write) return { status: EXIT.ok, lines: [text.trimEnd()], json: { ...counts, warnings, text } };

  write(text);
  const lines = [
    `Wrote ${file}: ${count(counts.jobs, 'job')}, in observe mode.`,
    `  ${count(counts.settled, 'task')} whose code shows what a rerun would do, and that need no declaration.`,
    `  ${count(counts.drafted, 'task')} with drafted \`writes\`. Each is held until you check it against the code, and delete its \`confirmed: false\`.`,
    `  ${count(counts.undeclared, 'task')} with no declaration, which a failure would hold.`,
    ...offer('To see what it would have done:', commandLike({ ...options, policy: file }, 'backtest')),
  ];
  return { status: EXIT.ok, lines, json: { file, ...counts, warnings } };
}
