import { execFile, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ROOT } from '../../../scripts/build/output.ts';
import { MINUTE } from '../../../shared/util/clock.ts';
import { Workspace, type Behaviours } from '../../../simulator/index.ts';
import { PASSING_FAULT, pipeline, policyWith, type Trial } from './inputs.ts';

const MAIN = join(ROOT, 'dist/cli/main.js');

/** A person's machine, with the built command and a workspace on loopback whose tasks take no time. */
export class Workstation {
  readonly workspace = new Workspace({
    timing: { setupMs: 0, taskMs: 0, repairLagMs: 0, cancelMs: 0, warehouseStartMs: 0, statementMs: 0 },
    keepRequests: false,
  });
  readonly home = mkdtempSync(join(tmpdir(), 'tuckpoint-'));
  /** Added to each command's environment. */
  readonly env: NodeJS.ProcessEnv = {};
  #jobs = 0;

  static async use<T>(work: (workstation: Workstation) => Promise<T>): Promise<T> {
    const workstation = new Workstation();
    try {
      await workstation.workspace.listen();
      return await work(workstation);
    } finally {
      await workstation.workspace.close();
      rmSync(workstation.home, { recursive: true, force: true });
    }
  }

  file(name: string, contents: object | string): string {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof contents === 'string' ? contents : JSON.stringify(contents));
    return name;
  }

  /** The flags for a policy under which `load` is declared so. */
  policy(...given: Parameters<typeof policyWith>): string[] {
    return ['--policy', this.file('policy.json', policyWith(...given))];
  }

  /** A run of a new job, started a minute ago. By default `load` has failed, and would pass now. */
  run(tasks: number, load: Behaviours[string] = [PASSING_FAULT, {}]): string {
    const { workspace } = this;
    return workspace.ago(MINUTE, () =>
      workspace.start(workspace.addJob(pipeline(tasks, `job${++this.#jobs}`), { load })),
    );
  }

  /** Milliseconds from start to exit. Another exit status, or output without `says`, is an error and not a timing. */
  tuckpoint(args: string[], { status = 0, says = '' } = {}): Promise<number> {
    return this.node([MAIN, ...args], status, says);
  }

  /** For a command that goes on until it is stopped. */
  start(args: string[]) {
    return spawn(process.execPath, [MAIN, ...args], this.#surroundings());
  }

  node(args: string[], status = 0, says = ''): Promise<number> {
    const options = { ...this.#surroundings(), maxBuffer: 2 ** 28 };
    const began = performance.now();
    return new Promise((resolve, reject) => {
      execFile(process.execPath, args, options, (error, stdout, stderr) => {
        const exit = error ? error.code : 0;
        if (exit === status && stdout.includes(says)) resolve(performance.now() - began);
        else reject(new Error(`${args.join(' ')} exited with ${exit}:\n${(stdout + stderr).slice(0, 2000)}`));
      });
    });
  }

  #surroundings() {
    const { url, token, warehouse } = this.workspace;
    const env = {
      HOME: this.home,
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
      DATABRICKS_HOST: url,
      DATABRICKS_TOKEN: token,
      DATABRICKS_WAREHOUSE_ID: warehouse.id,
      ...this.env,
    };
    return { cwd: this.home, env, timeout: 5 * MINUTE };
  }
}

/** Each timing has a workstation of its own. They share a compile cache, which any earlier use would have filled. */
export const onWorkstation = (
  name: string,
  unit: string,
  sizes: Trial['sizes'],
  time: (workstation: Workstation, size: number) => Promise<number>,
  more: Partial<Trial> = {},
): Trial => ({
  name,
  unit,
  sizes,
  ...more,
  time: (size) =>
    Workstation.use((workstation) => {
      workstation.env.NODE_COMPILE_CACHE = join(ROOT, 'node_modules/.cache/benchmark');
      return time(workstation, size);
    }),
});
