import { stringify } from 'yaml';
import { notebook } from '../../../simulator/index.ts';
import { times } from './inputs.ts';
import { loadCell } from './reading.ts';

// A team's repository: notebooks that share a package and a set-up notebook. No two notebooks have a cell in common.

const helper = (index: number) => `
def with_audit_${index}(frame, source, columns=("name", "city")):
    """Trims the text columns, and says where each row came from."""
    for column in columns:
        frame = frame.withColumn(column, F.trim(F.col(column)))
    log.info("Read %s", source)
    return frame.withColumn("source", F.lit(source)).where(F.col("id").isNotNull())
`;

const SHARED = {
  'src/common/__init__.py': 'from .frames import *\nfrom .settings import CATALOG, table\n',
  'src/common/settings.py': 'CATALOG = "prod"\n\ndef table(schema, name):\n    return f"{CATALOG}.{schema}.{name}"\n',
  'src/common/frames.py': `import logging\nfrom pyspark.sql import functions as F\n\nlog = logging.getLogger(__name__)\n${times(30, helper).join('')}`,
  'src/set_up.py': notebook('import common', 'date = dbutils.widgets.get("date")\nspark.sql("USE CATALOG prod")'),
};

const read = (name: string) =>
  `common.with_audit_${name.length % 30}(spark.table(common.table("raw", "${name}")), "${name}")`;
const replaceCell = (name: string) => `rows = ${read(name)}.where(f"day = '{date}'")
rows.write.mode("overwrite").option("replaceWhere", f"day = '{date}'").saveAsTable("sales.${name}")`;
const sqlCell = (name: string) => `%sql
CREATE OR REPLACE TABLE sales.${name} AS
WITH recent AS (SELECT id, city, amount FROM raw.${name} WHERE amount > 0)
SELECT city, count(*) AS orders, sum(amount) AS amount FROM recent GROUP BY city`;
const appendCell = (name: string) => `${read(name)}.write.mode("append").saveAsTable("sales.${name}")`;
const postCell = (name: string) =>
  `import requests\nrequests.post("https://crm.example.com/loads", json={"table": "${name}", "day": date})`;

const REPEATABLE = [loadCell, replaceCell, sqlCell];

/** It is safe to repeat, unless `last` is not. */
const notebookOf = (name: string, cells: number, last = replaceCell) =>
  notebook(
    '%run ./set_up',
    ...times(cells - 2, (index) => REPEATABLE[index % REPEATABLE.length]!(`${name}_${index}`)),
    last(name),
  );

/** The files that a task needs whose notebook, at `src/load`, has this many cells and is safe to repeat. */
export const filesOfNotebook = (cells: number): Record<string, string> => ({
  ...SHARED,
  'src/load.py': notebookOf('load', cells),
});

const TASKS_OF_JOBS = [1, 6, 2, 1, 3, 12, 1, 4, 1, 9];
const LAST_CELLS = [replaceCell, appendCell, replaceCell, postCell, sqlCell, appendCell, loadCell];

/** A bundle's files. A job has 1 to 12 tasks (4 on average), each with a notebook of 4 to 12 cells. */
export function filesOfBundle(jobs: number): Record<string, string> {
  const files: Record<string, string> = { ...SHARED };
  let notebooks = 0;
  for (const index of times(jobs, (one) => one)) {
    const name = `job${index}`;
    const tasks = times(TASKS_OF_JOBS[index % TASKS_OF_JOBS.length]!, (task) => {
      const own = `${name}_${task}`;
      notebooks += 1;
      files[`src/${own}.py`] = notebookOf(own, 4 + (notebooks % 9), LAST_CELLS[notebooks % LAST_CELLS.length]);
      return {
        task_key: `t${task}`,
        depends_on: task === 0 ? [] : [{ task_key: `t${task >> 1}` }],
        notebook_task: { notebook_path: `../src/${own}.py`, base_parameters: { team: '${var.team}' } },
      };
    });
    const job = { name: `\${var.team} ${name}`, parameters: [{ name: 'date', default: '2026-11-02' }], tasks };
    files[`resources/${name}.yml`] = stringify({ resources: { jobs: { [name]: job } } });
  }
  const bundle = { bundle: { name: 'sales' }, include: ['resources/*.yml'], variables: { team: { default: 'sales' } } };
  return { ...files, 'databricks.yml': stringify(bundle) };
}
