"""A whole subscriber base, valued: its customers, its months and its totals."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, tidy
from patronage.contracts.fit import SubscriptionFit
from patronage.contracts.outlook import Outlook
from patronage.contracts.projection import Projection
from patronage.contracts.ranges import Doubt
from patronage.contracts.rows import CELL_KEY, cells_of, rows_of
from patronage.contracts.standing import Standing
from patronage.contracts.terms import Terms, mean_elasticities, position, retention_point
from patronage.dates import YEAR
from patronage.engines.base import Engine, number
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.forecasting.plan import Plan
from patronage.models import sbg
from patronage.notes import Note
from patronage.reading.subscriptions.clock import renewal_sql
from patronage.reading.subscriptions.data import SubscriberList

PER_CUSTOMER = {
    "first_purchase": "min",
    "last_purchase": "max",
    "purchases": "sum",
    "revenue": "sum",
    "p_active": "max",
    "mrr": "sum",
    "next_renewal": "min",
    "p_leave_next": "max",
    "expected_purchases": "sum",
    "expected_revenue": "sum",
    "revenue_low": "sum",
    "revenue_high": "sum",
    "clv": "sum",
}
"""The columns of the customers table, and how one customer's subscriptions combine."""


@dataclass(frozen=True, eq=False)
class Worth:
    standing: Standing
    fit: SubscriptionFit
    plan: Plan
    terms: Terms

    @property
    def engine(self) -> Engine:
        return self.standing.data.engine

    @property
    def as_of(self) -> date | None:
        return self.standing.as_of

    @cached_property
    def rows(self) -> str:
        return rows_of(self.standing, self.fit)

    @cached_property
    def outlooks(self) -> list[Outlook]:
        """One for each pool, in the order of `pool_number`."""
        found = []
        for pool, cells in zip(
            self.standing.pools, cells_of(self.standing, self.rows), strict=True
        ):
            curve = self.fit.curve(pool.clock, pool.level)
            ahead = Projection(pool.clock, cells, self.plan, self.terms, curve.estimate.parameters)
            found.append(Outlook(pool, curve, ahead, self.standing.on_calendar))
        if not any(outlook.subscribers for outlook in found):
            raise InputError(
                f"{self.standing.data.name}: nobody is still subscribed, so there is nothing to "
                "value. Export the active subscribers too, or give an earlier --as-of."
            )
        return found

    @cached_property
    def present_values(self) -> Array:
        """Of revenue, at each of the plan's discounts. Only the first is sure to be finite."""
        values = np.sum([outlook.values for outlook in self.outlooks], axis=0)
        self.terms.require_finite(values[0])
        return np.asarray(values)

    @cached_property
    def doubt(self) -> Doubt:
        """Of each month's revenue, then of their sum, then of the value."""
        return Doubt.total([outlook.doubts[0] for outlook in self.outlooks])

    @property
    def largest(self) -> Outlook:
        return max(self.outlooks, key=lambda outlook: outlook.values[0])

    @cached_property
    def table(self) -> str:
        """A row per subscription or cohort: `rows`, with `pool`, `present_value` (of revenue) and
        the columns of `PER_CUSTOMER`."""
        parts = [
            pa.table(
                {f"cell_{key}": outlook.projection.cells[key] for key in CELL_KEY}
                | outlook.by_cell(whole_cohorts=not self.standing.table)
            )
            for outlook in self.outlooks
        ]
        names = [pool.name for pool in self.standing.pools]
        cells = self.engine.upload(pa.concat_tables(parts))
        pools = self.engine.upload(pa.table({"pool_key": range(len(names)), "pool": names}))

        def times(unit: str, amount: str = "weight * price") -> str:
            return f"CASE WHEN active = 1 THEN {amount} * {unit} ELSE 0 END"

        def dated(day: str) -> str:
            return f"date_from_unix_date({day})" if self.as_of else "CAST(NULL AS DATE)"

        years = f"(months / 12e0 + days / {number(YEAR)})"
        margin = number(self.plan.settings.margin_share)
        return f"""(SELECT r.*, pool, {dated("start_day")} AS first_purchase,
                {dated(renewal_sql("start_day", "payments - 1"))} AS last_purchase,
                paid AS purchases, paid * price AS revenue, active AS p_active,
                {times(f"1 / (12 * {years})")} AS mrr,
                CASE WHEN active = 1 THEN {dated("CAST(due_day AS INT)")} END AS next_renewal,
                CASE WHEN active = 1 THEN unit_risk END AS p_leave_next,
                {times("unit_payments", "weight")} AS expected_purchases,
                {times("unit_revenue")} AS expected_revenue,
                {times("unit_low")} AS revenue_low, {times("unit_high")} AS revenue_high,
                {times("unit_value")} AS present_value, {times(f"unit_value * {margin}")} AS clv
            FROM {self.rows} AS r JOIN {pools} ON pool_number = pool_key
            LEFT JOIN {cells} ON {" AND ".join(f"{key} = cell_{key}" for key in CELL_KEY)})"""

    @property
    def has_repeats(self) -> bool:
        return isinstance(self.standing.data, SubscriberList) and self.standing.data.has_repeats

    def customers(self, segmented: str | None = None) -> Table:
        """`segmented` stands in for `table` if the subscribers have been put in segments."""
        size = [] if self.standing.table else ["weight AS subscribers"]
        columns = ["pool", *size, *PER_CUSTOMER, *["segment"] * bool(segmented)]
        if self.has_repeats:
            columns = [
                f"{PER_CUSTOMER[name]}({name}) AS {name}"
                if name in PER_CUSTOMER
                else f"max_by({name}, (active, start_day, {name})) AS {name}"
                for name in columns
            ]
        return Table(
            self.engine,
            f"""SELECT customer_id, {", ".join(columns)} FROM {segmented or self.table} AS t
            {"GROUP BY customer_id" * self.has_repeats} ORDER BY customer_id""",
        )

    @cached_property
    def mrr(self) -> float:
        return float(sum(o.money.sum() / (12 * o.pool.clock.years) for o in self.outlooks))

    @cached_property
    def months(self) -> dict[str, Any]:
        each = [outlook.months() for outlook in self.outlooks]
        sums = {name: np.sum([pool[name] for pool in each], axis=0) for name in each[0]}
        revenue = self.doubt.part(slice(-2))
        low, high = revenue.range(self.plan.settings.level)
        return {
            "month": self.plan.months,
            "expected_purchases": sums["expected_purchases"],
            "expected_revenue": revenue.mean,
            "revenue_low": low,
            "revenue_high": high,
            "subscribers": sums["subscribers"],
            "mrr": sums["mrr"],
            "arr": 12 * sums["mrr"],
            "revenue_retention": sums["mrr"] / self.mrr,
        }

    @cached_property
    def to_date(self) -> dict[str, Any]:
        people = "count(DISTINCT customer_id)" if self.has_repeats else "sum(joined)"
        seen = self.engine.row(f"""
            SELECT {people} AS customers, sum(paid) AS purchases, sum(paid * price) AS revenue
            FROM {self.rows} AS r""")
        counts = {name: round(seen[name]) for name in ("customers", "purchases")}
        return counts | {"revenue": tidy(seen["revenue"])}

    def to_dict(self) -> tuple[dict[str, Any], list[Note]]:
        """The summary's figures, and the reasons for any that are missing."""
        outlooks, margin = self.outlooks, self.plan.settings.margin_share
        value, naive = float(self.present_values[0]), sum(o.naive_value for o in outlooks)
        low, high = self.doubt.part(slice(-2, None)).range(self.plan.settings.level)
        tenures = {
            name: np.concatenate([outlook.tenures[name] for outlook in outlooks])
            for name in ("subscribers", "retention_elasticity", "churn_elasticity")
        }
        elasticities, notes = mean_elasticities(tenures)
        point = min(
            retention_point(np.average(o.tenures["p_leave_next"], weights=o.tenures["subscribers"]))
            for o in outlooks
            if o.subscribers
        )
        pools, joined = [o.to_row() for o in outlooks], [o.curve.joined for o in outlooks]
        newcomer = {
            name: np.average([pool[name] for pool in pools], weights=joined)
            for name in ("new_customer_value", "value_after_first_payment")
        }
        self.terms.require_finite(list(newcomer.values()))
        near = sum(outlook.near_value for outlook in outlooks)
        figures = {
            "active_customers": sum(outlook.subscribers for outlook in outlooks),
            "mrr": self.mrr,
            "arr": 12 * self.mrr,
            "expected_purchases": self.months["expected_purchases"].sum(),
            "expected_revenue": self.doubt.mean[-2],
            "revenue_low": low[0],
            "revenue_high": high[0],
            "clv": margin * value,
            "clv_low": margin * low[1],
            "clv_high": margin * high[1],
            "share_beyond_five_years": max(1 - near / value, 0) if value else 0,
            "single_rate": self.largest.rate,
            "naive_value": margin * naive,
            "underestimation": sbg.underestimation(naive, value) if value else 0,
            **newcomer,
            "retention_point": point,
            "retention_point_value": margin * (sum(o.value_with(point) for o in outlooks) - value),
        }
        where = position(self.largest.curve.overall, self.largest.pool.clock)
        tidied = {name: tidy(figure) for name, figure in figures.items()}
        return self.to_date | tidied | elasticities | {"position": where}, notes
