"""What `auto` knows of customers: a few sums for everyone, whole histories for a sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise

import numpy as np

from patronage.arrays import Array, Batch
from patronage.dates import YEAR, day_number
from patronage.engines.base import number
from patronage.fitting.covariates import Covariates
from patronage.reading.log import Orders
from patronage.summaries.outliers import ordinary_ceiling
from patronage.summaries.queries import purchase_days
from patronage.summaries.summary import Summary

SHORT_HALF_LIFE = 60
LONG_HALF_LIFE = 240
SAMPLE_CUSTOMERS = (2_000, 40_000)
SAMPLE_PURCHASES = 200_000
ORIGINS = 8
LONGEST_REACH = 4 * YEAR


def extras(as_of: date) -> dict[str, str]:
    """SQL aggregates over a customer's days. `Log.customers` is their twin for past days."""

    def faded(half_life: int) -> str:
        return f"exp((day - {day_number(as_of)}) * {number(np.log(2) / half_life)})"

    return {
        "largest": "max(amount)",
        "short_purchases": f"sum(CASE WHEN bought THEN {faded(SHORT_HALF_LIFE)} END)",
        "long_purchases": f"sum(CASE WHEN bought THEN {faded(LONG_HALF_LIFE)} END)",
        "long_gross": f"sum(CASE WHEN bought THEN {faded(LONG_HALF_LIFE)} * amount END)",
    }


def customers_of(rows: Batch, covariates: Covariates) -> Batch:
    """The columns that `auto` reads, from rows of a summary that has the `extras`."""
    exact = ["first_day", "last_day", "purchases", "gross", *covariates.codes]
    summed = ["largest", "short_purchases", "long_purchases", "long_gross"]
    return {name: rows[name] for name in exact} | {name: _steady(rows[name]) for name in summed}


def _steady(sums: Array) -> Array:
    """Drop the last bits, which depend on the order in which an engine added."""
    mantissa, exponent = np.frexp(sums)
    return np.asarray(np.ldexp(np.rint(mantissa * 2.0**36), exponent - 36))


def take(rows: Batch, which: Array) -> Batch:
    return {name: column[which] for name, column in rows.items()}


def month_of(day: Array | int) -> Array:
    """Months since January 1970."""
    return np.asarray(day).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def month_edges(after: int, until: int) -> Array:
    """`after`, each month's last day in between, and `until`."""
    months = np.arange(int(month_of(after + 1)), int(month_of(until))) + 1
    ends = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) - 1
    return np.concatenate([[after], ends, [until]])


@dataclass(frozen=True)
class Log:
    """Purchase days, sorted by customer and then by day."""

    customer: Array
    day: Array
    amount: Array
    codes: Batch
    """Covariates, by customer number."""

    def where(self, keep: Array) -> "Log":
        return Log(self.customer[keep], self.day[keep], self.amount[keep], self.codes)

    @cached_property
    def is_first(self) -> Array:
        return np.asarray(np.diff(self.customer, prepend=-1) != 0)

    @cached_property
    def opening(self) -> int:
        """The day that trading began, which a few stray early dates do not move."""
        return int(np.quantile(self.day, 0.002, method="lower"))

    def customers(self, as_of: int) -> Batch:
        starts = np.flatnonzero(self.is_first)
        ends = np.append(starts[1:], len(self.day))
        long = np.exp2((self.day - as_of) / LONG_HALF_LIFE)
        return {
            "first_day": self.day[starts],
            "last_day": self.day[ends - 1],
            "purchases": ends - starts,
            "gross": np.add.reduceat(self.amount, starts),
            "largest": np.maximum.reduceat(self.amount, starts),
            "short_purchases": np.add.reduceat(
                np.exp2((self.day - as_of) / SHORT_HALF_LIFE), starts
            ),
            "long_purchases": np.add.reduceat(long, starts),
            "long_gross": np.add.reduceat(long * self.amount, starts),
            **take(self.codes, self.customer[starts]),
        }


def sample_condition(summary: Summary) -> str:
    """Fewer customers where histories are long, more where repeat buyers are rare."""
    size = np.clip(SAMPLE_PURCHASES * summary.customers / summary.purchases, *SAMPLE_CUSTOMERS)
    rarity = 0.1 * summary.customers / max(summary.repeaters, 1)
    return summary.sample(int(size * np.clip(rarity, 1, 5)))


def sample_log(orders: Orders, summary: Summary, table: str, covariates: Covariates) -> Log:
    """Whole histories of some customers in `table`: the summary's, with covariate codes."""
    assert summary.as_of
    engine = summary.engine
    chosen = engine.keep(f"""
        SELECT {", ".join(["customer_id", *covariates.codes])},
            row_number() OVER (ORDER BY customer_id) - 1 AS place
        FROM {table} WHERE {sample_condition(summary)}""")
    rows = f"(SELECT * FROM {orders.table} WHERE customer_id IN (SELECT customer_id FROM {chosen}))"
    days = engine.arrays(f"""
        SELECT place, day, amount FROM ({purchase_days(orders, rows, summary.as_of)}) AS days
        JOIN {chosen} USING (customer_id) WHERE bought ORDER BY place, day""")
    columns = ", ".join(["place", *covariates.codes])
    codes = engine.arrays(f"SELECT {columns} FROM {chosen} ORDER BY place")
    engine.drop(chosen)
    # A mistyped fortune must not teach anything about other customers.
    amount = np.minimum(days["amount"], ordinary_ceiling(engine, summary.table, "largest")[0])
    return Log(
        days["place"].astype(np.int64),
        days["day"].astype(np.int64),
        _steady(amount),
        {name: codes[name] for name in covariates.codes},
    )


@dataclass(frozen=True)
class Rehearsal:
    """The customers known on a past day, and what they bought in up to a year after it."""

    edges: Array
    """That day, then the end of each month that followed."""
    next_origin: int
    customers: Batch
    later: Log
    """Its `customer` is a position in `customers`."""

    @property
    def origin(self) -> int:
        return int(self.edges[0])

    @cached_property
    def period(self) -> Array:
        """Of each later purchase."""
        return np.asarray(np.searchsorted(self.edges, self.later.day) - 1)


def rehearsals(log: Log, as_of: int) -> Iterator[Rehearsal]:
    """Evenly spaced past days to forecast from, the earliest first."""
    reach = min((as_of - log.opening) * ORIGINS / (ORIGINS + 2), LONGEST_REACH)
    origins = np.unique(as_of - np.linspace(0, reach, ORIGINS + 1).astype(int))
    for origin, next_origin in pairwise(origins.tolist()):
        past, end = log.where(log.day <= origin), min(origin + YEAR, as_of)
        known = past.customer[past.is_first]
        position = np.full(log.customer[-1] + 1, -1)
        position[known] = np.arange(len(known))
        who = position[log.customer]
        later = Log(who, log.day, log.amount, {}).where(
            (log.day > origin) & (log.day <= end) & (who >= 0)
        )
        yield Rehearsal(month_edges(origin, end), next_origin, past.customers(origin), later)
