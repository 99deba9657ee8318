"""Read chosen columns of a source as text, ids, days and numbers, or refuse the row that is not."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from patronage.engines.base import Engine
from patronage.engines.duck import literal
from patronage.errors import InputError, PatronageError
from patronage.notes import Note, counted
from patronage.reading.cells import days, numbers, texts
from patronage.reading.sources.parts import Part

if TYPE_CHECKING:
    from patronage.reading.sources.source import Source

_TOTAL = r"(?i)^\W*((grand|sub|overall)\W?)?(totals?|sum|summe|gesamt\w*|totaal|totale|average)\b"
_SKIPPED = {
    "empty_row": "left out as empty",
    "header_row": "left out as more of the header",
    "total_row": "left out as a total or a remark",
}


@dataclass(frozen=True)
class Wanted:
    """The source's column for each role."""

    text: Mapping[str, str]
    ids: Mapping[str, str]
    days: Mapping[str, str]
    numbers: Mapping[str, str]
    moments: bool = False
    """Whether to give each day role a `ROLE_moment`: the seconds into the day."""
    totals: bool = False
    """Whether rows of totals are data."""
    counts: bool = False
    """Whether the numbers count people, so that 1.234 is taken for thousands if nothing says."""

    @property
    def columns(self) -> dict[str, str]:
        return {**self.text, **self.ids, **self.days, **self.numbers}


@dataclass(frozen=True)
class Cells:
    source: "Source"
    wanted: Wanted
    sql: str
    """A FROM clause with a column per role, NULL where blank, and `part`: which file."""
    stored: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    skipped: int = 0
    """Rows that are not data, and so not in `sql`."""
    units: dict[str, str] = field(default_factory=dict)
    """What stood beside a role's numbers: a currency, or `%`, which divides them by 100."""

    @property
    def engine(self) -> Engine:
        return self.source.engine

    def refuse(self, where: str, role: str, problem: str) -> None:
        """If a row meets the SQL condition, say where it is and what is wrong with its `role`."""
        written = {name: f"{name}_text" for name in (*self.wanted.days, *self.wanted.numbers)}
        shown = {name: name for name in self.wanted.text if name == role} | written
        shown.setdefault(role, role)
        select = ", ".join(f"{column} AS {name}_shown" for name, column in shown.items())
        rows = self.engine.fetch(f"SELECT part, {select} FROM {self.sql} WHERE {where} LIMIT 1")
        for row in rows.to_pylist():
            cells = {self.wanted.columns[name]: row[f"{name}_shown"] for name in shown}
            place = self.source.parts[row["part"]].place({k: v for k, v in cells.items() if v})
            column = self.wanted.columns[role]
            raise InputError(f"{place}: {column} {(cells[column] or '')[:60]!r} {problem}")

    def drop(self) -> None:
        """Free the rows, once what is needed of them is stored elsewhere."""
        for table in self.stored:
            self.engine.drop(table)


def read_cells(source: "Source", wanted: Wanted) -> Cells:
    engine, zone = source.engine, source.spelling.time_zone
    scans = [_scan(source, wanted, number) for number in range(len(source.parts))]
    with explaining(source):
        table = engine.keep(" UNION ALL ".join(f"SELECT * FROM {scan} AS s" for scan in scans))
    raw = Cells(source, wanted, f"(SELECT * FROM {table} WHERE skipped IS NULL)", (table,))
    notes, skipped = _skipped(source, table)
    for role in wanted.ids:
        raw.refuse(
            f"{role}_rounded",
            role,
            "was rounded by a spreadsheet, which merges customers. Export again, with ids as text.",
        )
    columns, joins, units = [], [], dict[str, str]()
    if wanted.days:
        calendar = engine.upload(days.calendar(raw, list(wanted.days), source.spelling))
        for role in wanted.days:
            joins.append(f"LEFT JOIN {calendar} AS {role}_of ON {role}_of.spelt = r.{role}_spelt")
            columns.append(f"{role}_of.day AS {role}")
    if wanted.numbers:
        raw = replace(raw, sql=numbers.with_shapes(engine, raw.sql, list(wanted.numbers)))
        exact = all(part.exact_numbers for part in source.parts)
        shapes, units = numbers.divisors(raw, list(wanted.numbers), source.spelling.decimal, exact)
        divisors = engine.upload(shapes) if len(shapes) else None
        for role in wanted.numbers:
            if divisors:
                joins.append(
                    f"LEFT JOIN {divisors} AS {role}_of ON {role}_of.shape = r.{role}_shape"
                )
            divisor = f" / coalesce({role}_of.divisor, 1)" * bool(divisors)
            columns.append(f"r.{role}_digits{divisor} AS {role}")
    sql = f"(SELECT {', '.join(['r.*', *columns])} FROM {raw.sql} AS r {' '.join(joins)})"
    cells = replace(raw, sql=sql, notes=notes, skipped=skipped, units=units)
    return _in_zone(cells, zone) if zone and wanted.days else cells


@contextmanager
def explaining(source: "Source") -> Iterator[None]:
    """Turn the engine's failure to read a file into the line and the cause."""
    try:
        yield
    except PatronageError:
        raise
    except Exception as error:  # Spark wraps what DuckDB raised in its executors.
        if not is_about_data(error):
            raise
        for part in source.parts:
            if part.diagnose:
                part.diagnose()
        cause = next(line for line in str(error).splitlines() if "Error" in line)
        raise InputError(f"{source.name} cannot be read ({cause}). Save it again.") from None


def is_about_data(error: Exception) -> bool:
    kinds = ("CSV Error", "Invalid Input Error", "Conversion Error", "IO Error", "Invalid Error")
    return not isinstance(error, PatronageError) and any(kind in str(error) for kind in kinds)


def _scan(source: "Source", wanted: Wanted, number: int) -> str:
    part, zone = source.parts[number], source.spelling.time_zone
    at = {role: part.position(name) for role, name in wanted.columns.items()}
    timed = list(wanted.days) if wanted.moments or zone else []
    steps = [
        [f"{part.text(i)} AS raw_{i}" for i in {0, *at.values()}],
        [f"{texts.trimmed(f'raw_{i}')} AS cell_{i}" for i in {0, *at.values()}],
        ["*"]
        + [f"{texts.value(f'cell_{at[r]}')} AS {r}_text" for r in (*wanted.days, *wanted.numbers)],
        ["*"] + [f"{days.as_written(f'{r}_text')} AS {r}_written" for r in wanted.days],
        ["*"] + [f"{days.clock_parts(f'{r}_written')} AS {r}_clock" for r in timed],
        [f"{number} AS part", f"{_why_skipped(part, wanted, at)} AS skipped"]
        + [f"cell_{at[r]} AS {r}" for r in wanted.text]
        + [f"{texts.identifier(f'cell_{at[r]}')} AS {r}" for r in wanted.ids]
        + [f"{texts.is_rounded(f'cell_{at[r]}')} AS {r}_rounded" for r in wanted.ids]
        + [f"{r}_text, {days.day_part(f'{r}_written')} AS {r}_spelt" for r in wanted.days]
        + [f"{days.seconds(f'{r}_clock', bool(zone))} AS {r}_moment" for r in timed]
        + [f"{r}_text, {numbers.if_plain(f'{r}_text')} AS {r}_plain" for r in wanted.numbers],
    ]

    def query(rows: str) -> str:
        for columns in steps:
            rows = f"(SELECT {', '.join(columns)} FROM {rows})"
        return rows[1:-1]

    return source.engine.scan([part.relation], query)


def _why_skipped(part: Part, wanted: Wanted, at: Mapping[str, int]) -> str:
    """DuckDB's SQL for the reason that a row is not data. Most are seen at once to be data."""
    cells = [f"cell_{i}" for i in sorted({0, *at.values()})]
    dated = [f"cell_{at[role]} BETWEEN '0' AND ':'" for role in wanted.days]
    names = [f"cell_{i} = {literal(part.header[i])}" for i in set(at.values()) if part.header[i]]
    is_header = " AND ".join(f"coalesce({name}, true)" for name in names)
    labels = cells if wanted.days else cells[:1]
    is_total = " OR ".join(f"regexp_matches({cell}, '{_TOTAL}')" for cell in labels)
    is_total = "false" if wanted.totals else is_total
    has_date = " OR ".join(
        f"regexp_matches(cell_{at[r]}, '[0-9].*[0-9]{{2}}')" for r in wanted.days
    )
    others = f"coalesce({', '.join([*cells[1:], 'NULL'])})"
    is_remark = "regexp_matches(cell_0, '^[#`*]|^\\pL\\S* \\S+ \\S*\\pL|^\\pL[^0-9]*: ')"
    return f"""CASE WHEN {" OR ".join([*dated, "false"])} THEN NULL
        WHEN coalesce({", ".join(cells)}) IS NULL THEN 'empty_row'
        WHEN {len(cells) > 1} AND {others} IS NULL AND {is_remark} THEN 'total_row'
        WHEN ({" OR ".join(names)}) AND {is_header} THEN 'header_row'
        WHEN ({is_total}) AND NOT coalesce({has_date or "false"}, false) THEN 'total_row' END"""


def _skipped(source: "Source", table: str) -> tuple[tuple[Note, ...], int]:
    found = source.engine.fetch(f"SELECT skipped, count(*) AS n FROM {table} GROUP BY skipped")
    counts = dict(zip(found["skipped"].to_pylist(), found["n"].to_pylist(), strict=True))
    if not counts.pop(None, 0):
        raise InputError(f"{source.name} has a header but no rows. Export it again.")
    counts["header_row"] = counts.get("header_row", 0) + sum(p.units_row for p in source.parts)
    notes = [
        Note(reason, f"{counted(counts[reason], 'row')} {words}.", counts[reason], left_out=True)
        for reason, words in _SKIPPED.items()
        if counts.get(reason)
    ]
    return (*source.notes, *notes), sum(counts.values())


def _in_zone(cells: Cells, zone: str) -> Cells:
    """Move each day to the zone's clock. Dates without times stay as they are."""
    engine, roles = cells.engine, list(cells.wanted.days)
    for role in roles:
        problem = "names a zone that is not known here. Write it as an offset, like +02:00."
        cells.refuse(f"{role} IS NOT NULL AND {role}_moment IS NULL", role, problem)
    latest = ", ".join(f"max(abs({role}_moment)) AS {role}" for role in roles)
    timed = [role for role, most in engine.row(f"SELECT {latest} FROM {cells.sql}").items() if most]
    if not timed:
        note = Note("time_zone", "The dates have no times, so --time-zone changes nothing.")
        return replace(cells, notes=(*cells.notes, note))
    changes = []
    for role in timed:
        shown = days.on_clock(role, f"{role}_moment", zone)
        bare = f"{role}_text = {role}_spelt"
        changes += [
            f"CASE WHEN {bare} THEN {role} ELSE CAST(floor({shown} / 86400) AS INT) END AS {role}",
            f"CAST({shown} % 86400 AS INT) AS {role}_moment",
        ]
    joined = engine.keep(f"SELECT * FROM {cells.sql}")
    moved = engine.scan([joined], lambda t: f"SELECT * REPLACE ({', '.join(changes)}) FROM {t}")
    table = engine.keep(f"SELECT * FROM {moved}")
    replace(cells, stored=(*cells.stored, joined)).drop()
    note = Note("time_zone", f"Days are cut in {zone}. Times that name no zone were taken as UTC.")
    return replace(cells, sql=table, stored=(table,), notes=(*cells.notes, note))
