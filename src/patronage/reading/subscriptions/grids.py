"""Counts by cohort and period, from a long table, a spreadsheet triangle or retention curves."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from patronage.arrays import Array
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.account import rows_note
from patronage.reading.cells.reader import Wanted, read_cells
from patronage.reading.headers import CUSTOMER, Layout, choose, matching
from patronage.reading.sources.frames import INDEX
from patronage.reading.sources.source import Source

MAX_CELLS = 1_000_000
_PERIOD = "tenure*|age*|period*|t|renewal*|year*|month*|quarter*|week*|*sincestart|*sincesignup"
_COUNT = "subscribers|customers|users|members|count|n"
LAYOUT = Layout(
    "cohort table",
    (),
    {
        "cohort": ("cohort*|*cohort", "signup*|start*|acquisition*|join*|vintage"),
        "period": ("tenure*", _PERIOD, "date"),
        "active": (f"active*|survivors|surviving|retained|remaining|alive|{_COUNT}", "*retention*"),
        "size": (f"size|cohort size|new|new customers|new subscribers|acquired|initial|{_COUNT}",),
        "segment": ("segment", "plan", "tier", "product"),
    },
)
_PERIOD_HEADER = re.compile(r"(?i)(?!column )[a-z+ _.]{0,10}\d[\w ./:-]{0,20}")
_MONEY = re.compile(r"(?i)mrr|arr\b|arp[au]|spend|price|revenue|cost|cac|ltv|amount|value|[$€£]")
_TOTAL = re.compile(r"(?i)\W*(grand )?totals?\b.*|all( cohorts)?|sum")
_AVERAGE = re.compile(r"(?i)\W*(weighted )?(average|avg|mean)\b.*")


@dataclass(frozen=True)
class Shape:
    """Which columns say what. Without `period`, the `values` columns are the periods."""

    cohort: str | None
    period: str | None
    values: list[str]
    size: str | None = None
    segment: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        counts = self.values[0] + f" to {self.values[-1]}" * (len(self.values) > 1)
        roles = {"cohort": self.cohort, "period": self.period, "active": counts}
        roles |= {"size": self.size, "segment": self.segment}
        return {role: name for role, name in roles.items() if name}


@dataclass(frozen=True)
class Grid:
    """A row per cohort and a column per period, as they were labelled. NaN where blank."""

    labels: list[str]
    periods: list[str]
    values: Array
    sizes: Array | None
    totals: Array | None


@dataclass(frozen=True)
class Grids:
    by_segment: dict[str | None, Grid]
    in_percent: bool
    """Whether the values had percent signs, and so are shares of 1."""
    rows: int
    notes: tuple[Note, ...]


def grid_shape(source: Source, keep: list[str]) -> Shape | None:
    """None if this is no table of counts. `keep` may name a column of segments."""
    header = source.header
    if matching(header, CUSTOMER[0]):
        return None
    segment = source.find(keep[0], "--by") if keep else choose(source, LAYOUT, "segment")

    def find(role: str, *taken: str | None) -> str | None:
        free = [name for name in header if name not in (segment, *taken)]
        ranks = (matching(free, names) for names in LAYOUT.columns[role])
        return next((found[0] for found in ranks if found), None)

    periods = [name for name in header[1:] if _PERIOD_HEADER.fullmatch(name)]
    if len(periods) >= 2 and len(periods) >= len(header) - 4:
        size = find("size", *periods)
        before = header[: header.index(periods[-1])]
        others = [name for name in before if name not in (segment, size, *periods)]
        cohort = find("cohort", size, *periods) or next(iter(others), None)
        cohort = cohort or (INDEX if INDEX in header else None)
        # Figures between the cohort and its counts can only be its size.
        unknown = [name for name in others if name != cohort and not _MONEY.search(name)]
        unknown = [name for name in unknown if _holds_figures(source, name)]
        if len(unknown) > (not size):
            raise InputError(
                f"{source.name}: cannot tell what the column {unknown[-1]!r} holds. Name it as a "
                "period, or as size; or remove it."
            )
        return Shape(cohort, None, periods, size or next(iter(unknown), None), segment)
    sizes = matching(header, "size|cohort size")
    cohort = find("cohort", *sizes)
    period = find("period", cohort)
    active = find("active", cohort, period)
    if cohort and period and active:
        return Shape(cohort, period, [active], next(iter(sizes), None), segment)
    curves = (
        [active] if active else [name for name in header if name not in (period, segment, INDEX)]
    )
    numeric = all(_holds_figures(source, name) for name in curves)
    is_curve = period and period == header[0] and period.lower() != "date" and numeric and curves
    return Shape(None, period, curves, None, segment) if is_curve else None


def _holds_figures(source: Source, name: str) -> bool:
    cells = list(filter(None, source.sample[name]))[:3]
    return bool(cells) and all(re.fullmatch(r"[\d\s.,'%eE+]+", cell) for cell in cells)


def read_grids(source: Source, shape: Shape) -> Grids:
    labels = {"cohort": shape.cohort, "period": shape.period, "segment": shape.segment}
    numbers = {f"value_{i}": name for i, name in enumerate(shape.values)}
    wanted = Wanted(
        {role: name for role, name in labels.items() if name},
        {},
        {},
        numbers | ({"size": shape.size} if shape.size else {}),
        totals=bool(shape.cohort),
        counts=True,
    )
    cells = read_cells(source, wanted)
    if money := [unit for unit in cells.units.values() if unit != "%"]:
        raise InputError(
            f"{source.name} holds money ({money[0]}). Give counts of subscribers, and a --price."
        )
    if shape.cohort:
        counted = " OR ".join(f"{role} IS NOT NULL" for role in numbers)
        cells.refuse(f"cohort IS NULL AND ({counted})", "cohort", "is blank. Name each cohort.")
    most = MAX_CELLS // len(numbers)
    rows = source.engine.fetch(f"SELECT {', '.join(wanted.columns)} FROM {cells.sql} LIMIT {most}")
    cells.drop()
    if len(rows) == most:
        raise InputError(f"{source.name} has over {MAX_CELLS:,} counts. Use a longer period.")
    found: dict[str | None, dict[tuple[str, str], float]] = {}
    sizes: dict[tuple[str | None, str], float] = {}
    for row in rows.to_pylist():
        label = row.get("cohort") or ""
        for role, column in numbers.items():
            if row[role] is None or _AVERAGE.fullmatch(label):
                continue
            several = shape.period and len(numbers) > 1
            segment = column if several else row["segment"] or "" if shape.segment else None
            cell = (label, row["period"] or "" if shape.period else column)
            if cell in found.setdefault(segment, {}):
                raise InputError(
                    f"{place(source, shape, *cell)}: cohort {label!r} has two counts for period "
                    f"{cell[1]!r}. Add them up, or name the column that parts them with --by."
                )
            found[segment][cell] = row[role]
        if row.get("size") is not None:
            sizes[row["segment"] or "" if shape.segment else None, label] = row["size"]
    if not found:
        raise InputError(f"{source.name} holds no counts.")
    averages = sum(bool(_AVERAGE.fullmatch(row.get("cohort") or "")) for row in rows.to_pylist())
    skipped = rows_note("average_row", averages, None, "of averages left out", left_out=True)
    notes = (*cells.notes, *[skipped] * bool(averages))
    grids = {segment: _grid(shape, own, segment, sizes) for segment, own in sorted(found.items())}
    return Grids(grids, "%" in cells.units.values(), len(rows) + cells.skipped, notes)


def _grid(
    shape: Shape, cells: dict[tuple[str, str], float], segment: str | None, sizes: dict[Any, float]
) -> Grid:
    names = {label for label, _ in cells} | {label for own, label in sizes if own == segment}
    labels = sorted(
        (n for n in names if not _TOTAL.fullmatch(n) and not _AVERAGE.fullmatch(n)), key=_natural
    )
    periods = sorted({p for _, p in cells}, key=_natural) if shape.period else shape.values

    def line(label: str) -> list[float]:
        return [cells.get((label, period), np.nan) for period in periods]

    totals = next((np.array(line(name)) for name in names if _TOTAL.fullmatch(name)), None)
    known = np.array([sizes.get((segment, label), np.nan) for label in labels])
    values = np.array([line(label) for label in labels]).reshape(len(labels), len(periods))
    return Grid(labels, periods, values, known if shape.size else None, totals)


def _natural(label: str) -> list[str]:
    return [part.zfill(12) for part in re.split(r"(\d+)", label)]


def place(source: Source, shape: Shape, label: str, period: str) -> str:
    """Where a count is, as in `cohorts.csv, line 7`."""
    cells = {shape.cohort: label, shape.period: period}
    return source.parts[0].place({name: text for name, text in cells.items() if name})
