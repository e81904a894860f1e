import { describe } from 'vitest';
import { T, verdicts } from './support.ts';

const SDK = 'from databricks.sdk import WorkspaceClient\nw = WorkspaceClient()\n';

const stream = (name) =>
  `${SDK}name = ${name}\nspark.readStream.table("a.raw.s").writeStream.option("checkpointLocation", f"{folder}/{name}").toTable("a.b.t")`;

describe('the name of a checkpoint', () =>
  verdicts({
    [T]: [
      'requests.get("https://example.com").json()["id"]',
      'w.jobs.get_run(1).run_name',
      'spark.sql("SELECT max(batch) FROM a.raw.s").first()[0]',
      'spark.sql("SELECT (SELECT max(batch) FROM a.raw.s)").collect()[0][0]',
      'df.count()',
      'len(dbutils.fs.ls("/in"))',
      'max(os.listdir("/Volumes/a/b/in"))',
      's3.list_objects_v2(Bucket="b")["KeyCount"]',
    ].map(stream),
    repeatable: [
      'dbutils.widgets.get("name")',
      'dbutils.secrets.get("scope", "key")',
      'boto3.client("secretsmanager").get_secret_value(SecretId="a")["SecretString"]',
      'dbutils.jobs.taskValues.get("first", "name")',
      'spark.sql("SELECT current_user()").first()[0].split("@")[0]',
      'w.current_user.me().user_name',
      'dbutils.notebook.entry_point.getDbutils().notebook().getContext().userName().get()',
    ].map(stream),
  }));

const unless = (isDone, mark) => `${SDK}if not ${isDone}:\n  ${mark}\n  replace(df, "u")`;
const MLFLOW = 'import mlflow\nclient = mlflow.MlflowClient()\n';
const sql = (text) => `spark.sql("${text}")`;

describe('progress that is kept outside rows and files', () =>
  verdicts({
    outside: [
      `${SDK}at = dbutils.secrets.get("s", "at")\nw.secrets.put_secret("s", "at", string_value=row.at)\nreplace(df.filter(df.at > at))`,
      `${SDK}at = dbutils.secrets.get("s", "api_key")\nw.secrets.put_secret("s", "api_key", string_value=row.at)`,
      MLFLOW + unless('client.get_run("r").data.tags.get("done")', 'client.set_tag("r", "done", "1")'),
      MLFLOW + unless('len(mlflow.search_runs(filter_string="params.day = 1"))', 'mlflow.log_param("day", 1)'),
      MLFLOW + unless('mlflow.start_run("r").data.params', 'mlflow.log_params({"day": 1})'),
      MLFLOW + unless('mlflow.set_experiment("e").tags', 'mlflow.set_experiment_tag("done", 1)'),
      MLFLOW + unless('client.get_registered_model("m").tags', 'client.set_registered_model_tag("m", "done", 1)'),
      `new = False\nif not ${sql('SHOW SCHEMAS')}.count():\n  ${sql('CREATE SCHEMA a.c')}\n  new = True\nif new: replace(df)`,
      `n = ${sql('SHOW SCHEMAS')}.count()\nif n == 0: ${sql('CREATE SCHEMA a.c')}\nif n == 0: replace(df)`,
      `new = not spark.catalog.databaseExists("a.c")\nif new: ${sql('CREATE SCHEMA a.c')}\nif new: replace(df)`,
      `try:\n  ${sql('CREATE SCHEMA a.c')}\n  new = True\nexcept Exception: new = False\nif new: replace(df)`,
      unless('w.secrets.get_secret("s", "done").value', 'w.secrets.put_secret("s", "done", string_value="1")'),
      unless('s3.get_object_tagging(Bucket="b", Key="k")["TagSet"]', 's3.put_object_tagging(Bucket="b", Key="k")'),
      unless('spark.table("a.information_schema.table_tags").count()', sql("ALTER TABLE a.b.t SET TAGS ('done')")),
      unless('spark.table("a.information_schema.schema_tags").count()', sql('SET TAG ON SCHEMA a.b done')),
      unless('spark.catalog.getTable("a.b.t").description', sql("COMMENT ON TABLE a.b.t IS 'done'")),
      unless(`${sql('DESCRIBE a.b.t')}.first().comment`, sql("ALTER TABLE a.b.t ALTER COLUMN c COMMENT 'done'")),
      unless('"c" in [one.name for one in spark.catalog.listCatalogs()]', sql('CREATE CATALOG c')),
      unless('spark.catalog.databaseExists("a.c")', sql('CREATE SCHEMA a.c')),
      unless(`${sql("SHOW SCHEMAS IN a LIKE 'c'")}.count()`, sql('CREATE SCHEMA IF NOT EXISTS a.c')),
    ],
    [T]: [
      `missing = [c for c in ["c", "d"] if c not in spark.table("a.b.t").columns]
for c in missing: spark.sql(f"ALTER TABLE a.b.t ADD COLUMN {c} INT")
for c in missing: replace(df, "u")`,
      `has = "c" in spark.table("a.b.t").columns
if not has: ${sql('ALTER TABLE a.b.t ADD COLUMN c INT')}
if has: dbutils.notebook.exit("")
replace(df, "u")`,
      unless('"c" in spark.table("a.b.t").columns', sql('ALTER TABLE a.b.t ADD COLUMN c INT')),
      unless('"c" in [f.name for f in spark.table("a.b.t").schema]', sql('ALTER TABLE a.b.t ADD COLUMNS (c INT)')),
    ],
    repeatable: [
      `${SDK}w.secrets.put_secret("s", "token", string_value=dbutils.secrets.get("s", "password"))`,
      `display(${sql('DESCRIBE a.b.t')})\n${sql("COMMENT ON TABLE a.b.t IS 'Orders'")}`,
      `if not spark.catalog.databaseExists("a.c"): ${sql('CREATE SCHEMA a.c')}\nif dbutils.widgets.get("on"): replace(df)`,
      `${MLFLOW}mlflow.set_tag("at", row.at)\nreplace(df)`,
      `${MLFLOW}mlflow.log_param("at", mlflow.get_experiment_by_name("e").experiment_id)\nreplace(df)`,
      `if "c" not in spark.table("a.b.t").columns: ${sql('ALTER TABLE a.b.t ADD COLUMN c INT')}\nreplace(df, "u")`,
      `replace(df)\n${sql("ALTER TABLE a.b.t SET TAGS ('gold')")}`,
    ],
  }));

describe('a path that a query gives, which may be absolute', () =>
  verdicts({ outside: ['text = open(f"{folder}/a.csv").read()\nopen(os.path.join("/tmp/out", row.path), "w")'] }));

const checks = (rules) => `from databricks.labs.dqx import check_funcs
from databricks.labs.dqx.config import FileChecksStorageConfig
from databricks.labs.dqx.engine import DQEngine
from databricks.labs.dqx.rule import DQRowRule
engine = DQEngine(None)
good, bad = engine.apply_checks_and_split(df, ${rules})
upsert(good)`;
const fromFile = (name) => `engine.load_checks(config=FileChecksStorageConfig(location="${name}"))`;

describe('a DQX rule that reads the clock', () =>
  verdicts(
    {
      [T]: [
        '[DQRowRule(check_func=check_funcs.is_not_in_future, column="at")]',
        '[DQRowRule(check=check_funcs.is_data_fresh("at", 5))]',
        '[DQRowRule(check_func=check_funcs.is_not_less_than, check_func_kwargs={"limit": datetime.now()})]',
        '[{"check": {"function": "sql_expression", "arguments": {"expression": "at < now()"}}}]',
        fromFile('fresh.yml'),
      ].map(checks),
      repeatable: [
        '[DQRowRule(check_func=check_funcs.is_not_null, column="now")]',
        '[{"check": {"function": "sql_expression", "arguments": {"expression": "length(a) > 1"}}}]',
        fromFile('plain.yml'),
      ].map(checks),
    },
    { files: { 'fresh.yml': '- check: {function: is_data_fresh}', 'plain.yml': '- check: {function: is_not_null}' } },
  ));

describe('a secret that is drawn at random', () =>
  verdicts({
    outside: [
      `${SDK}import secrets\nw.secrets.put_secret("s", "key", string_value=secrets.token_hex(16))`,
      'from azure.keyvault.secrets import SecretClient\nSecretClient("url", None).set_secret("key", str(uuid.uuid4()))',
    ],
  }));
