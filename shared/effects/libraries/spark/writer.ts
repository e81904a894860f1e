import { writeThroughConnector } from '../../connectors.ts';
import { Slot } from '../../flow.ts';
import { FILE_FORMATS } from '../../formats.ts';
import { FOUND, FRESH, hole, isKnown, taintIn, UNSTABLE } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import type { Value } from '../../python/values.ts';
import type { Write } from '../../recorder.ts';
import { plainRows, taintOfRows, type Rows } from '../../rows.ts';
import { readExpression } from '../../sql/run.ts';
import { takeUpFiles } from '../../sql/storage.ts';
import type { Target } from '../../targets.ts';
import { path } from '../../uris.ts';
import { Column, columnOf, opaque } from './column.ts';
import { flatten } from './handle.ts';
import { Builder, confOf, mayDiffer } from './options.ts';
import { tableNamed } from './tables.ts';

/** What batch and stream writers share: the rows, and where they go. */
export class Writer extends Builder {
  readonly rows: Rows;
  /** A batch's save mode, or a stream's output mode. None until it is chosen. */
  readonly mode: Slot<Value>;
  /** One Column that uses all that it is partitioned by, or None. */
  readonly partitions: Slot<Value>;

  constructor(py: Interpreter, type: string, rows: Rows) {
    super(py, type);
    this.rows = rows;
    this.taint = taintOfRows(rows);
    this.mode = new Slot<Value>(py.flow, null, join);
    this.partitions = new Slot<Value>(py.flow, null, join);
  }

  partitionBy(py: Interpreter, columns: readonly Value[]): this {
    this.partitions.set(opaque(flatten(py, columns).map((value) => columnOf(py, value))));
    return this;
  }

  /** Takes what the call that starts the write says of it, by position or by name. */
  configure(call: Call, parameters: readonly string[]): void {
    if (call.moreArgs !== undefined) this.set(call.py, hole(), call.moreArgs);
    this.setKeywords(call, ...parameters);
    for (const [position, name] of parameters.entries()) {
      const given = call.args[position] ?? call.keywords.get(name) ?? null;
      if (given === null) continue;
      if (name === 'format') this.format.set(given);
      else if (name === 'mode' || name === 'outputMode') this.mode.set(given);
      else if (name === 'partitionBy') this.partitionBy(call.py, [given]);
      else this.set(call.py, name, given);
    }
    const isOpen = call.moreArgs !== undefined || call.moreKeywords !== undefined;
    if (isOpen && !call.keywords.has('mode')) this.mode.set(join(this.mode.value, hole()));
  }

  /** Follows `write` for each place that it may write: this table if one is named, and any path. */
  eachTarget(py: Interpreter, table: string | undefined, write: (target: Target) => void): void {
    const { recorder } = py;
    this.eachFormat(py, (format) => {
      const location = table === undefined ? this.option('path') : this.named('path');
      const isDelta = format === 'delta';
      if (table === undefined && (format === 'noop' || format === 'console')) return null;
      if (!isKnown(format)) recorder.unknown('writes in a format that cannot be worked out');
      else if (!FILE_FORMATS.has(format) && !(table !== undefined && /^(hive|iceberg)$/.test(format)))
        writeThroughConnector(recorder);
      else {
        const named = table === undefined ? undefined : tableNamed(py, table, isDelta);
        if (named) write(named);
        if (named && (location || !isDelta))
          py.session.storage.set(named.name, { delta: isDelta, location: location?.text });
        // Dropping an external table leaves its files, so they are judged too.
        const files = path(location?.text ?? hole(), isDelta);
        if (!named || location) write(files);
        if (named && location) takeUpFiles(py, named, files);
      }
      return null;
    });
  }

  /** What it does in a save mode. */
  writeIn(py: Interpreter, mode: string, target: Target): Write {
    const write = { rows: this.rows, ...this.#change(py, mode, target) };
    return target.delta ? this.#inTransaction(py, write) : { ...write, makesParts: true };
  }

  /** Replaces the rows that meet a condition. */
  replaceWhere(py: Interpreter, condition: string): Write {
    const { conjuncts, doubt, taint } = readExpression(py, condition, plainRows());
    py.recorder.filtersBy(taint);
    const isUnchecked = mayDiffer(confOf(py, 'spark.databricks.delta.replaceWhere.constraintCheck.enabled'), 'true');
    const why = doubt ?? (isUnchecked ? 'may write rows outside the window that it replaces' : undefined);
    return { operation: 'overwrite', rows: this.rows, where: conjuncts, doubt: why };
  }

  /** Replaces the partitions, or the keys, that it has rows for. Without `by`, they may be any of its columns. */
  replacePartitions(py: Interpreter, by?: Column): Write {
    const taint = by ? by.taintOver(py, this.rows) : this.taint;
    const varies = taint & UNSTABLE || py.recorder.picksAfresh;
    const doubt = varies ? 'overwrites partitions that may be others in a rerun' : undefined;
    return { operation: 'overwrite', rows: this.rows, where: [hole()], doubt };
  }

  #change(py: Interpreter, mode: string, target: Target): Write {
    if (mode === 'append') return { operation: 'append' };
    if (mode === 'overwrite') return this.#overwrite(py, target);
    if (mode === 'ignore')
      return { operation: 'create', doubt: target.delta ? undefined : 'keeps whatever files an attempt has left' };
    if (/^(error|errorifexists|default)$/.test(mode))
      return { operation: 'create', doubt: 'writes in a mode that fails if an attempt has written already' };
    return { operation: 'overwrite', doubt: 'writes in a mode that cannot be worked out' };
  }

  #overwrite(py: Interpreter, target: Target): Write {
    const [window, keys, on] = ['replaceWhere', 'replaceUsing', 'replaceOn'].map((name) => this.option(name));
    if (on || window?.sure === false || keys?.sure === false)
      return { operation: 'overwrite', doubt: 'overwrites rows that cannot be worked out' };
    if (window) return this.replaceWhere(py, window.text);
    if (keys) return this.replacePartitions(py, opaque(keys.text.split(',').map((name) => columnOf(py, name))));
    const own = this.option('partitionOverwriteMode');
    const modes = [own?.text, own?.sure ? undefined : confOf(py, 'spark.sql.sources.partitionOverwriteMode')];
    const { value: partitions } = this.partitions;
    const dynamic = () => this.replacePartitions(py, partitions instanceof Column ? partitions : undefined);
    if (modes.some((mode) => mayDiffer(mode, 'static'))) return dynamic();
    // The compute may have it on. Delta refuses it beside a new schema, and plain files have only the partitions named here.
    const isSettled =
      py.code.sparkConf ?? modes.find(Boolean) ?? /^true$/i.exec(this.named('overwriteSchema')?.text ?? '');
    if (isSettled || (partitions === null && !target.delta && target.kind === 'path'))
      return { operation: 'overwrite' };
    return { operation: 'overwrite', mayKeepRows: true, doubt: partitions === null ? undefined : dynamic().doubt };
  }

  /** Delta skips a write whose application has already committed this version. */
  #inTransaction(py: Interpreter, write: Write): Write {
    const [id, version] = ['txnAppId', 'txnVersion'].map((name) => {
      const text = py.session.conf.get(`spark.databricks.delta.write.${name}`);
      // A setting that only some paths make looks like one whose value is unknown.
      return this.option(name) ?? (text === undefined ? undefined : { text, sure: isKnown(text) });
    });
    if (!id || !version) return write;
    const taint = taintIn(id.text + version.text);
    py.recorder.dependsOn(taint);
    const resets = mayDiffer(confOf(py, 'spark.databricks.delta.write.txnVersion.autoReset.enabled'), 'false');
    const isStable = id.sure && version.sure && !resets && !(taint & (FRESH | FOUND));
    const doubt = isStable ? write.doubt : 'writes with options that may not make a rerun skip the write';
    return { ...write, progress: 'txnAppId', doubt };
  }
}
