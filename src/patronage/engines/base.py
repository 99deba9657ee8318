"""What the product asks of a SQL engine.

Queries are written in the SQL that DuckDB and Spark share. Where they differ, use Spark's
spelling and give DuckDB a macro of that name. The exception is `Engine.scan`, whose row-by-row
cleaning is always done by DuckDB, wherever the rows are.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.engines.scratch import release
from patronage.errors import PatronageError
from patronage.progress import step

if TYPE_CHECKING:
    from patronage.engines.duck import DuckDB

S = TypeVar("S")
T = TypeVar("T")
Scorer = Callable[[Batch], tuple[Batch, Array]]
"""Takes a batch of rows. Gives new float columns for them, and totals to add up over batches."""

BATCH_ROWS = 32_768
HEARTBEAT_SECONDS = 10.0
_TABLE_NUMBERS = count()
_PROCESS = os.urandom(4).hex()  # Several programs may share one Spark session.


class Engine(ABC):
    scratch: Path
    """A private folder for temporary files, which goes when the engine does."""
    keeps_order = False
    """Whether the rows of `per_customer` stay in order of id through `score` and plain selects."""

    @property
    @abstractmethod
    def local(self) -> "DuckDB":
        """An engine in this process, for samples and small tables."""

    @abstractmethod
    def attach(self, source: Any) -> str | None:
        """A table name for `source` if only this engine can open it, such as a Spark frame."""

    @abstractmethod
    def scan(self, sources: Sequence[str], query: Callable[[str], str]) -> str:
        """A FROM clause for the rows of `query(source)`, over all the sources.

        `query` is in DuckDB's SQL and looks at one row at a time. A source is a table name, an
        earlier scan, or a DuckDB table function that reads files by their absolute paths.
        """

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table:
        """Bring a result into this process. It must not grow with the number of customers."""

    @abstractmethod
    def keep(self, sql: str) -> str:
        """Store a result in the engine and return its table name."""

    @abstractmethod
    def upload(self, table: pa.Table | pa.RecordBatchReader) -> str:
        """Store Arrow rows in the engine and return their table name."""

    @abstractmethod
    def drop(self, table: str) -> None:
        """Free a stored table."""

    @abstractmethod
    def keep_by_customer(self, sql: str) -> str:
        """Like `keep`, laid out for `per_customer`. The result has a `customer_id` column."""

    @abstractmethod
    def per_customer(self, table: str, query: Callable[[str], str], again: bool = False) -> str:
        """Store the result of `query(table)`, which never mixes different customers' rows.

        `table` comes from `keep_by_customer`, or from here with `again`. The engine may run the
        query on slices of it.
        """

    @abstractmethod
    def score(self, sql: str, scorer: Scorer, adds: Sequence[str]) -> tuple[str, Array]:
        """Store the rows of `sql` with the scorer's columns `adds`; also return its totals."""

    @abstractmethod
    def total(self, sql: str, measure: Callable[[Batch], Array]) -> Array:
        """Add up `measure` over batches of the rows of `sql`."""

    @abstractmethod
    def write(self, sql: str, path: Path) -> None:
        """Write a result as CSV or Parquet, by the suffix of `path`."""

    @abstractmethod
    def schema(self, sql: str) -> pa.Schema:
        """The names and types of a result's columns."""

    @abstractmethod
    def _explain(self, error: Exception) -> BaseException | None:
        """What to raise in place of a fault that the user can put right."""

    def frame(self, sql: str) -> Any:
        """A result as a DataFrame in the running Spark session."""
        from patronage.engines.spark_session import require_pyspark, running_session
        from patronage.engines.spark_types import to_frame

        require_pyspark()
        if not (session := running_session()):
            raise PatronageError("No Spark session is running. Start one, or pt.Spark(), first.")
        return to_frame(session, self.fetch(sql))

    def side_by_side(self, work: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """`work` on each item, at once where that keeps the engine busier."""
        return list(map(work, items))

    def _share_done(self) -> float | None:
        """How far the running operation has come, if the engine can tell."""
        return None

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Around each operation: shows signs of life, and puts faults in the user's words."""
        finished = Event()

        def beat() -> None:
            while not finished.wait(HEARTBEAT_SECONDS):
                share = self._share_done()
                step("  still working" + (f": {share:.0%} of this pass" if share else ""))

        heart = Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        except Exception as error:
            if explained := self._explain(error):
                raise explained from None
            raise
        finally:
            finished.set()
            heart.join()  # Else it could be the one to free the engine, as Python shuts down.

    def close(self) -> None:
        """Free the engine's tables and files now. Results that it holds are then gone."""
        release(self.scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def columns(self, sql: str) -> list[str]:
        return list(self.schema(sql).names)

    def row(self, sql: str) -> dict[str, Any]:
        """The single row of an aggregate query."""
        row: dict[str, Any] = self.fetch(sql).to_pylist()[0]
        return row

    def arrays(self, sql: str) -> dict[str, Array]:
        """A small result as NumPy columns."""
        return dict(Columns(self.fetch(sql)))

    @staticmethod
    def new_name() -> str:
        return f"patronage_{_PROCESS}_{next(_TABLE_NUMBERS)}"


class Columns(Mapping[str, Array]):
    """Arrow rows as a `Batch`. Converts on demand, so that unread text ids cost nothing."""

    def __init__(self, rows: pa.Table | pa.RecordBatch) -> None:
        self._rows = rows

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._rows[name])

    def __iter__(self) -> Iterator[str]:
        yield from self._rows.schema.names

    def __len__(self) -> int:
        return len(self._rows.schema)


def with_columns(rows: pa.RecordBatch, new: Batch, names: Sequence[str]) -> pa.RecordBatch:
    for name in names:
        rows = rows.append_column(name, pa.array(new[name], pa.float64()))
    return rows


def number(value: float) -> str:
    """A float as SQL. Both engines would read a plain 0.1 as a decimal."""
    return f"CAST('{float(value)!r}' AS DOUBLE)"
