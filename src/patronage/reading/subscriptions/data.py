"""Subscription data after reading: a list of subscribers, or counts of them by cohort."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from patronage.arrays import Array
from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.subscriptions.clock import Clock

MAX_TENURE = 2000
"""Renewals: nearly forty years of weekly billing."""
MAX_POOLS = 60
NO_PRICE = Note("no_price", "The data has no prices, so each payment counts as 1. Give --price.")


@dataclass(frozen=True, eq=False)
class Cohorts:
    """How many of each cohort were active at each tenure. Tenure 0 is the cohort's size."""

    counts: Array
    """A row per cohort, a column per tenure. NaN where not known."""
    ages: Array
    """Each cohort's tenure now."""
    labels: Array
    totals: Array | None = None
    """Everyone active in each period up to the present one, where the counts leave gaps."""
    seen: Array | None = None
    """Like `counts`, where some left our sight without leaving: the share really observed."""

    @property
    def age(self) -> int:
        return int(self.ages.max(initial=0))

    def before(self, periods: int) -> "Cohorts":
        """What was known that many periods ago."""
        joined, width = self.ages >= periods, self.age - periods + 1
        ages = self.ages[joined] - periods
        counts = np.where(np.arange(width) <= ages[:, None], self.counts[joined, :width], np.nan)
        totals = None if self.totals is None else self.totals[:width]
        return replace(self.only(joined, width), counts=counts, ages=ages, totals=totals)

    def only(self, rows: Array, width: int | None = None) -> "Cohorts":
        seen = None if self.seen is None else self.seen[rows, :width]
        return Cohorts(self.counts[rows, :width], self.ages[rows], self.labels[rows], seen=seen)

    def at(self, tenures: Array) -> Array:
        """Each cohort's count at its own tenure, or at each in its own row of tenures."""
        inside = (tenures >= 0) & (tenures < self.counts.shape[1])
        rows = np.arange(len(self.ages)).reshape(-1, *[1] * (tenures.ndim - 1))
        return np.where(inside, self.counts[rows, np.where(inside, tenures, 0)], np.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class Subscriptions:
    engine: Engine = field(repr=False)
    name: str
    last_day: date | None
    """None if the data has no dates."""
    columns: dict[str, str]
    """The source's column for each role."""
    rows_read: int
    amount_read: float | None = None
    """The sum of the price column, before anything was left out."""
    notes: tuple[Note, ...] = field(default=(), repr=False)
    traits: tuple[str, ...] = ()
    """Further columns that were kept, to group subscribers by or to use as covariates."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SubscriberList(Subscriptions):
    """`table` has a row per subscription that was ever paid for:

    `customer_id`; `start_day`, of the first payment; `end_day`, the first without service, or
    null; the `months` and `days` of its `Clock`; `price`; `switched`, 1 if another subscription
    took its place; and `trait_0`, `trait_1`... Undated lists get days that give the right tenures.
    """

    table: str = field(repr=False)
    has_repeats: bool
    """Whether any customer has more than one row."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CohortTables(Subscriptions):
    tables: dict[str | None, Cohorts] = field(repr=False)
    """By segment. The only key is None if there are no segments."""
    clock: Clock
    price: float
    in_percent: bool = False
    """Shares with no sizes, which say nothing of how precise they are."""


def parse_price(price: float) -> float:
    if not 0 < price < 1e15:
        raise InputError(f"The price must be a number above zero, not {price}.")
    return float(price)
