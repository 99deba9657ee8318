"""Numbers, however they are spelled.

Values such as `$1,234.50` have few distinct shapes (`$9,999.99`). Each shape is understood once;
a value is then its digits over the divisor of its shape.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from patronage.engines.base import Engine

if TYPE_CHECKING:
    from patronage.reading.cells.reader import Cells

MAX_SHAPES = 10_000
LARGEST = 1e15
_SHAPE = re.compile(r"(?P<before>[^9]*?)(?P<body>[.,]?9[9.,' ]*?)(?P<after>[^9]*)")
_UNIT = re.compile(r"(?i:kr|zł|kč|ft|lei|fr|rs|rp|rm|r|руб|р|円|元|euros?|dollars?)|[A-Z]{3}|%")  # noqa: RUF001
_BODIES = {
    ".": re.compile(r"(?:9*|9{1,3}(?:[,' ]9{2,3})*[,' ]999)(?:\.(9*))?"),
    ",": re.compile(r"(?:9*|9{1,3}(?:[.' ]999)+)(?:,(9*))?"),
}


@dataclass(frozen=True)
class Shape:
    unit: str
    divisors: dict[str, float]
    """What to divide the digits by, for each decimal mark under which the shape makes sense."""

    @classmethod
    def of(cls, shape: str, example: str) -> "Shape | None":
        shape = re.sub("[\u2212\u2013]", "-", unicodedata.normalize("NFKC", shape))
        match = _SHAPE.fullmatch(re.sub(r"\d", "9", shape.replace("\u2019", "'")))
        if not match:
            return None
        before, body, after = match.groups()
        if body[0] == "." and before[-1:].isalpha():  # As in Rs.500
            body = body[1:]
        around = before + re.sub(r"^[.,]-+", "", after)  # 12,- is a round sum.
        signs = re.sub(r"[^-+()]", "", around)
        unit = re.sub(r"[-+()\s.']", "", around)
        if signs not in ("", "+", "-", "()") or not _is_unit(unit):
            return None
        scale = (-1 if signs in ("-", "()") else 1) * (100 if unit == "%" else 1)
        divisors = {
            mark: scale * 10.0 ** len(found[1] or "")
            for mark, pattern in _BODIES.items()
            if (found := pattern.fullmatch(body))
        }
        if len(divisors) == 2 and re.match(r"\D*0[.,]", example):  # No thousands start with 0.
            divisors = {mark: divisors[mark] for mark in divisors if mark in body}
        return cls(unit, divisors) if divisors else None

    @property
    def doubtful(self) -> bool:
        return len(set(self.divisors.values())) > 1


def _is_unit(unit: str) -> bool:
    has_sign = any(unicodedata.category(character) == "Sc" for character in unit)
    signed = has_sign and re.fullmatch(r"[A-Z]{0,3}\W([A-Z]{3})?", unit)
    return not unit or bool(signed or _UNIT.fullmatch(unit))


def if_plain(text: str) -> str:
    """DuckDB's SQL for a number that can be read one way only, and NULL for any other."""
    plain = f"TRY_CAST({text} AS DOUBLE)"
    certain = f"abs({plain}) < {LARGEST} AND ({text} NOT LIKE '%.___' OR contains({text}, 'e'))"
    return f"CASE WHEN {certain} THEN {plain} END"


def with_shapes(engine: Engine, rows: str, roles: list[str]) -> str:
    """`rows` with each role's `ROLE_shape`, NULL where it is plain, and `ROLE_digits`."""
    odd = engine.keep(
        " UNION ".join(
            f"""SELECT DISTINCT {role}_text AS spelt FROM {rows}
            WHERE {role}_plain IS NULL AND {role}_text IS NOT NULL"""
            for role in roles
        )
    )
    if not engine.row(f"SELECT count(*) AS n FROM {odd}")["n"]:
        columns = (f"CAST(NULL AS STRING) AS {r}_shape, {r}_plain AS {r}_digits" for r in roles)
        return f"(SELECT *, {', '.join(columns)} FROM {rows})"
    parts = """spelt, translate(spelt, '012345678', '999999999') AS shape,
        TRY_CAST(regexp_replace(spelt, '[^0-9]+', '', 'g') AS DOUBLE) AS digits"""
    scanned = engine.scan([odd], lambda table: f"SELECT {parts} FROM {table}")
    parted = engine.keep(f"SELECT * FROM {scanned}")
    columns = (
        f"{r}_odd.shape AS {r}_shape, coalesce({r}_plain, {r}_odd.digits) AS {r}_digits"
        for r in roles
    )
    joins = (f"LEFT JOIN {parted} AS {r}_odd ON {r}_odd.spelt = {r}_text" for r in roles)
    return f"(SELECT r.*, {', '.join(columns)} FROM {rows} AS r {' '.join(joins)})"


def divisors(
    cells: "Cells", roles: list[str], decimal: str | None, exact: bool
) -> tuple[pa.Table, dict[str, str]]:
    """The `divisor` for each `shape` in the roles' columns, and each role's unit.

    The columns share their evidence of the decimal mark. `exact` says that a program wrote them.
    """
    found = cells.engine.fetch(
        " UNION ALL ".join(
            f"""(SELECT '{role}' AS role, {role}_shape AS shape, min({role}_text) AS example,
                    max(abs({role}_digits)) AS digits,
                    count(CASE WHEN {role}_text LIKE '%.%' THEN 1 END) AS points
                FROM {cells.sql} GROUP BY {role}_shape LIMIT {MAX_SHAPES})"""
            for role in roles
        )
    ).to_pylist()
    marks = {"." for row in found if row["shape"] is None and row["points"]}
    found = sorted((row for row in found if row["shape"]), key=lambda row: row["example"])

    def refuse(row: dict[str, str], problem: str) -> None:
        table = cells.engine.upload(pa.table({"shape": [row["shape"]]}))
        cells.refuse(f"{row['role']}_shape IN (SELECT shape FROM {table})", row["role"], problem)

    shapes: dict[str, Shape] = {}
    units: dict[str, str] = {}
    for row in found:
        shape = Shape.of(row["shape"], row["example"])
        if shape is None or row["digits"] is None:
            refuse(row, "is not a number. Correct it, or choose another column.")
            continue
        if row["digits"] / max(map(abs, shape.divisors.values())) >= LARGEST:
            refuse(row, f"is over the limit of {LARGEST:,.0f}. Correct it.")
        mixed = shape.unit and units.setdefault(row["role"], shape.unit) != shape.unit
        if mixed and not any(role.startswith("currency") for role in cells.wanted.text):
            other = units[row["role"]]
            refuse(row, f"is in {shape.unit} and others in {other}. Convert them to one currency.")
        if decimal and decimal not in shape.divisors:
            refuse(row, f"does not have {decimal!r} as its decimal mark. Check --decimal.")
        if len(shape.divisors) == 1:
            marks.update(shape.divisors)
        shapes[row["shape"]] = shape

    settled = decimal or (next(iter(marks)) if len(marks) == 1 else None)
    result = {}
    for row in found:
        shape = shapes[row["shape"]]
        mark = (
            "." if exact and not decimal and re.fullmatch(r"-?9+\.999", row["shape"]) else settled
        )
        if shape.doubtful and not mark and cells.wanted.counts:
            mark = "," if "." in row["shape"] else "."
        if shape.doubtful and not mark:
            refuse(
                row,
                "could be thousands or decimals, and no other value settles it. "
                "Give --decimal point or --decimal comma.",
            )
        result[row["shape"]] = shape.divisors.get(mark or "") or next(iter(shape.divisors.values()))
    table = {
        "shape": pa.array(result, pa.string()),
        "divisor": pa.array(result.values(), pa.float64()),
    }
    return pa.table(table), units
