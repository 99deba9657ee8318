"""Subscription data as it stood on one day, in pools that each follow one retention curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.contracts.holdout import Rehearsals
from patronage.dates import UNDATED, day_number, from_day_number
from patronage.errors import InputError
from patronage.notes import Note, counted
from patronage.reading.subscriptions.clock import Clock, renewals_sql
from patronage.reading.subscriptions.data import (
    MAX_POOLS,
    MAX_TENURE,
    Cohorts,
    CohortTables,
    SubscriberList,
    Subscriptions,
)


@dataclass(frozen=True, eq=False)
class Pool:
    clock: Clock
    level: str | None
    """Of the column that subscribers are grouped by."""
    cohorts: Cohorts
    price: float
    """The mean over everyone who joined."""

    @property
    def name(self) -> str:
        return pool_name(self.clock, self.level)

    @cached_property
    def rehearsals(self) -> Rehearsals:
        return Rehearsals(self.cohorts)


def pool_name(clock: Clock, level: str | None) -> str:
    return clock.adjective if level is None else f"{level or '(missing)'}, {clock.adjective}"


@dataclass(frozen=True, eq=False)
class Standing:
    data: Subscriptions
    as_of: date | None
    by: str | None
    pools: list[Pool]
    wholes: list[Pool]
    """Everyone on each clock, whatever their level."""
    table: str | None = None
    """For a list: its columns, with `pool_number`, `age` (renewals come due), `term` (payments in
    all, if it ever ends), `payments`, `lapsed` (1 if a renewal came due and was not paid),
    `active`, and `remaining` (payments before an end that is already known, else -1)."""
    notes: tuple[Note, ...] = ()

    @property
    def day(self) -> int:
        return day_number(self.as_of or UNDATED)

    @property
    def on_calendar(self) -> bool:
        """Whether leavers can be placed in time, as a latest period's retention needs."""
        return self.table is None or self.data.last_day is not None


def stand(data: Subscriptions, as_of: date | None = None, by: str | None = None) -> Standing:
    if isinstance(data, CohortTables):
        return _of_tables(data, as_of)
    assert isinstance(data, SubscriberList)
    if as_of and not data.last_day:
        raise InputError(f"{data.name} has tenures and no dates, so --as-of cannot apply to it.")
    return _of_list(data, as_of or data.last_day, by)


def _of_tables(data: CohortTables, as_of: date | None) -> Standing:
    tables, notes = data.tables, []
    if as_of and data.last_day:
        following = day_number(data.last_day) + 1
        later = -1 - int(data.clock.renewals(following, day_number(as_of)))
        if not 0 <= later <= max(cohorts.age for cohorts in tables.values()):
            raise InputError(
                f"{data.name} says nothing of {as_of}. Its periods end on {data.last_day}: "
                "give a day within them."
            )
        as_of = from_day_number(int(data.clock.renewal(following, -later)) - 1)
        tables = {level: c.before(later) for level, c in tables.items() if c.age >= later}
        text = f"Counts of the {counted(later, 'period')} after {as_of} were not used."
        notes += [Note("after_as_of", text)] * (later > 0)
    pools = [Pool(data.clock, level, cohorts, data.price) for level, cohorts in tables.items()]
    wholes = pools
    if pools[0].level is not None:
        wholes = [Pool(data.clock, None, _together(list(tables.values())), data.price)]
    return Standing(data, as_of or data.last_day, None, pools, wholes, notes=tuple(notes))


def _together(tables: list[Cohorts]) -> Cohorts:
    tenures = np.arange(max(cohorts.age for cohorts in tables) + 1)
    parts = [(c.at(np.tile(tenures, (len(c.ages), 1))), c.ages, c.labels) for c in tables]
    counts, ages, labels = map(np.concatenate, zip(*parts, strict=True))
    return Cohorts(counts, ages, labels)


def _of_list(data: SubscriberList, as_of: date | None, by: str | None) -> Standing:
    engine, day = data.engine, day_number(as_of or UNDATED)
    if by and by not in data.traits:
        raise InputError(f"Grouping needs the column {by!r}. Read the data with it kept.")
    level = f"trait_{data.traits.index(by)}" if by else "''"
    keys = engine.fetch(f"""
        SELECT DISTINCT months, days, {level} AS pool_level FROM {data.table}
        WHERE start_day <= {day} ORDER BY 1, 2, 3 LIMIT {MAX_POOLS + 1}""")
    if not len(keys):
        raise InputError(f"{data.name}: nobody had subscribed by {as_of}. Give a later day.")
    if len(keys) > MAX_POOLS:
        raise InputError(
            f"{data.name} would need more than {MAX_POOLS} retention curves, one for each billing "
            "period and value of --by. Use --covariate for a column with many values."
        )
    numbers = engine.upload(
        pa.table([*keys.columns, range(len(keys))], ["m", "d", "pool_level", "pool_number"])
    )
    # Seen from before the export, an end still to come is hindsight and not a schedule.
    known = f"end_day <= {day}" if as_of and as_of < (data.last_day or as_of) else "term > 0"
    table = engine.keep(f"""
        SELECT *, least(age + 1, coalesce(term, age + 1)) AS payments,
            CASE WHEN term <= age AND switched = 0 THEN 1 ELSE 0 END AS lapsed,
            CASE WHEN end_day <= {day} THEN 0 ELSE 1 END AS active,
            CASE WHEN {known} AND switched = 0 THEN greatest(term - age - 1, 0) ELSE -1
            END AS remaining
        FROM (SELECT t.*, pool_number, {renewals_sql("start_day", str(day))} AS age,
                1 + {renewals_sql("start_day", "(end_day - 1)")}
                + CASE WHEN end_day = start_day THEN 1 ELSE 0 END AS term
            FROM {data.table} AS t JOIN {numbers}
            ON months = m AND days = d AND {level} = pool_level
            WHERE start_day <= {day}) AS placed""")
    if engine.row(f"SELECT max(age) AS age FROM {table}")["age"] > MAX_TENURE:
        raise InputError(
            f"{data.name} spans more than {MAX_TENURE:,} renewals. Check its dates and --period."
        )
    rows = engine.arrays(f"""
        SELECT pool_number, age, payments, lapsed, count(*) AS count, sum(price) AS money
        FROM {table} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4""")

    def pool(clock: Clock, name: str | None, members: list[int]) -> Pool:
        own = {k: v[np.isin(rows["pool_number"], members)] for k, v in rows.items()}
        price = float(own["money"].sum() / own["count"].sum())
        return Pool(clock, name, _life_table(own, bool(as_of)), price)

    found = [(Clock(k["months"], k["days"]), k["pool_level"]) for k in keys.to_pylist()]
    pools = wholes = [pool(c, name if by else None, [i]) for i, (c, name) in enumerate(found)]
    if by:
        clocks = sorted({clock for clock, _ in found})
        wholes = [pool(c, None, [i for i, p in enumerate(pools) if p.clock == c]) for c in clocks]
    standing = Standing(data, as_of, by, pools, wholes, table)
    return replace(standing, notes=tuple(_notes(data, standing)))


def _life_table(rows: Batch, dated: bool) -> Cohorts:
    """Kaplan-Meier counts by cohort. Without dates a leaver's cohort is unknown: all are one."""
    faced = rows["payments"] - 1 + rows["lapsed"]
    ages, cohort = np.unique(rows["age"] if dated else 0 * faced + faced.max(), return_inverse=True)

    def by_tenure(weights: Array) -> Array:
        cells = np.zeros((len(ages), ages.max() + 1))
        np.add.at(cells, (cohort, faced), weights)
        return cells

    at_risk = by_tenure(rows["count"])[:, ::-1].cumsum(axis=1)[:, ::-1]
    kept = 1 - by_tenure(rows["count"] * rows["lapsed"]) / np.maximum(at_risk, 1)
    counts = at_risk[:, :1] * kept.cumprod(axis=1)
    seen = at_risk / np.maximum(np.hstack([counts[:, :1], counts[:, :-1]]), 1e-300)
    counts[np.arange(ages.max() + 1) > ages[:, None]] = np.nan
    return Cohorts(counts, ages.astype(int), ages.astype(str), seen=seen)


def _notes(data: SubscriberList, standing: Standing) -> Iterator[Note]:
    day, as_of = standing.day, standing.as_of
    seen = data.engine.row(f"""
        SELECT * FROM (SELECT count(*) AS late, sum(price) AS money FROM {data.table}
            WHERE start_day > {day}) AS a
        CROSS JOIN (SELECT count(*) AS ending FROM {standing.table}
            WHERE active = 1 AND remaining >= 0) AS b""")
    if seen["late"]:
        text = f"Left out {counted(seen['late'], 'row')} with a first payment after {as_of}."
        money = None if data.amount_read is None else seen["money"]
        yield Note("after_as_of", text, seen["late"], money, left_out=True)
    if seen["ending"]:
        text = f"An end is scheduled for {counted(seen['ending'], 'active subscription')}"
        yield Note("scheduled_end", f"{text}. No payment after it is counted.", seen["ending"])
    if as_of and data.last_day and (as_of - data.last_day).days > 31:
        text = f"The data stops on {data.last_day}, so nobody is taken to have left from then to"
        yield Note("as_of_after_data", f"{text} {as_of}.")
