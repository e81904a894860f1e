import { CLOCK, DAY, FRESH, type Taint } from '../../holes.ts';
import { tuple } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { PyObject, taintOf, type Value } from '../../python/values.ts';
import { taintOfBuiltin } from '../../sql/builtins.ts';
import { contentOf } from '../files.ts';
import { instance, takingAny, type Library, type Model } from '../library.ts';
import { asks, local, reply, under } from './models.ts';

/** The check functions that compare a column with the present. */
const BY_CLOCK = /^(is_)?(not_in_(near_)?future|older_than_n_days|data_fresh\w*)$/;

/** A rule names its function, and may hold SQL in any argument. Its YAML is taken word by word too. */
function taintOfText(text: string): Taint {
  let taint = 0;
  for (const [, word = '', call] of text.toLowerCase().matchAll(/(\w+)(\s*\(\s*\)?)?/g))
    if (BY_CLOCK.test(word)) taint |= CLOCK;
    else if (call || word.startsWith('current_')) taint |= taintOfBuiltin(word, call?.endsWith(')') ? 0 : 1) ?? 0;
  return taint;
}

function taintOfRules(rules: readonly Value[]): Taint {
  let taint = taintOf(...rules);
  const all = new Set(rules);
  for (const one of all)
    if (typeof one === 'string') taint |= taintOfText(one);
    else if (one instanceof External) taint |= taintOfText(one.path);
    else if (one instanceof PyObject) for (const part of one.parts()) all.add(part);
  return taint & (FRESH | DAY);
}

const rule = takingAny((call) => {
  const result = reply(call);
  result.taint |= taintOfRules([call.path, ...call.values]);
  return result;
});

/** Names a file of rules. */
const stored = takingAny((call) => {
  const file = call.arg(0, 'location', 'path', 'filepath', 'workspace_path');
  return rule(typeof file === 'string' ? call.with({ args: [contentOf(call.py, file)] }) : call);
});

/** The rows that it is given, some or all, with the columns that say what is wrong with them. */
const checked: Model = (call) => {
  call.py.recorder.filtersBy(taintOfRules([call.arg(1, 'checks') ?? null]));
  return call.arg(0, 'df') ?? reply(call);
};

export const DQX: Library = under('databricks.labs.dqx', {
  '{check_funcs,col_functions,row_checks,rule}.*': rule,
  'config.*': stored,
  'engine.{DQEngine,DQEngineCore}': instance('databricks.labs.dqx.engine.DQEngine'),
  ...under('engine.DQEngine{,()}', {
    '{apply_checks,apply_checks_by_metadata,get_valid,get_invalid}': checked,
    'apply_checks{,_by_metadata}_and_split': (call) => tuple(call.py, [checked(call), checked(call)]),
    validate_checks: asks,
    'load_*': (call) => (asks(call), stored(call)),
  }),
  'profiler.{profiler.DQProfiler,generator.DQGenerator,dlt_generator.DQDltGenerator}': local,
});
