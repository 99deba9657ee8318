"""What every fitted model of an order log can do, and what it hands back."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from patronage.arrays import Array, Batch, steps
from patronage.fitting.saved_model import Fit
from patronage.forecasting.plan import Plan
from patronage.notes import Note
from patronage.progress import step
from patronage.summaries.inputs import Purchases
from patronage.summaries.summary import Summary

NEWCOMER_MONTHS = 120


@dataclass(frozen=True)
class Forecast:
    """Money is revenue: the margin comes later. Without amounts, a purchase is worth 1."""

    table: str
    """The summary's columns, with `p_active`, `p_buy`, `expected_purchases`, `expected_revenue`
    and `present_value`. Where they apply: `discounted_purchases`, `p_active_later`, and
    `revenue_low` with `revenue_high`."""
    months: dict[str, Array]
    """`expected_purchases` and `expected_revenue` for each of the plan's months; with ranges,
    `revenue_low` and `revenue_high` too."""
    present_values: Array
    """Of the whole base, at each of the plan's discounts."""
    near_value: float
    """The part of the first of those that arrives within five years."""
    cohorts: dict[str, Array] = field(default_factory=dict)
    """If planned: `cohort` (months), and the two expected columns as cohorts by months."""
    total_range: tuple[float, float] | None = None
    """For all the revenue within the horizon."""
    value_range: tuple[float, float] | None = None
    """For the first of the present values."""
    notes: tuple[Note, ...] = field(default=())


@dataclass(frozen=True)
class Newcomer:
    """An average new customer, just after the first purchase, which is not counted here."""

    revenue_by_month: Array
    """Undiscounted, in each of the next `NEWCOMER_MONTHS` months."""
    present_values: Array
    """At each of the plan's discounts."""


class Scores(NamedTuple):
    """A batch of customers' forecasts, a row each."""

    columns: Batch
    purchases: Array
    """Cumulative, at the end of each of the plan's months."""
    revenue: Array
    """Likewise."""
    values: Array
    """Discounted revenue: within the near future, then at each of the plan's discounts."""


class Scoring(NamedTuple):
    table: str
    """The summary's table, with whatever else `score` reads."""
    score: Callable[[Batch], Scores]
    """Runs wherever the rows are, so it must hold no engine."""
    columns: Sequence[str]
    """Those of `Scores.columns` to keep: `p_active`, `p_buy` and any others."""


class Forecaster(Fit):
    @abstractmethod
    def summary(self, data: Purchases, as_of: date | None) -> Summary:
        """Summarise `data` in the way that `forecast` needs."""

    @abstractmethod
    def scoring(self, summary: Summary, plan: Plan) -> Scoring: ...

    def forecast(self, summary: Summary, plan: Plan, scoring: Scoring | None = None) -> Forecast:
        """Score every customer in one pass, and total the months on the way."""
        step("Forecasting each customer")
        source, score, names = scoring or self.scoring(summary, plan)
        cohorts, months = _cohort_months(summary, plan), len(plan.months)
        starts = cohorts.astype("datetime64[D]").astype(int)

        def scorer(rows: Batch) -> tuple[Batch, Array]:
            columns, purchases, revenue, values = score(rows)
            if len(starts) > 1:
                cohort = np.searchsorted(starts, rows["first_day"], side="right") - 1
                sums = [np.bincount(cohort, c, len(starts)) for c in (*purchases.T, *revenue.T)]
            else:
                sums = [purchases.sum(axis=0), revenue.sum(axis=0)]
            totals = {"expected_purchases": purchases[:, -1], "expected_revenue": revenue[:, -1]}
            totals["present_value"] = values[:, 1]
            return {**columns, **totals}, np.concatenate([*sums, values.sum(axis=0)])

        adds = [*names, "expected_purchases", "expected_revenue", "present_value"]
        table, totals = summary.engine.score(f"SELECT * FROM {source}", scorer, adds)
        flows, (near, *values) = np.split(totals, [2 * months * max(len(starts), 1)])
        by_cohort = dict(zip(adds[-3:-1], steps(flows.reshape(2, months, -1).mT), strict=True))
        return Forecast(
            table,
            {name: flow.sum(axis=0) for name, flow in by_cohort.items()},
            np.array(values),
            float(near),
            {"cohort": cohorts, **by_cohort} if len(cohorts) else {},
        )

    @abstractmethod
    def newcomer(self, summary: Summary, plan: Plan) -> Newcomer: ...

    def effects(self, level: float = 0.8) -> list[dict[str, Any]]:
        """What each covariate does, with an interval and a sentence."""
        return []


def _cohort_months(summary: Summary, plan: Plan) -> Array:
    if not (plan.by_cohort and summary.as_of):
        return np.array([], "datetime64[M]")
    first = summary.engine.row(f"SELECT min(first_day) AS day FROM {summary.table}")["day"]
    start = np.datetime64(first, "D").astype("datetime64[M]")
    return np.arange(start, np.datetime64(summary.as_of, "M") + 1)
