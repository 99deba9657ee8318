"""The default engine: DuckDB, embedded in this process."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.engines import is_spark_frame
from patronage.engines.base import BATCH_ROWS, Columns, Engine, S, Scorer, T, with_columns
from patronage.engines.csv_text import harmless
from patronage.engines.limits import (
    MIB,
    checked_memory,
    checked_threads,
    disk_full,
    is_disk_full,
    parse_size,
)
from patronage.engines.scratch import private_folder
from patronage.errors import InputError, PatronageError

# Grouping a slice of the customers at a time is faster than one large hash table, and
# needs half the memory.
SLICES = 16
ROWS_PER_SLICE = 2_000_000

# DuckDB's limit covers its own buffers alone. Python, the models' arrays and what the allocator
# has yet to hand back need the rest.
PYTHON_MEMORY = 200 * MIB
BUFFER_SHARE = 0.6
MEMORY_PER_THREAD = 400 * MIB
ROOMY = 6000 * MIB

SPARK_SPELLINGS = """
CREATE MACRO unix_date(day) AS CAST(day - DATE '1970-01-01' AS INT);
CREATE MACRO date_from_unix_date(days) AS DATE '1970-01-01' + CAST(days AS INT);
CREATE MACRO sequence(low, high) AS generate_series(low, high);
CREATE MACRO regexp_like(text, pattern) AS regexp_matches(text, pattern);
CREATE MACRO explode(items) AS unnest(items);
"""


def literal(text: str | Path) -> str:
    """Text as a DuckDB string literal."""
    return "'" + str(text).replace("'", "''") + "'"


def quoted(name: str) -> str:
    """A column's name in DuckDB's SQL."""
    return '"' + name.replace('"', '""') + '"'


def exactly(path: Path) -> str:
    """A path that DuckDB will not take for a pattern."""
    return re.sub(r"[*?[]", r"[\g<0>]", str(path.absolute()))


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    """A database in memory that downloads nothing and prints nothing."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, **config})
    connection.execute("SET enable_progress_bar_print = false;" + SPARK_SPELLINGS)
    return connection


class DuckDB(Engine):
    """Holds rows in memory up to `memory_limit`, such as "4GB", and on disk beyond it.

    The limit is for the whole process. It defaults to 80% of what the machine or container has,
    and `threads` to its cores. Files go in a private folder under `scratch`, by default the
    system's place for temporary files.
    """

    keeps_order = True

    def __init__(
        self,
        memory_limit: int | str | None = None,
        threads: int | None = None,
        scratch: str | Path | None = None,
    ) -> None:
        self.scratch = private_folder(scratch, owner=self)
        self._lane = threading.local()
        self._connection = connect(temp_directory=str(self.scratch / "spill"))
        available, cores = self.connection.execute(
            "SELECT current_setting('memory_limit'), current_setting('threads')"
        ).fetchall()[0]
        self.memory_limit = (
            parse_size(available) if memory_limit is None else checked_memory(memory_limit)
        )
        affordable = max(1, min(cores, self.memory_limit // MEMORY_PER_THREAD))
        self.threads = affordable if threads is None else checked_threads(threads)
        self._buffers = int(BUFFER_SHARE * max(self.memory_limit - PYTHON_MEMORY, PYTHON_MEMORY))
        self.connection.execute(f"""
            SET memory_limit = '{self._buffers}B'; SET threads = {self.threads};
            SET enable_progress_bar = true""")
        self._slices_done: float | None = None

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """Each lane of `side_by_side` has its own."""
        if getattr(self._lane, "stop", None) and self._lane.stop.is_set():
            raise KeyboardInterrupt
        return getattr(self._lane, "connection", self._connection)

    @property
    def local(self) -> "DuckDB":
        return self

    def attach(self, source: Any) -> None:
        if is_spark_frame(source):
            raise InputError("A Spark frame needs the Spark engine. Leave out engine=.")

    def scan(self, sources: Sequence[str], query: Callable[[str], str]) -> str:
        return f"({' UNION ALL '.join(f'({query(source)})' for source in sources)})"

    def fetch(self, sql: str) -> pa.Table:
        with self._working():
            return self.connection.sql(sql).to_arrow_table()

    def keep(self, sql: str) -> str:
        name = self.new_name()
        with self._working():
            self.connection.execute(f"CREATE TABLE {name} AS {sql}")
        return name

    def upload(self, table: pa.Table | pa.RecordBatchReader) -> str:
        name = self.new_name()
        with self._working():
            self.connection.from_arrow(table).create(name)
        return name

    def drop(self, table: str) -> None:
        self.connection.execute(f"DROP TABLE {table}")

    def keep_by_customer(self, sql: str) -> str:
        slice_number = f"CAST(hash(customer_id) % {SLICES} AS UTINYINT)"
        return self.keep(f"SELECT *, {slice_number} AS slice FROM ({sql})")

    def per_customer(self, table: str, query: Callable[[str], str], again: bool = False) -> str:
        rows = self.row(f"SELECT count(*) AS n FROM {table}")["n"]
        width, parts = max(1, SLICES * ROWS_PER_SLICE // max(rows, 1)), self.new_name()
        with self._working():
            for low in range(0, SLICES, width):
                self._slices_done = low / SLICES
                part = f"(SELECT * FROM {table} WHERE slice BETWEEN {low} AND {low + width - 1})"
                store = f"INSERT INTO {parts}" if low else f"CREATE TABLE {parts} AS"
                marked = f"SELECT *{f', {low} AS slice' * again} FROM ({query(part)})"
                self.connection.execute(f"{store} {marked}")
        self._slices_done = None
        if again:
            return parts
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
        with self._working():
            for rows, subtotal in self._each_batch(sql, run):
                self.connection.from_arrow(rows).insert_into(name)
                totals.append(subtotal)
        return name, np.sum(totals, axis=0)

    def total(self, sql: str, measure: Callable[[Batch], Array]) -> Array:
        with self._working():
            totals = list(self._each_batch(sql, lambda rows: measure(Columns(rows))))
        return np.asarray(np.sum(totals, axis=0))

    def write(self, sql: str, path: Path) -> None:
        texts = [quoted(f.name) for f in self.schema(sql) if pa.types.is_string(f.type)]
        if texts and path.suffix == ".csv":
            safe = ", ".join(f"{harmless(text)} AS {text}" for text in texts)
            sql = f"SELECT * REPLACE ({safe}) FROM ({sql})"
        with self._working():
            self.connection.execute(f"COPY ({sql}) TO {literal(path)} (FORMAT {path.suffix[1:]})")

    def schema(self, sql: str) -> pa.Schema:
        return self.connection.sql(sql).limit(0).to_arrow_table().schema

    def columns(self, sql: str) -> list[str]:
        return list(self.connection.sql(sql).columns)

    def close(self) -> None:
        self.connection.close()
        super().close()

    def side_by_side(self, work: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """One lane's Python then runs beside the other's SQL. That takes memory to spare."""
        if len(items) < 2 or self.threads < 2 or self.memory_limit < ROOMY:
            return super().side_by_side(work, items)
        stop = threading.Event()

        def in_lane(item: S) -> T:
            with self._connection.cursor() as self._lane.connection:
                self._lane.stop = stop
                return work(item)

        with ThreadPoolExecutor(2) as pool:
            try:
                return list(pool.map(in_lane, items))
            finally:
                stop.set()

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

    def _share_done(self) -> float | None:
        return self._slices_done or max(self.connection.query_progress() / 100, 0)

    def _explain(self, error: Exception) -> BaseException | None:
        text = str(error)
        if isinstance(error, PatronageError):
            return None
        if isinstance(error, RuntimeError) and text == "Query interrupted":
            return KeyboardInterrupt()
        if "max_temp_directory_size" in text or is_disk_full(text):
            return disk_full(self.scratch)
        if isinstance(error, MemoryError | duckdb.OutOfMemoryException) or "Out of Memory" in text:
            return PatronageError(
                f"Out of memory, with a limit of {self.memory_limit / 1e9:.2g} GB. "
                "Give a higher --memory-limit if the machine has more, or fewer --threads."
            )
        return None
