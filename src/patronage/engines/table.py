"""A result table that stays in its engine until asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from patronage.engines import open_engine
from patronage.engines.base import Engine


@dataclass(frozen=True, repr=False)
class Table:
    engine: Engine
    sql: str

    @classmethod
    def of(cls, columns: Mapping[str, Any] | pa.Table, engine: Engine | None = None) -> "Table":
        """A small table from columns already in memory. It stays in this process."""
        engine = (engine or open_engine()).local
        return cls(engine, f"SELECT * FROM {engine.upload(pa.table(columns))}")

    @property
    def columns(self) -> list[str]:
        return self.engine.columns(self.sql)

    def head(self, rows: int = 10) -> "Table":
        return Table(self.engine, f"SELECT * FROM ({self.sql}) AS t LIMIT {int(rows)}")

    def to_arrow(self) -> pa.Table:
        return self.engine.fetch(self.sql)

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas(date_as_object=False)

    def to_polars(self) -> Any:
        import polars

        return polars.from_arrow(self.to_arrow())

    def to_spark(self) -> Any:
        """A Spark DataFrame. On the Spark engine, customers' rows never leave the cluster."""
        return self.engine.frame(self.sql)

    def to_pylist(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.to_arrow().to_pylist()
        return rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return int(self.engine.row(f"SELECT count(*) AS n FROM ({self.sql}) AS t")["n"])

    def _preview(self) -> list[list[str]]:
        def cell(value: object) -> str:
            if isinstance(value, float):
                return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.3f}"
            return "" if value is None else str(value)

        return [self.columns, *([cell(v) for v in row.values()] for row in self.head().to_pylist())]

    def __repr__(self) -> str:
        rows = self._preview()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
        return "\n".join([*lines, f"[{len(self):,} rows]"])

    def _repr_html_(self) -> str:
        from html import escape

        def line(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        header, *rows = self._preview()
        body = "".join(line(row, "td") for row in rows)
        return f"<table>{line(header, 'th')}{body}</table><p>{len(self):,} rows</p>"
