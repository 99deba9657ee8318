"""A valued customer base in the one shape that every decision reads, and what they hand back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array
from patronage.dates import month_end
from patronage.engines.base import Engine
from patronage.engines.table import Table
from patronage.forecasting.forecaster import Newcomer
from patronage.forecasting.plan import Plan
from patronage.notes import Note

ACTIVITIES = ("active", "at risk", "one-time", "lapsed")
MONEY = frozenset(
    {"revenue", "expected_revenue", "clv", "share_of_value"}
    | {"new_customer_revenue", "cumulative_revenue_per_customer"}
)


class Unsupported(Exception):
    """The data cannot answer this question. The message is a sentence that says why."""


@dataclass(frozen=True)
class Answer:
    """What a question adds to a result."""

    tables: dict[str, Table] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class Timeline:
    """Each month's joiners, month by month. Matrices have a row per cohort."""

    first_day: date
    as_of: date
    sizes: Array
    revenue: Array
    """A column per calendar month, like the rows."""
    active: Array
    """Customers who bought, or who were subscribed. NaN where a sample holds none of the cohort."""
    monthly: dict[str, Array]
    """Exact totals by calendar month: `revenue`, and perhaps `orders`."""
    forecast: Array
    """Revenue, a column per month of the plan."""
    forecast_active: Array | None = None
    sampled_customers: int | None = None

    @cached_property
    def months(self) -> Array:
        return months_between(self.first_day, self.as_of)

    @cached_property
    def partial(self) -> Array:
        """Which months the data covers only in part."""
        partial = np.zeros(len(self.months), bool)
        partial[0] = self.first_day.day > 1
        partial[-1] |= self.as_of < month_end(self.as_of)
        return partial


@dataclass(frozen=True)
class Base:
    """Today's customers, valued.

    `customers` is a FROM clause with a row for each: `customer_id`; `first_day`; `joined`, 1
    unless the row is a cohort; `usual`, 0 for an outlier;
    `label`, their
    value in the column to group by; `first_amount`, `revenue`, `expected_revenue`,
    `present_value` (of revenue) and `clv`; `activity`, a position in `ACTIVITIES`;
    `yearly_revenue`; `chance_of_loss`; and the `evidence` columns.
    """

    engine: Engine
    customers: str
    plan: Plan
    count: int
    revenue: float
    clv: float
    present_values: Array
    """Of revenue, at each of the plan's discounts."""
    margin: float
    first_amount: float
    newcomer: Newcomer
    timeline: Timeline | Unsupported
    reason: str
    """SQL for the sentence that says why a customer is at risk."""
    evidence: Sequence[str] = ()
    has_amounts: bool = True
    own_margins: bool = False
    """Whether each customer's margin comes from a cost column."""
    contractual: bool = False
    """Whether joining days are real ones, where an order log only shows the first order in it."""

    individuals: bool = True
    """False if a row is a whole cohort."""

    @property
    def knows_margin(self) -> bool:
        return self.own_margins or self.plan.settings.margin is not None

    @property
    def past(self) -> Timeline:
        if isinstance(self.timeline, Unsupported):
            raise self.timeline
        return self.timeline

    def discount(self, months: Array) -> Array:
        return np.asarray((1 + self.plan.settings.discount) ** (-months / 12))

    def require_amounts(self) -> None:
        if not self.has_amounts:
            raise Unsupported("The data has no amounts.")

    def table(self, columns: Mapping[str, Any]) -> Table:
        """A small table. NaN becomes an empty cell, and money goes if there are no amounts."""
        kept = {
            name: pa.array(values, from_pandas=True)
            for name, values in columns.items()
            if self.has_amounts or name not in MONEY
        }
        return Table.of(kept, self.engine)


def months_between(first: date, last: date) -> Array:
    return np.arange(np.datetime64(first, "M"), np.datetime64(last, "M") + 1)


def month_index(day: str, start: date) -> str:
    """SQL for the calendar months from that of `start` to that of a day number."""
    on = f"date_from_unix_date({day})"
    return f"(year({on}) * 12 + month({on}) - {start.year * 12 + start.month})"


def ratio(top: Any, bottom: Any) -> Array:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def known(figure: Any) -> float | None:
    """A figure for the summary, which holds no NaN."""
    return None if np.isnan(figure) else float(figure)
