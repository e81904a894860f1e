import { CLOCK, DAY, type Taint } from './holes.ts';
import { isSameLine, type Site } from './sites.ts';

interface Use {
  site: Site;
  /** False while it only follows the task's last result, as a check or a summary of the load does. */
  counts: boolean;
}

/** The first places where the task goes by today's date and by the time of day, if they can shape what it leaves. */
export class ClockUse {
  #date?: Use;
  #time?: Use;
  #lastResult?: Site;

  get date(): Site | undefined {
    return this.#date?.counts ? this.#date.site : undefined;
  }

  get time(): Site | undefined {
    return this.#time?.counts ? this.#time.site : undefined;
  }

  note(taint: Taint, site: Site): void {
    if (!(taint & (CLOCK | DAY))) return;
    // One statement's parts are noted in any order.
    const counts = !this.#lastResult || isSameLine(this.#lastResult, site);
    const kept = (first?: Use) => (!first || (counts && !first.counts) ? { site, counts } : first);
    this.#date = kept(this.#date);
    if (taint & CLOCK) this.#time = kept(this.#time);
  }

  /** The task writes, acts or hands on a value. */
  noteResult(site: Site): void {
    this.#lastResult = site;
    for (const use of [this.#date, this.#time]) if (use) use.counts = true;
  }
}
