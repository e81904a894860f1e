"""Delta tables for a Spark that has no Delta JARs. delta-rs makes every commit, and Spark reads a copy of the rows."""
import json
import re
import shutil
from contextlib import contextmanager

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake

COLUMNS = 'id BIGINT, day STRING, qty BIGINT, tag STRING, loaded_at TIMESTAMP'
SCHEMA = pa.schema(
    {'id': pa.int64(), 'day': pa.string(), 'qty': pa.int64(), 'tag': pa.string(), 'loaded_at': pa.timestamp('us', 'UTC')}
)
# Spark remembers a file's length. With one length for every copy, a DataFrame that was made before a commit sees it, as
# on Delta.
COPY_BYTES = 65536


class Unsupported(BaseException):
    """The adapter cannot do this as Delta would. No program can catch it, and it fails the check."""


def literal(value):
    return 'NULL' if value is None else repr(value)


class Lake:
    """Every table has `COLUMNS`, and counts as partitioned by day."""

    def __init__(self, spark, world, copies):
        self.spark, self.world, self.copies = spark, world, copies
        self.query = spark.sql
        self.registered = set()
        self.reverses = False

    def name(self, text):
        parts = text.replace('`', '').lower().split('.')
        return '.'.join(parts[-2:] if len(parts) > 1 else [self.spark.catalog.currentDatabase(), *parts])

    def path(self, name):
        return self.world.tables / self.name(name)

    def exists(self, name):
        return self.path(name).exists()

    def open(self, name):
        return DeltaTable(self.path(name))

    def publish(self, *names):
        """Shows Spark these tables as they now are, or else all of them."""
        for name in names or self.registered | {path.name for path in self.world.tables.iterdir()}:
            copy = self.copies / f'{name}.json'
            if not self.exists(name):
                self.query(f'DROP TABLE IF EXISTS {name}')
                self.registered.discard(name)
                copy.unlink(missing_ok=True)
                continue
            rows = list(self.world.rows(name))[:: -1 if self.reverses else 1]
            text = ''.join(json.dumps(row, default=lambda time: time.isoformat()) + '\n' for row in rows)
            if len(text) > COPY_BYTES:
                raise Unsupported(f'{name} has too many rows')
            copy.write_text(text.ljust(COPY_BYTES))
            if name not in self.registered:
                self.query(f"CREATE TABLE {name} ({COLUMNS}) USING json LOCATION '{copy}'")
                self.registered.add(name)

    @contextmanager
    def commit(self, name):
        log = self.path(name) / '_delta_log'
        before = set(log.glob('*.json'))
        yield
        if set(log.glob('*.json')) != before:
            self.world.committed.add(self.name(name))
            self.publish(self.name(name))
            self.world.on_effect()

    def rows_of(self, frame):
        # A new plan, so that Spark reuses no earlier result.
        return frame.alias('rows').toArrow()

    def condition(self, text):
        """delta-rs has no subqueries, so Spark works them out."""
        values = lambda match: ', '.join(literal(row[0]) for row in self.query(match[1]).collect()) or 'NULL'
        return text and re.sub(r'\((SELECT (?:[^()]|\([^()]*\))*)\)', lambda match: f'({values(match)})', text)

    def write(self, name, frame, mode, where=None, dynamic=False, transaction=None):
        if self.exists(name) and transaction:
            last = self.open(name).transaction_version(transaction[0])
            if last is not None and last >= transaction[1]:
                return
        rows = self.rows_of(frame).select(SCHEMA.names).cast(SCHEMA) if frame else SCHEMA.empty_table()
        if dynamic and mode == 'overwrite' and not where:
            if not rows:
                return
            where = f"day IN ({', '.join(map(literal, rows['day'].to_pylist()))})"
        properties = transaction and CommitProperties(app_transactions=[Transaction(*transaction)])
        predicate = self.condition(where) if mode == 'overwrite' else None
        with self.commit(name):
            write_deltalake(self.path(name), rows, mode=mode, predicate=predicate, commit_properties=properties)

    def delete(self, name, where=None):
        with self.commit(name):
            self.open(name).delete(self.condition(where))

    def update(self, name, where, values):
        with self.commit(name):
            self.open(name).update(values, predicate=self.condition(where))

    def merge(self, name, frame, on, clauses):
        """The target is `t` and the source `s`. A clause is a method of delta-rs's merger, and its arguments."""
        merger = self.open(name).merge(self.rows_of(frame), on, source_alias='s', target_alias='t')
        for method, arguments in clauses:
            merger = getattr(merger, method)(**arguments)
        with self.commit(name):
            merger.execute()

    def drop(self, name):
        with self.commit(name):
            shutil.rmtree(self.path(name), ignore_errors=True)
