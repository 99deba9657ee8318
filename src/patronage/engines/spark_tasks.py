"""What runs on Spark's executors: functions from Arrow batches to Arrow batches."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pkgutil import resolve_name
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.engines.base import BATCH_ROWS, Columns, Scorer, with_columns
from patronage.engines.duck import connect
from patronage.errors import PatronageError

Batches = Iterator[pa.RecordBatch]
Task = Callable[[Batches], Batches]

ROWS = "rows_to_scan"
TOTALS = "totals_of_partition"
_FAULT = "patronage fault: "


def read_files(queries: Sequence[str], schema: pa.Schema) -> Task:
    """Each incoming row is the number of a query to run."""

    def task(batches: Batches) -> Batches:
        with connect(threads=1, temp_directory="") as database:
            for number in (n for batch in batches for n in batch[0].to_pylist()):
                for rows in database.sql(queries[number]).to_arrow_reader(BATCH_ROWS):
                    yield rows.cast(schema)

    return task


def clean(query: str, given: pa.Schema, schema: pa.Schema) -> Task:
    """Run a query over `ROWS`. Columns that were not sent are ones that it does not read."""

    def task(batches: Batches) -> Batches:
        with connect(threads=1, temp_directory="") as database:
            for rows in batches:
                sent = dict(zip(rows.schema.names, rows.columns, strict=True))
                columns = [
                    sent.get(f"c{i}", pa.nulls(len(rows), kind))
                    for i, kind in enumerate(given.types)
                ]
                database.register(ROWS, pa.table(columns, given.names))
                yield from database.sql(query).to_arrow_table().cast(schema).to_batches()

    return task


def score(scorer: Scorer, adds: Sequence[str]) -> Task:
    """The partition's totals ride in its last row, so that one pass gives rows and totals."""

    def task(batches: Batches) -> Batches:
        held, totals = None, np.zeros(())
        for rows in filter(len, batches):
            if held:
                yield held.append_column(TOTALS, pa.nulls(len(held), pa.binary()))
            new, subtotal = scorer(Columns(rows))
            held, totals = with_columns(rows, new, adds), totals + subtotal
        if held:
            last = [*[None] * (len(held) - 1), _packed(totals)]
            yield held.append_column(TOTALS, pa.array(last, pa.binary()))

    return task


def total(measure: Callable[[Batch], Array]) -> Task:
    def task(batches: Batches) -> Batches:
        if totals := [measure(Columns(rows)) for rows in filter(len, batches)]:
            yield pa.record_batch({TOTALS: [_packed(np.sum(totals, axis=0))]})

    return task


def add_up(partitions: Iterable[bytes]) -> Array:
    """In a fixed order, whichever executor finished first."""
    return np.asarray(np.sum([np.load(io.BytesIO(part)) for part in sorted(partitions)], axis=0))


def _packed(totals: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, totals)
    return buffer.getvalue()


def reporting(task: Task) -> Task:
    """Spark sends back only an error's text, so ours are put in a form that can be read again."""

    def guarded(batches: Batches) -> Batches:
        try:
            yield from task(batches)
        except (PatronageError, duckdb.Error) as error:
            home = "patronage.errors" if isinstance(error, PatronageError) else "duckdb"
            report = json.dumps([f"{home}:{type(error).__name__}", str(error)])
            raise RuntimeError(_FAULT + report) from None

    return guarded


def reported(message: str) -> Exception | None:
    """The error that `reporting` put into this message, as DuckDB alone would have raised it."""
    if not (found := re.search(rf'{_FAULT}(\["(?:patronage\.errors|duckdb):\w+", .*"\])', message)):
        return None
    kind, text = json.loads(found[1])
    error: Exception = resolve_name(kind)(text)
    return error
