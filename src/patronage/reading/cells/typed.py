"""The short way through a clean file: one scan that parses as it goes and keeps no text.

It is taken when the first rows are plain. The first value that is not stops the scan, and the
file is then read the careful way, so the two can only differ in speed.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from patronage.reading.cells import numbers, texts
from patronage.reading.cells.reader import Cells, Wanted, is_about_data, read_cells
from patronage.reading.sources.parts import Part

if TYPE_CHECKING:
    from patronage.reading.sources.source import Source

T = TypeVar("T")

_DAY = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?)?"
_UNUSUAL = "error('an unusual value')"


def store_cells(source: "Source", wanted: Wanted, store: Callable[[Cells], T]) -> T:
    """Hand the cells to `store`, which must copy what it needs in a single query."""
    if cells := _typed_cells(source, wanted):
        try:
            return store(cells)
        except Exception as error:  # Spark wraps what DuckDB raised in its executors.
            if not is_about_data(error):
                raise
    cells = read_cells(source, wanted)
    stored = store(cells)
    cells.drop()
    return stored


def _typed_cells(source: "Source", wanted: Wanted) -> Cells | None:
    spelling = source.spelling
    if spelling.time_zone or spelling.decimal == "," or any(p.units_row for p in source.parts):
        return None
    scans = [_scan(source, wanted, number) for number in range(len(source.parts))]
    if not all(scans):
        return None
    rows = " UNION ALL ".join(f"SELECT * FROM {scan} AS s" for scan in scans)
    return Cells(source, wanted, f"({rows})", notes=source.notes)


def _scan(source: "Source", wanted: Wanted, number: int) -> str | None:
    part = source.parts[number]
    at = {role: part.position(name) for role, name in wanted.columns.items()}
    if not part.sample or len(set(at.values())) < len(at):
        return None
    types: dict[int, str] = {}
    parsed = {role: texts.trimmed(part.text(at[role])) for role in wanted.text}
    final = [f"{number} AS part", *wanted.text]
    for role in wanted.ids:
        parsed[role], trimmed = part.text(at[role]), texts.trimmed(role)
        final.append(f"""CASE WHEN {texts.is_plain_id(role)} THEN {role}
            WHEN {texts.is_rounded(trimmed)} THEN {_UNUSUAL}
            ELSE {texts.identifier(f"({trimmed})")} END AS {role}""")
    for role in wanted.days:
        if not (found := _day(part, at[role], wanted.moments, types)):
            return None
        parsed[role], moment = found
        usual = f"{role} BETWEEN DATE '1902-01-01' AND DATE '2098-12-31'"
        final.append(f"CASE WHEN {usual} THEN unix_date({role}) ELSE {_UNUSUAL} END AS {role}")
        if wanted.moments:
            parsed[f"{role}_moment"] = f"CAST(coalesce(epoch({moment}), 0) AS INT)"
            final.append(f"{role}_moment")
    for role in wanted.numbers:
        if not (value := _number(part, at[role], types)):
            return None
        parsed[role] = value
        final.append(
            f"CASE WHEN abs({role}) >= {numbers.LARGEST} THEN {_UNUSUAL} ELSE {role} END AS {role}"
        )
    inner = ", ".join(f"{sql} AS {name}" for name, sql in parsed.items())
    relation = part.typed_relation(types) if part.typed_relation else part.relation
    return source.engine.scan(
        [relation], lambda rows: f"SELECT {', '.join(final)} FROM (SELECT {inner} FROM {rows})"
    )


def _day(part: Part, at: int, timed: bool, types: dict[int, str]) -> tuple[str, str] | None:
    """SQL for the date and the time of day."""
    column, kind = part.columns[at], part.types.get(at, pa.string())
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
        return f"CAST({column} AS DATE)", f"CAST(CAST({column} AS TIMESTAMP) AS TIME)"
    if part.typed_relation and not timed and _all(part, at, _DAY):
        types[at] = "DATE"
        return column, "NULL"
    if _all(part, at, _DAY + r"( ?(Z|UTC|[+-]\d\d:?\d\d))?"):
        text = part.text(at)
        return f"CAST({text}[:10] AS DATE)", f"TRY_CAST({text}[12:19] AS TIME)"
    return None


def _number(part: Part, at: int, types: dict[int, str]) -> str | None:
    column, kind = part.columns[at], part.types.get(at, pa.string())
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_decimal(kind):
        return f"CAST({column} AS DOUBLE)"
    if not _all(part, at, r"(-?\d+(\.\d+)?)?"):
        return None
    text = part.text(at)
    if part.exact_numbers:
        return f"CAST({text} AS DOUBLE)"
    if _all(part, at, r"[^.]*(\.\d{3})?"):  # Nothing yet says that a point marks decimals.
        return f"CASE WHEN contains({text}, '.') THEN {_UNUSUAL} ELSE CAST({text} AS DOUBLE) END"
    types[at] = "DOUBLE"
    return column


def _all(part: Part, at: int, pattern: str) -> bool:
    return all(re.fullmatch(pattern, row[at]) for row in part.sample)
