import { GIT_TOKENS_VARIABLE, parseGitTokens } from '../../shared/databricks/git/tokens.ts';
import { backtest as replayPeriod, type SoFar } from '../../shared/setup/backtest/backtest.ts';
import { NO_STORE } from '../../shared/setup/backtest/cache.ts';
import type { Backtest } from '../../shared/setup/backtest/report.ts';
import type { SetupContext } from '../../shared/setup/context.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { orFailure, ReadFailed } from '../../shared/util/errors.ts';
import { EXIT, stopped, type CommandContext, type Result } from '../command.ts';
import { homeDirectory } from '../options.ts';
import { figuresOf, periodOf, remarksOf, resultsSoFar, sectionsOf, type Section } from '../output/backtest-outline.ts';
import { backtestPage } from '../output/backtest-page.ts';
import { commandLine } from '../output/command-line.ts';
import { cellText, table } from '../output/table.ts';
import { styled, type Line } from '../output/terminal.ts';
import { openCacheFile } from '../setup/cache-file.ts';
import { reserveFile } from '../setup/files.ts';
import { openSetup, scopeOf } from '../setup/open-setup.ts';

const MAX_ROWS = 10;
const DRAFTS_CONFIRMED = 'Drafted declarations are taken as confirmed. Until they are, their tasks are held.';

function sectionLines({ title, none, note, columns, rows }: Section): Line[] {
  const shown = rows
    .slice(0, MAX_ROWS)
    .map((row) => row.map((entry) => (typeof entry === 'object' ? entry.text : entry)));
  const more =
    rows.length > MAX_ROWS ? [`  And ${cellText(rows.length - MAX_ROWS)} more, which --html and --json list.`] : [];
  const body =
    rows.length === 0
      ? [`  ${none}`]
      : [...table(columns, shown), ...more, ...(note ? [styled('dim', `  ${note}`)] : [])];
  return ['', styled('bold', title), ...body];
}

function reportLines(report: Backtest): Line[] {
  const figures = figuresOf(report);
  const width = Math.max(...figures.map(({ value }) => value.length));
  return [
    styled('bold', periodOf(report)),
    '',
    ...figures.map(({ value, label }) => [styled('bold', `  ${value.padStart(width)}`), `  ${label}`]),
    ...remarksOf(report).flatMap((remark) => ['', remark]),
    ...sectionsOf(report).flatMap(sectionLines),
    '',
    styled('bold', 'What the replay assumes'),
    ...report.assumptions.map((assumption) => `  - ${oneLine(assumption, 600)}`),
  ];
}

/** What one identity may see is never shown to another, so there is no cache unless Databricks says who is asking. */
async function openCache({ options, env, clock, say }: CommandContext, { databricks, warehouseId }: SetupContext) {
  if (options.cache === false) return undefined;
  const onFailure = (cause: string) => say([styled('yellow', 'warning: '), `What is read cannot be kept: ${cause}`]);
  const user = await orFailure(databricks.jobs.whoAmI());
  if (user instanceof ReadFailed) {
    onFailure(user.message);
    return undefined;
  }
  const gitHosts = [...parseGitTokens(env[GIT_TOKENS_VARIABLE]).keys()];
  const reader = [databricks.host, databricks.workspaceId, user, warehouseId, gitHosts];
  return openCacheFile({ home: homeDirectory(env), reader, now: clock.now(), fresh: options.fresh, onFailure });
}

export async function backtest(context: CommandContext): Promise<Result> {
  const { options } = context;
  const writePage = options.html === undefined ? undefined : reserveFile(options.html, true);
  const setup = await openSetup(context);
  // The point of replaying a draft is to see what confirming it would do.
  const drafts = (setup.policy.jobs ?? []).flatMap(({ tasks }) => Object.values(tasks ?? {}));
  const unconfirmed = drafts.filter(({ confirmed }) => confirmed === false);
  for (const declaration of unconfirmed) declaration.confirmed = true;
  const scope = await scopeOf(setup, options);
  const cache = await openCache(context, setup);
  let soFar: SoFar | undefined;
  context.onStop = (reason) => {
    const how = cache ? 'What has been read is kept. To go on from there:' : undefined;
    const result = stopped(reason, how, commandLine(...process.argv.slice(2).filter((word) => word !== '--fresh')));
    return { ...result, lines: [...(soFar ? [resultsSoFar(soFar)] : []), ...result.lines] };
  };
  const report = await replayPeriod(setup, scope, cache ?? NO_STORE, (latest) =>
    setup.progress(resultsSoFar((soFar = latest))),
  ).finally(() => cache?.close());
  if (unconfirmed.length > 0) report.assumptions = [...report.assumptions, DRAFTS_CONFIRMED];
  writePage?.(backtestPage(report));
  return {
    status: EXIT.ok,
    lines: [...reportLines(report), ...(writePage ? ['', `Wrote ${options.html}.`] : [])],
    json: report,
  };
}
