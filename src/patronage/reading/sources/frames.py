"""pandas, Polars and Arrow frames, and anything else that can become Arrow."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.reading.sources.parts import SAMPLE_ROWS, Part, by_position, table_part

INDEX = "(index)"
"""The column for a pandas index that has no name, but may hold ids or cohorts."""


def frame_part(frame: Any, engine: Engine) -> Part:
    try:
        table = _as_arrow(frame)
    except (TypeError, ValueError, AttributeError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read this {type(frame).__name__} ({error}). Give a path, a database URL, "
            "or a pandas, Polars, Arrow or Spark frame."
        ) from None
    if not table.num_columns:
        raise InputError("The table is empty.")
    rows = table.rename_columns(by_position(table.column_names))
    part = table_part("the table", engine.upload(rows), rows.slice(0, SAMPLE_ROWS))
    return replace(part, header=[name.strip() for name in table.column_names])


def _as_arrow(frame: Any) -> pa.Table:
    if hasattr(type(frame), "reset_index"):
        if not any(frame.index.names) and not frame.index.equals(
            frame.reset_index(drop=True).index
        ):
            frame = frame.assign(**{INDEX: frame.index.astype(str)})
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        columns = [_pandas_column(column) for _, column in frame.items()]
        return pa.table(columns, names=list(map(str, frame.columns)))
    if isinstance(frame, list):
        return pa.Table.from_pylist(frame)
    return pa.table(frame.collect() if hasattr(type(frame), "collect") else frame)


def _pandas_column(column: Any) -> pa.Array:
    """Mixed objects and periods have no plain Arrow type, so they go as text."""
    if not str(column.dtype).startswith(("period", "interval")):
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array(column.astype("string"), from_pandas=True)
