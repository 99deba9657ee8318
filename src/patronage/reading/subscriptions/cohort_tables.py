"""Put a grid of counts on one clock: each cohort by tenure, and how old each is now."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patronage.arrays import Array
from patronage.dates import from_day_number
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.sources.source import Source
from patronage.reading.subscriptions.clock import Clock
from patronage.reading.subscriptions.data import (
    MAX_POOLS,
    MAX_TENURE,
    NO_PRICE,
    Cohorts,
    CohortTables,
)
from patronage.reading.subscriptions.grids import Grid, Shape, place, read_grids
from patronage.reading.subscriptions.labels import label_days, label_numbers, named_clock

NOMINAL_SIZE = 1000
"""Of a cohort that is given only in percent."""


@dataclass(frozen=True)
class Timing:
    tenures: Array
    """Of each cell of the grid."""
    joined: Array | None
    """Each cohort's period, counted from the first cohort's, if the labels tell."""
    clock: Clock | None = None
    """If dates show it."""
    first_day: int | None = None


def read_cohort_tables(
    source: Source, shape: Shape, clock: Clock | None, price: float | None
) -> CohortTables:
    grids = read_grids(source, shape)
    if len(grids.by_segment) > MAX_POOLS:
        raise InputError(f"{source.name} has more than {MAX_POOLS} segments. Merge the small ones.")
    timings = {key: _timing(source, shape, grid) for key, grid in grids.by_segment.items()}
    shown = next((timing.clock for timing in timings.values() if timing.clock), None)
    clock = clock or shown or named_clock([shape.period] if shape.period else shape.values)
    if not clock:
        raise InputError(
            f"{source.name} does not say how long its periods are. Give --period month (or week, "
            "quarter, year)."
        )
    tables, ends, nominal = {}, [], False
    for key, grid in grids.by_segment.items():
        timing = timings[key]
        counts, shares = _counts(grid, timing.tenures, grids.in_percent)
        nominal |= shares
        dated = timing.first_day is not None and timing.clock == clock
        joined = timing.joined if dated or timing.clock is None else None
        tables[key] = cohorts = _cohorts(source.name, grid, counts, joined)
        _check(cohorts, grid, timing, lambda *cell: place(source, shape, *cell))
        ends += [int(clock.renewal(timing.first_day, cohorts.age + 1)) - 1] if dated else []
    text = f"The table gives shares and no sizes, so each cohort is taken as {NOMINAL_SIZE:,}."
    return CohortTables(
        engine=source.engine,
        name=source.name,
        last_day=from_day_number(max(ends)) if ends else None,
        columns=shape.columns,
        rows_read=grids.rows,
        notes=(*grids.notes, *[Note("nominal_size", text)] * nominal, *[NO_PRICE] * (not price)),
        traits=tuple(filter(None, [shape.segment])),
        tables=tables,
        clock=clock,
        price=price or 1.0,
        in_percent=nominal,
    )


def _timing(source: Source, shape: Shape, grid: Grid) -> Timing:
    """Columns are either tenures or calendar periods."""
    known = np.nan_to_num(grid.values) > 0
    starts, dates = (label_days(source, labels) for labels in (grid.labels, grid.periods))
    if dates is not None and len(dates) > 1:
        clock = Clock.near(np.diff(np.sort(dates)).min())
        if not clock:
            raise InputError(
                f"{source.name}: its periods are not weeks, months, quarters or years."
            )
        joins = np.where(known, dates, dates.max()).min(axis=1) if starts is None else starts
        first = int(min(joins.min(), dates.min()))
        joined, columns = (np.round((d - first) / clock.length).astype(int) for d in (joins, dates))
        first_day = int(clock.renewal(first, joined.min()))
        return Timing(columns - joined[:, None], joined - joined.min(), clock, first_day)
    columns, numbers = label_numbers(grid.periods), label_numbers(grid.labels)
    if columns is None or np.ptp(columns) > MAX_TENURE:
        raise InputError(
            f"{source.name}: its periods must be dates, or whole numbers up to {MAX_TENURE:,}, "
            f"but they run from {grid.periods[0]!r} to {grid.periods[-1]!r}."
        )
    first_known = np.where(known, columns, columns.max()).min(axis=1)
    by_tenure = not shape.cohort or "tenure" in (shape.period or "").lower()
    # By calendar, later cohorts start further along, and every cohort reaches the last column.
    stepped = known[:, columns.argmax()].all() or (np.diff(first_known) > 0).all()
    if not by_tenure and grid.sizes is None and first_known.max() > columns.min() and stepped:
        matches = numbers is not None and (numbers <= first_known).all()
        joined = numbers if numbers is not None and matches else first_known
        return Timing(columns - joined[:, None], joined - joined.min())
    tenures = np.tile(columns, (len(grid.labels), 1))
    if starts is None:
        numbered = numbers is not None and grid.totals is not None
        return Timing(
            tenures, numbers - numbers.min() if numbers is not None and numbered else None
        )
    clock = named_clock([shape.period] if shape.period else shape.values)
    if not clock and (grid.totals is not None or np.ptp(columns) >= len(columns)):
        clock = Clock.near(np.diff(np.sort(starts)).min(initial=10**6))  # Not every count is here.
    clock = clock or _staircase(starts, np.where(known, columns, 0).max(axis=1))
    if not clock:
        return Timing(tenures, None)
    joined = np.round((starts - starts.min()) / clock.length).astype(int)
    return Timing(tenures, joined, clock, int(starts.min()))


def _staircase(starts: Array, last_tenures: Array) -> Clock | None:
    """A cohort that is one period older has one more count."""
    order = np.argsort(starts)
    gaps, steps = np.diff(starts[order]), -np.diff(last_tenures[order])
    lengths = gaps[steps > 0] / steps[steps > 0]
    return Clock.near(float(np.median(lengths))) if len(lengths) else None


def _counts(grid: Grid, tenures: Array, in_percent: bool) -> tuple[Array, bool]:
    """By tenure, with the size at 0; and whether that size is only nominal."""
    seen = ~np.isnan(grid.values) & (tenures >= 0)
    counts = np.full((len(grid.labels), tenures[seen].max(initial=0) + 1), np.nan)
    counts[np.nonzero(seen)[0], tenures[seen]] = grid.values[seen]
    given = counts[~np.isnan(counts)]
    most, whole = given.max(initial=0), (given % 1 == 0).all()
    unit = 1.0 if in_percent or (most <= 1 and not whole) else None
    firsts = counts[:, ~np.isnan(counts).all(axis=0)][:, :1]
    if not unit and most <= 100:
        all_100 = (firsts == 100).all() and (grid.sizes is not None or len(counts) == 1)
        unit = 100.0 if all_100 or not whole else None
    sizes = grid.sizes
    if unit:
        sizes = np.full(len(counts), float(NOMINAL_SIZE)) if sizes is None else sizes
        counts, firsts = (part / unit * sizes[:, None] for part in (counts, firsts))
    from_one = np.isnan(counts[:, 0]).all() and tenures.min() == 1
    if from_one and (sizes is None or np.allclose(firsts[:, 0], sizes, equal_nan=True)):
        counts = counts[:, 1:]
    if sizes is not None:
        # Whoever left within period 0 paid once, like those who left at its end.
        counts[:, 0] = np.where(np.isnan(sizes), counts[:, 0], sizes)
    return counts, bool(unit) and grid.sizes is None


def _cohorts(name: str, grid: Grid, counts: Array, joined: Array | None) -> Cohorts:
    tenure = np.arange(counts.shape[1])
    last_seen = np.where(np.nan_to_num(counts) > 0, tenure, -1).max(axis=1, initial=-1)
    real = last_seen >= 0
    if not real.any():
        raise InputError(f"{name} holds no counts.")
    totals = None
    if joined is None:
        ages = np.where(np.isnan(counts), 0, tenure).max(axis=1)
        if len(ages) > 1 and not np.ptp(ages):  # Zeros stand for periods yet to come.
            ages = last_seen
    else:
        now = (joined + last_seen)[real].max()
        if grid.totals is not None:
            totals = grid.totals[~np.isnan(grid.totals)]
            now = max(now, len(totals) - 1)
        ages = now - joined
    if ages.max() > MAX_TENURE:
        raise InputError(
            f"{name} spans more than {MAX_TENURE:,} periods. Check its cohorts' dates."
        )
    padded = np.pad(counts, [(0, 0), (0, ages.max() + 1)], constant_values=np.nan)
    past = np.arange(ages.max() + 1) <= ages[:, None]
    counts = np.where(past, padded[:, : ages.max() + 1], np.nan)
    if (~np.isnan(counts)).sum(axis=1).max() > 1:
        totals = None  # Only needed where no cohort was counted twice.
    elif totals is not None and len(totals) != ages.max() + 1:
        raise InputError(f"{name} needs a total for each of its {ages.max() + 1} periods.")
    labels = np.array([label or "all" for label in grid.labels])
    return Cohorts(counts[real], ages[real].astype(int), labels[real], totals)


def _check(cohorts: Cohorts, grid: Grid, timing: Timing, where: Callable[[str, str], str]) -> None:
    for label, values, tenures in zip(grid.labels, grid.values, timing.tenures, strict=True):
        order = [i for i in np.argsort(tenures) if tenures[i] >= 0 and not np.isnan(values[i])]
        for before, after in zip([None, *order], order, strict=False):
            period, whose = grid.periods[after], f"cohort {label!r}" if label else "the count"
            if values[after] < 0:
                raise InputError(f"{where(label, period)}: {whose} is negative at {period!r}.")
            if before is not None and values[after] > values[before]:
                raise InputError(
                    f"{where(label, period)}: {whose} rises from {values[before]:g} to "
                    f"{values[after]:g} at {period!r}. Give a row per cohort, with how many of it "
                    "are still there: not how many left, nor each period's own rate. Count anyone "
                    "who came back in a later cohort."
                )
    for label, counts in zip(cohorts.labels, cohorts.counts, strict=True):
        if (counts > counts[0] * (1 + 1e-9)).any():
            raise InputError(
                f"{where(label, grid.periods[0])}: cohort {str(label)!r} has more active than its "
                f"size of {counts[0]:g}. Correct it, or remove the column taken for it."
            )
