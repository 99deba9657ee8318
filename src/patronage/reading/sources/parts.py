"""One file, sheet or table of a source, as the engine can scan it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.engines.duck import literal, quoted
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.headers import header_position, is_units_row, plain

SAMPLE_ROWS = 500
MAX_COLUMNS = 5_000

NumberedRows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Part:
    name: str
    relation: str
    """What `Engine.scan` takes."""
    header: list[str]
    columns: list[str]
    """DuckDB's SQL for each column."""
    sample: list[list[str]]
    """The first rows, as text."""
    types: Mapping[int, pa.DataType] = field(default_factory=dict)
    """By position, where the source has more than text."""
    exact_numbers: bool = True
    """A program wrote the numbers, so that 1.234 is not a thousand and more."""
    units_row: bool = False
    notes: tuple[Note, ...] = ()
    row_word: str = "row"
    numbered_rows: Callable[[], NumberedRows] | None = None
    """Reads the rows again, slowly, to say where a fault lies."""
    typed_relation: Callable[[Mapping[int, str]], str] | None = None
    """The relation with some columns parsed to SQL types on the way in, which is faster."""
    diagnose: Callable[[], None] | None = None
    """Raises an error that names the line, if the file is malformed."""

    def __post_init__(self) -> None:
        if len(self.header) > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has {len(self.header):,} columns and the limit is {MAX_COLUMNS:,}. "
                "Export fewer."
            )

    def position(self, name: str) -> int:
        found = [i for i, mine in enumerate(self.header) if mine == name] or [
            i for i, mine in enumerate(self.header) if plain(mine) == plain(name)
        ]
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}. Rename one.")
        if not found:
            raise InputError(
                f"{self.name} lacks the column {name!r}. Files that are read together need the "
                "same columns."
            )
        return found[0]

    def text(self, position: int) -> str:
        """DuckDB's SQL for a column as text."""
        column = self.columns[position]
        if zone := getattr(self.types.get(position), "tz", None):
            return _on_its_clock(column, zone)
        return f"CAST({column} AS VARCHAR)"

    def place(self, cells: Mapping[str, str]) -> str:
        """Where the first row with these cells is, as in `orders.csv, line 7`."""
        wanted = [(self.position(name), text.lower()) for name, text in cells.items()]
        for number, row in self.numbered_rows() if self.numbered_rows else ():
            if all(i < len(row) and row[i].strip().lower() == text for i, text in wanted):
                return f"{self.name}, {self.row_word} {number}"
        return self.name


def _on_its_clock(instant: str, zone: str) -> str:
    """An instant as its column's zone shows it, with the offset."""
    if zone[0] in "+-":
        minutes = int(zone[0] + "1") * (60 * int(zone[1:3]) + int(zone[-2:]))
        local = f"(timezone('UTC', {instant}) + to_minutes({minutes}))"
    else:
        local = f"timezone({literal(zone)}, {instant})"
    ahead = f"CAST((epoch({local}) - epoch({instant})) / 60 AS INT)"
    return f"CAST({local} AS VARCHAR) || printf('%+05d', {ahead} // 60 * 100 + {ahead} % 60)"


def split_header(name: str, rows: Sequence[list[str]]) -> tuple[list[str], int, bool]:
    """The column names, where the data starts, and whether a row of units lies between."""
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty. Export it again.")
    at = header_position(rows)
    units = len(rows) > at + 2 and is_units_row(rows[at + 1], rows[at + 2])
    start, header = at + 1 + units, rows[at]
    data = [row for row in rows[start:] if any(row)]
    while not header[-1] and 2 * sum(any(row[len(header) - 1 :]) for row in data) <= len(data):
        header = header[:-1]
    return [cell or f"column {i + 1}" for i, cell in enumerate(header)], start, units


def table_part(
    name: str, relation: str, head: pa.Table, header: Sequence[str] | None = None
) -> Part:
    """A part with typed columns, whose first rows are `head`."""
    sample = zip(*map(_as_text, head.columns), strict=True)
    return Part(
        name,
        relation,
        [column.strip() for column in header or head.schema.names],
        [quoted(column) for column in head.schema.names],
        [list(row) for row in sample],
        dict(enumerate(head.schema.types)),
    )


def _as_text(column: pa.ChunkedArray) -> list[str]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s"), safe=False)
    return ["" if cell is None else str(cell).strip() for cell in column.to_pylist()]


def stored_part(name: str, table: str, engine: Engine, header: Sequence[str] | None = None) -> Part:
    return table_part(
        name, table, engine.fetch(f"SELECT * FROM {table} LIMIT {SAMPLE_ROWS}"), header
    )


def by_position(names: Sequence[Any]) -> list[str]:
    """Column names that no engine can object to."""
    return [f"c{i}" for i in range(len(names))]
