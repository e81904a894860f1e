"""Runs each program of a JSON file once, and then again from every point at which that run could have been cut off.

It prints one line of JSON for each. It knows nothing of the reader.
"""
import importlib
import json
import os
import sys
from collections import Counter
from pathlib import Path

from pyspark.sql import SparkSession

import stand_ins
from lake import Lake
from world import World
from writers import adapt

SETTINGS = {
    'spark.driver.host': '127.0.0.1',
    'spark.driver.bindAddress': '127.0.0.1',
    'spark.ui.enabled': 'false',
    'spark.ui.showConsoleProgress': 'false',
    'spark.sql.session.timeZone': 'UTC',
    # The rest only save time on tables of a few rows.
    'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
    'spark.sql.shuffle.partitions': '1',
    'spark.sql.adaptive.enabled': 'false',
    'spark.sql.codegen.wholeStage': 'false',
    'spark.sql.codegen.factoryMode': 'NO_CODEGEN',
    'spark.sql.artifact.isolation.enabled': 'false',
    'spark.broadcast.compress': 'false',
    'spark.python.sql.dataFrameDebugging.enabled': 'false',
}


class Engine:
    def __init__(self, folder, start):
        self.code = folder / 'code'
        self.world = world = World(folder / 'world')
        for path in (world.tables, world.volume, folder / 'copies'):
            path.mkdir(parents=True)
        self.spark = spark = SparkSession.builder.master('local[1]').config(map=SETTINGS).getOrCreate()
        spark.sparkContext.setLogLevel('OFF')
        self.lake = lake = Lake(spark, world, folder / 'copies')
        for schema in {name.split('.')[0] for name in start['tables']}:
            spark.sql(f'CREATE SCHEMA {schema}')
        for name, rows in start['tables'].items():
            values = ', '.join(repr(tuple(row)) for row in rows)
            select = f'SELECT *, current_timestamp() loaded_at FROM VALUES {values} AS t(id, day, qty, tag)'
            lake.write(name, spark.sql(select), 'append')
        for name, table in start['views'].items():
            spark.sql(f'CREATE VIEW {name} AS SELECT * FROM {table}')
        write_files(world.volume, start['files'])
        world.committed.clear()
        self.start = world.save()
        tables = adapt(spark, lake)
        sys.modules.update({**stand_ins.modules(world), 'delta': tables, 'delta.tables': tables})

    def attempt(self, program, saved, on_line=None):
        """Runs the notebook in a session as good as new, and gives its error, if any."""
        folder = self.code / str(program['seed'])
        self.world.restore(saved)
        # Another of the rows that tie is as good a result, so their order changes only once every pick was committed.
        picked = set(program['deduplicatesInto'])
        self.lake.reverses = bool(picked) and picked <= set(saved['committed'])
        self.lake.publish()
        self.spark._jsparkSession.sessionState().catalog().clearTempTables()
        self.spark.catalog.setCurrentDatabase('default')
        self.spark.conf.unset('spark.sql.sources.partitionOverwriteMode')
        for name in program['files']:
            sys.modules.pop(Path(name).stem, None)
        parameters = {**program['parameters'], 'volume': str(self.world.volume)}
        scope = {'__name__': '__main__', 'spark': self.spark, 'dbutils': stand_ins.dbutils(parameters)}

        def trace(frame, *_):
            if frame.f_code.co_filename.startswith(str(folder)):
                on_line()
                return trace

        os.chdir(folder)
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
        sys.settrace(on_line and trace)
        try:
            for cell in program['cells']:
                if cell.startswith('%sql'):
                    self.spark.sql(cell.removeprefix('%sql').strip())
                    continue
                text = Path(f'{cell.split()[1]}.py').read_text() if cell.startswith('%run') else cell
                exec(compile(text, str(folder / 'task'), 'exec'), scope)
        except stand_ins.NotebookExit:
            pass
        except Exception as error:
            return f'{type(error).__name__}: {error}'[:200]
        finally:
            sys.settrace(None)
            sys.path.pop(0)

    def examine(self, program):
        world, cuts = self.world, []
        write_files(self.code / str(program['seed']), program['files'])
        world.restore(self.start)
        files = world.files()

        # A driver that is killed runs no handler, so it leaves just what was there at that moment.
        def cut():
            nonlocal files
            files = world.files()
            cuts.append(world.save())

        world.on_effect = cut
        error = self.attempt(program, self.start, on_line=lambda: world.files() != files and cut())
        world.on_effect = lambda: None
        if error:
            return {'error': error}
        # The run that is not cut off at all.
        end = world.save()
        if end not in cuts:
            cuts.append(end)
        clean, reruns = Counter(world.result()), []
        for saved in cuts:
            error = self.attempt(program, saved)
            result = Counter(world.result())
            differences = [*(f'- {one}' for one in clean - result), *(f'+ {one}' for one in result - clean)]
            reruns.append({'committed': sorted(saved['committed']), 'differences': differences, 'error': error})
        return {'committed': sorted(end['committed']), 'calls': len(end['calls']), 'reruns': reruns}


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == '__main__':
    given = json.loads(Path(sys.argv[1]).read_text())
    report, sys.stdout = sys.stdout, sys.stderr
    engine = Engine(Path.cwd(), given['start'])
    for program in given['programs']:
        print(json.dumps(engine.examine(program)), file=report, flush=True)
    engine.spark.stop()
