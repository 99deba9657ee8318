"""What the product asks of a SQL engine.

Queries are written in the SQL that DuckDB and Spark share. Where they differ, use Spark's
spelling and give DuckDB a macro of that name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch

Scorer = Callable[[Batch], tuple[Batch, Array]]
"""Takes a batch of rows. Gives new float columns for them, and totals to add up over batches."""

_TABLE_NUMBERS = count()


class Engine(ABC):
    @abstractmethod
    def fetch(self, sql: str) -> pa.Table:
        """Bring a result into this process. It must not grow with the number of customers."""

    @abstractmethod
    def keep(self, sql: str) -> str:
        """Store a result in the engine and return its table name."""

    @abstractmethod
    def upload(self, table: pa.Table) -> str:
        """Store an Arrow table in the engine and return its table name."""

    @abstractmethod
    def drop(self, table: str) -> None:
        """Free a stored table."""

    @abstractmethod
    def keep_by_customer(self, sql: str) -> str:
        """Like `keep`, laid out for `per_customer`. The result has a `customer_id` column."""

    @abstractmethod
    def per_customer(self, table: str, query: Callable[[str], str]) -> str:
        """Store the result of `query(table)`, which never mixes different customers' rows.

        `table` comes from `keep_by_customer`. The engine may run the query on slices of it.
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
    def columns(self, sql: str) -> list[str]:
        """The column names of a result."""

    def row(self, sql: str) -> dict[str, Any]:
        """The single row of an aggregate query."""
        row: dict[str, Any] = self.fetch(sql).to_pylist()[0]
        return row

    def arrays(self, sql: str) -> dict[str, Array]:
        """A small result as NumPy columns."""
        return dict(Columns(self.fetch(sql)))

    @staticmethod
    def new_name() -> str:
        return f"patronage_{next(_TABLE_NUMBERS)}"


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
