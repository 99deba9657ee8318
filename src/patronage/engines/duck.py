"""The default engine: DuckDB, embedded in this process."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.engines.base import Columns, Engine, Scorer, with_columns

T = TypeVar("T")

BATCH_ROWS = 65_536
# Grouping a sixteenth of the customers at a time is faster than one large hash table, and
# needs half the memory.
SLICES = 16
ROWS_PER_SLICE = 700_000

SPARK_SPELLINGS = """
CREATE MACRO unix_date(day) AS CAST(day - DATE '1970-01-01' AS INT);
CREATE MACRO date_from_unix_date(days) AS DATE '1970-01-01' + CAST(days AS INT);
CREATE MACRO sequence(low, high) AS generate_series(low, high);
CREATE MACRO explode(items) AS unnest(items);
"""


def literal(text: str | Path) -> str:
    """Text as a DuckDB string literal."""
    return "'" + str(text).replace("'", "''") + "'"


class DuckDB(Engine):
    def __init__(self) -> None:
        self.threads = os.cpu_count() or 1
        self._spill = TemporaryDirectory(prefix="patronage-")
        self.connection = duckdb.connect(
            config={"temp_directory": self._spill.name, "autoinstall_known_extensions": False}
        )
        self.connection.execute("SET enable_progress_bar = false;" + SPARK_SPELLINGS)

    def fetch(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def keep(self, sql: str) -> str:
        name = self.new_name()
        self.connection.execute(f"CREATE TABLE {name} AS {sql}")
        return name

    def upload(self, table: pa.Table) -> str:
        name = self.new_name()
        self.connection.from_arrow(table).create(name)
        return name

    def drop(self, table: str) -> None:
        self.connection.execute(f"DROP TABLE {table}")

    def keep_by_customer(self, sql: str) -> str:
        slice_number = f"CAST(hash(customer_id) % {SLICES} AS UTINYINT)"
        return self.keep(f"SELECT *, {slice_number} AS slice FROM ({sql})")

    def per_customer(self, table: str, query: Callable[[str], str]) -> str:
        rows = self.row(f"SELECT count(*) AS n FROM {table}")["n"]
        width = max(1, SLICES * ROWS_PER_SLICE // max(rows, 1))
        first, *rest = (
            query(f"(SELECT * FROM {table} WHERE slice BETWEEN {low} AND {low + width - 1})")
            for low in range(0, SLICES, width)
        )
        parts = self.keep(first)
        for sql in rest:
            self.connection.execute(f"INSERT INTO {parts} {sql}")
        # A fixed order makes every later floating-point sum repeatable.
        ordered = self.keep(f"SELECT * FROM {parts} ORDER BY customer_id")
        self.drop(parts)
        return ordered

    def score(self, sql: str, scorer: Scorer, adds: Sequence[str]) -> tuple[str, Array]:
        def run(rows: pa.RecordBatch) -> tuple[pa.RecordBatch, Array]:
            new, totals = scorer(Columns(rows))
            return with_columns(rows, new, adds), totals

        empty = "".join(f", CAST(NULL AS DOUBLE) AS {name}" for name in adds)
        name, totals = self.keep(f"SELECT *{empty} FROM ({sql}) LIMIT 0"), []
        for rows, subtotal in self._each_batch(sql, run):
            self.connection.from_arrow(rows).insert_into(name)
            totals.append(subtotal)
        return name, np.sum(totals, axis=0)

    def total(self, sql: str, measure: Callable[[Batch], Array]) -> Array:
        totals = list(self._each_batch(sql, lambda rows: measure(Columns(rows))))
        return np.asarray(np.sum(totals, axis=0))

    def write(self, sql: str, path: Path) -> None:
        self.connection.execute(f"COPY ({sql}) TO {literal(path)} (FORMAT {path.suffix[1:]})")

    def columns(self, sql: str) -> list[str]:
        return list(self.connection.sql(sql).columns)

    def _each_batch(self, sql: str, work: Callable[[pa.RecordBatch], T]) -> Iterator[T]:
        """Results in order. NumPy releases the GIL, so threads use every core."""
        with self.connection.cursor() as cursor, ThreadPoolExecutor(self.threads) as pool:
            pending: deque[Future[T]] = deque()
            for rows in cursor.sql(sql).to_arrow_reader(BATCH_ROWS):
                pending.append(pool.submit(work, rows))
                if len(pending) > self.threads:
                    yield pending.popleft().result()
            for future in pending:
                yield future.result()
