// What a notebook does to a table. Each step gives Python, and has both safe and unsafe forms without knowing which.
import { block } from './draft.ts';
import { dayOf, frame, query, sql, window } from './rows.ts';
import { COLUMNS } from './start.ts';
import { spell, tableName } from './values.ts';

const modeOf = (draft, mode) => spell(draft, mode, mode === 'append' ? 'overwrite' : 'append');
const delta = (name) => `DeltaTable.forName(spark, ${name})`;

function write(draft, { table, known }, mode, where?) {
  const name = tableName(draft, table);
  const rows = () => frame(draft, { known, where });
  const select = () => query(draft, { known, where });
  const writer = draft.name('writer');
  const appends = mode === 'append';
  return draft.oneOf(
    () => `${rows()}.write.mode(${modeOf(draft, mode)}).saveAsTable(${name})`,
    () => `${rows()}.write.format("delta").saveAsTable(${name}, mode=${modeOf(draft, mode)})`,
    () => `${rows()}.write.insertInto(${name}, overwrite=${modeOf(draft, mode)} == "overwrite")`,
    () =>
      `${writer} = ${rows()}.write.mode("overwrite")\n${writer}.mode(${modeOf(draft, mode)})\n${writer}.saveAsTable(${name})`,
    () => `${rows()}.writeTo(${name}).${appends ? 'append' : 'createOrReplace'}()`,
    () => sql(`INSERT ${appends ? 'INTO' : 'OVERWRITE'} {${name}} ${select()}`),
    () => sql(`${appends ? `INSERT INTO {${name}}` : `CREATE OR REPLACE TABLE {${name}} AS`} ${select()}`),
  );
}

const append = (draft, step) => write(draft, step, 'append');
const overwrite = (draft, step) => write(draft, step, 'overwrite');

function replaceWindow(draft, { table, known }) {
  const [name, day] = [tableName(draft, table), dayOf(draft)];
  const where = window(draft, day);
  const rows = () => frame(draft, { known, where });
  const writer = () => `${rows()}.write.mode(${modeOf(draft, draft.oneOf('overwrite', 'overwrite', 'append'))})`;
  return draft.oneOf(
    () => `${writer()}.option("replaceWhere", f"""${where}""").saveAsTable(${name})`,
    () => `${writer()}.options(partitionOverwriteMode="dynamic").saveAsTable(${name})`,
    () => `${rows()}.writeTo(${name}).overwritePartitions()`,
    () => sql(`INSERT INTO {${name}} REPLACE WHERE ${where} ${query(draft, { known, where })}`),
    () =>
      sql(`INSERT OVERWRITE {${name}} PARTITION (day = '{${day}}') ${query(draft, { known, where, without: 'day' })}`),
    () => `spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")\n${writer()}.insertInto(${name})`,
  );
}

const remove = (draft, table, where) =>
  draft.oneOf(
    () => sql(`DELETE FROM {${tableName(draft, table)}} WHERE ${where}`),
    () => `${delta(tableName(draft, table))}.delete(f"""${where}""")`,
  );

function deleteThenLoad(draft, step) {
  const day = dayOf(draft);
  const where = window(draft, day);
  const removal = remove(draft, step.table, where);
  const load = write(draft, step, 'append', draft.chance(0.65) ? where : window(draft, day));
  return draft
    .oneOf(
      [removal, load],
      [removal, load],
      [removal, load],
      [load, removal],
      [block(`if spark.table("shop.orders").count() > ${draft.oneOf(0, 100)}`, removal), load],
      [block('try', draft.oneOf('pass', 'int("n/a")'), removal), block('except Exception', 'pass'), load],
    )
    .join('\n');
}

function emptyThenLoad(draft, step) {
  const name = tableName(draft, step.table);
  const empty = draft.oneOf(
    sql(`TRUNCATE TABLE {${name}}`),
    `${delta(name)}.delete()`,
    `${sql(`DROP TABLE IF EXISTS {${name}}`)}\n${sql(`CREATE TABLE IF NOT EXISTS {${name}} (${COLUMNS})`)}`,
    sql(`CREATE TABLE IF NOT EXISTS {${name}} (${COLUMNS})`),
  );
  return `${empty}\n${append(draft, step)}`;
}

const prune = (draft, { table, known }) =>
  remove(
    draft,
    table,
    draft.oneOf(
      () => window(draft, dayOf(draft)),
      `id IN (SELECT id FROM ${draft.oneOf('shop.orders', draft.pick(known))} WHERE tag = 'new')`,
      `id = (SELECT max(id) FROM ${draft.oneOf('shop.orders', table)})`,
    ),
  );

const assignments = (values) =>
  Object.entries(values)
    .map((pair) => pair.join(' = '))
    .join(', ');

function update(draft, { table }) {
  const name = tableName(draft, table);
  const values = draft.oneOf(
    { tag: "'done'" },
    { tag: "'new'", loaded_at: 'now()' },
    { qty: '0' },
    { qty: 'qty + 1' },
    { qty: 'id * 2' },
    { qty: 'id', id: 'qty' },
    { tag: "concat(tag, '!')" },
    { tag: "CASE WHEN qty > 8 THEN 'big' ELSE 'small' END", qty: '1' },
  );
  const where = draft.oneOf("tag = 'new'", "tag = 'old'", 'qty > 6', () => window(draft, dayOf(draft)));
  return draft.oneOf(
    sql(`UPDATE {${name}} SET ${assignments(values)} WHERE ${where}`),
    `${delta(name)}.update(f"""${where}""", ${JSON.stringify(values)})`,
  );
}

const COPIED = { id: 's.id', day: 's.day', qty: 's.qty', tag: 's.tag', loaded_at: 's.loaded_at' };

/** Each is when it applies, a condition, what it does, and with which values. */
function mergeClauses(draft) {
  const condition = (...choices) => (draft.chance(0.3) ? draft.pick(choices) : undefined);
  const set = () =>
    draft.oneOf(
      undefined,
      undefined,
      { qty: 's.qty' },
      { qty: 's.qty', loaded_at: 'now()' },
      { qty: 't.qty + s.qty' },
      { qty: 'greatest(t.qty, s.qty)' },
      { qty: 's.qty', tag: "'changed'" },
      { day: 's.day', tag: 's.tag' },
    );
  const inserted = () =>
    draft.oneOf(undefined, undefined, COPIED, () => ({
      ...COPIED,
      ...draft.oneOf({ tag: "'first'" }, { id: 's.id + 100' }, { qty: '0' }),
    }));
  const whenVoid = () => draft.oneOf("s.tag = 'void'", "s.tag = 'void'", 't.qty = s.qty');
  const clauses = [
    draft.chance(0.2) && ['Matched', whenVoid(), 'Delete'],
    draft.chance(0.75) && ['Matched', condition('s.qty > t.qty', 't.tag <> s.tag', "s.tag = 'new'"), 'Update', set()],
    draft.chance(0.8) && ['NotMatched', condition("s.tag <> 'void'", 's.qty > 50'), 'Insert', inserted()],
    draft.chance(0.2) &&
      draft.oneOf(
        ['NotMatchedBySource', condition("t.tag = 'old'"), 'Delete'],
        ['NotMatchedBySource', undefined, 'Update', draft.oneOf({ tag: "'gone'" }, { qty: 't.qty - 1' })],
      ),
  ].filter(Boolean);
  return clauses.length > 0 ? clauses : mergeClauses(draft);
}

function clauseInSql([when, condition, action, values]) {
  const what = {
    Delete: () => 'DELETE',
    Update: () => `UPDATE SET ${values ? assignments(values) : '*'}`,
    Insert: () =>
      `INSERT ${values ? `(${Object.keys(values).join(', ')}) VALUES (${Object.values(values).join(', ')})` : '*'}`,
  }[action]();
  return `WHEN${when.replace(/[A-Z]/g, ' $&').toUpperCase()}${condition ? ` AND ${condition}` : ''} THEN ${what}`;
}

function clauseInPython([when, condition, action, values]) {
  const given = [
    condition && `condition="${condition}"`,
    values && `${action === 'Insert' ? 'values' : 'set'}=${JSON.stringify(values)}`,
  ];
  return `.when${when}${action}${values || action === 'Delete' ? '' : 'All'}(${given.filter(Boolean).join(', ')})`;
}

/** `rows` is a Python expression for its source, where the step does not choose its own. */
export function merge(draft, { table, known }, rows?) {
  const name = tableName(draft, table);
  const more = ['t.day = s.day', 't.tag = s.tag', 't.qty = s.qty', "t.tag = 'new'", "s.tag = 'new'"];
  const on = `t.id = s.id${draft.chance(0.4) ? ` AND ${draft.pick(more)}` : ''}`;
  const clauses = mergeClauses(draft);
  if (!rows && draft.chance(0.5))
    return sql(
      `MERGE INTO {${name}} t USING (${query(draft, { known })}) s ON ${on} ${clauses.map(clauseInSql).join(' ')}`,
    );
  const source = rows ?? frame(draft, { known });
  return `${delta(name)}.alias("t").merge(${source}.alias("s"), "${on}")${clauses.map(clauseInPython).join('')}.execute()`;
}

/** The rows that tie differ only in `id`, so it is the one thing that the pick decides. */
function mergeDeduplicated(draft, { table }) {
  const key = draft.oneOf('id', 'day');
  const rows = `SELECT id + 30 AS id, day, 1L AS qty, 'new' AS tag, now() AS loaded_at FROM shop.orders`;
  const numbered = `SELECT *, row_number() OVER (PARTITION BY ${key} ORDER BY qty) AS n FROM (${rows})`;
  const source = draft.oneOf(
    `${sql(rows)}.dropDuplicates(["${key}"])`,
    `${sql(numbered)}.where("n = 1").drop("n")`,
    sql(`SELECT id, day, qty, tag, loaded_at FROM (${numbered}) WHERE n = 1`),
  );
  draft.deduplicatesInto.push(table);
  const merger = `${delta(tableName(draft, table))}.alias("t").merge(${source}.alias("s"), "t.id = s.id")`;
  return `${merger}.whenNotMatchedInsertAll().execute()`;
}

function appendOnce(draft, { table, known }) {
  const application = draft.oneOf('"loader"', '"loader"', 'str(uuid.uuid4())');
  const version = draft.oneOf('7', '7', 'int(datetime.now().timestamp() * 1000)');
  const options = `.option("txnAppId", ${application}).option("txnVersion", ${version})`;
  return `${frame(draft, { known })}.write${options}.mode("append").saveAsTable(${tableName(draft, table)})`;
}

/** Makes `shop.fresh`, which is not there at the start. */
export function create(draft, { known }) {
  const step = { table: 'shop.fresh', known };
  const name = tableName(draft, step.table);
  const save = (mode) => `${frame(draft, { known })}.write.mode("${mode}").saveAsTable(${name})`;
  return draft.oneOf(
    () => save(draft.oneOf('overwrite', 'append', 'ignore', 'error')),
    () => sql(`CREATE TABLE IF NOT EXISTS {${name}} AS ${query(draft, { known })}`),
    () =>
      [
        block(`if spark.catalog.tableExists(${name})`, draft.pick([merge, append])(draft, step)),
        block('else', save('overwrite')),
      ].join('\n'),
  );
}

export const TABLE_STEPS = [
  append,
  overwrite,
  overwrite,
  replaceWindow,
  replaceWindow,
  deleteThenLoad,
  deleteThenLoad,
  deleteThenLoad,
  emptyThenLoad,
  prune,
  update,
  merge,
  merge,
  merge,
  mergeDeduplicated,
  appendOnce,
];
