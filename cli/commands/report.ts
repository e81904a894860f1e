import { outcomesSince } from '../../shared/api/operations/history.ts';
import { startOfDays } from '../../shared/report/failures.ts';
import { readReport } from '../../shared/report/report.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { throttledProgress } from '../output/progress.ts';
import { reportLines } from '../output/report-lines.ts';
import { reportPage } from '../output/report-page.ts';
import { reserveFile } from '../setup/files.ts';

export async function report({ options, open }: CommandContext): Promise<Result> {
  const writePage = options.html === undefined ? undefined : reserveFile(options.html, true);
  const session = await open({ everywhere: true });
  const workspaces = [...session.workspaces.keys()];
  const showProgress = throttledProgress();
  async function* rowsSince(from: number) {
    let read = 0;
    for await (const row of outcomesSince(session.operations, workspaces, from)) {
      if (++read % 1000 === 0) showProgress(`Read ${count(read, 'outcome')}`);
      yield row;
    }
  }
  const now = Date.now();
  const found = await readReport(rowsSince, { from: startOfDays(options.days!, now), to: now + 1 });
  const source = `${workspaces.length === 1 ? 'Workspace' : 'Workspaces'} ${list(workspaces)}`;
  writePage?.(reportPage(found, source));
  return {
    status: EXIT.ok,
    lines: [...reportLines(found, source), ...(writePage ? ['', `Wrote ${options.html}.`] : [])],
    json: { workspaces, ...found },
  };
}
