import { describe } from 'vitest';
import { verdicts } from './support.ts';

const FILE = 'name = f"{folder}/tmp/{uuid.uuid4()}.json"\n';
const TABLE = 'name = f"a.b.tmp_{uuid.uuid4().hex}"\n';
const WRITE = 'open(name, "w").write("{}")';

describe('a name that is made afresh', () =>
  verdicts({
    outside: [
      `name = f"{folder}/tmp_{uuid.uuid4()}.json"\ntry: ${WRITE}\nfinally: os.remove(name)`,
      `name = f"a.b.t_{uuid.uuid4().hex}"\ndf.write.saveAsTable(name)\nspark.sql(f"DROP TABLE {name}")`,
      `${FILE}${WRITE}\nreplace(spark.read.json(folder + "/tmp"))\nos.remove(name)`,
      `${TABLE}df.write.saveAsTable(name)\nspark.sql(f"TRUNCATE TABLE {name}")`,
      `${TABLE}df.write.saveAsTable(name)\nDeltaTable.forName(spark, name).delete()`,
      `${TABLE}spark.sql(f"TRUNCATE TABLE {name}")`,
      `${TABLE}spark.sql(f"CREATE TABLE IF NOT EXISTS {name} (id INT)")`,
      `${TABLE}spark.catalog.createTable(name, schema=df.schema)`,
      `${TABLE}DeltaTable.createIfNotExists(spark).tableName(name).addColumn("id", "INT").execute()`,
      `${FILE}try:\n  ${WRITE}\n  if df.count() == 0: os.remove(name)\nexcept Exception: pass`,
      `${FILE}${WRITE}\nif df.count() == 0: os.remove(name)`,
      `${FILE}try:\n  ${WRITE}\n  df.count()\nexcept Exception:\n  os.remove(name)\n  raise`,
      `${FILE}${WRITE}\nif row.ok: dbutils.notebook.exit("")\nos.remove(name)`,
      `${FILE}dbutils.fs.rm(name, True)\ndf.write.json(name)`,
      `${FILE}if os.path.exists(name): os.remove(name)\n${WRITE}`,
      `${FILE}${WRITE}\nos.remove(name)\n${WRITE}`,
      `${FILE}if row.a: ${WRITE}\nif row.b: os.remove(name)`,
      `${TABLE}spark.sql(f"DROP TABLE IF EXISTS {name}")\ndf.write.saveAsTable(name)`,
      `${TABLE}df.write.saveAsTable(name)\nif row.bad: spark.sql(f"DROP TABLE {name}")`,
    ],
    repeatable: [
      `name = f"{folder}/_{uuid.uuid4()}.json"\n${WRITE}\nreplace(df)\nos.remove(name)`,
      `${FILE}${WRITE}\nreplace(df)\nos.remove(name)`,
      `${FILE}try:\n  ${WRITE}\n  replace(df)\nfinally:\n  os.remove(name)`,
      `${FILE}${WRITE}\nreplace(df)\nif os.path.exists(name): os.remove(name)`,
      `${FILE}if row.ok:\n  ${WRITE}\n  os.remove(name)\nreplace(df)`,
      `for one in df.collect():\n  ${FILE}  ${WRITE}\n  os.remove(name)\nreplace(df)`,
      `${TABLE}df.write.saveAsTable(name)\nreplace(df)\nspark.sql(f"DROP TABLE {name}")`,
    ],
  }));
