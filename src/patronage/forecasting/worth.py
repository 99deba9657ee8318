"""A forecast turned into money, as the tables and summary of a result."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from patronage.arrays import tidy
from patronage.engines.base import number
from patronage.engines.table import Table
from patronage.errors import FitError
from patronage.forecasting.forecaster import Forecast, Forecaster, Newcomer
from patronage.forecasting.plan import Plan
from patronage.notes import Note
from patronage.reading.account import statement
from patronage.reading.log import Orders
from patronage.summaries.inputs import Purchases
from patronage.summaries.summary import Summary

NO_DROPOUT = 0.98
MONEY = ("revenue", "expected_revenue", "revenue_low", "revenue_high", "clv")


@dataclass(frozen=True)
class Valuation:
    """Everything that one run knows, for the steps that come after it."""

    data: Purchases
    summary: Summary
    fit: Forecaster
    plan: Plan
    forecast: Forecast

    @cached_property
    def newcomer(self) -> Newcomer:
        return self.fit.newcomer(self.summary, self.plan)

    @property
    def uses_costs(self) -> bool:
        """A margin given outright wins over a cost column."""
        return self.summary.margin is not None and self.plan.settings.margin is None

    @property
    def margin(self) -> float:
        """The base's overall margin."""
        return self.summary.margin or 0.0 if self.uses_costs else self.plan.settings.margin_share

    @property
    def table(self) -> str:
        """The forecast's table with `clv` added."""
        share = number(self.margin)
        if self.uses_costs:
            # A customer's own margin, drawn toward the base's by one average purchase.
            prior = self.summary.purchase or 1.0
            profit = f"profit + {number(prior * self.margin)}"
            share = f"greatest(0, least(1, ({profit}) / (greatest(revenue, 0) + {number(prior)})))"
        return f"(SELECT *, {share} * present_value AS clv FROM {self.forecast.table})"

    @cached_property
    def totals(self) -> dict[str, float]:
        names = ["p_active", "p_buy", "expected_purchases", "expected_revenue", "clv"]
        sums = self.summary.engine.row(
            f"SELECT {', '.join(f'sum({n}) AS {n}' for n in names)} FROM {self.table}"
        )
        finite = all(value is not None and np.isfinite(value) for value in sums.values())
        by_month = self.forecast.months["expected_purchases"].sum()
        if not finite or not np.isclose(by_month, sums["expected_purchases"], rtol=1e-3):
            raise FitError(
                f"{self.fit.title} gives no finite, steady forecast for {self.summary.name}. "
                "Look for extreme amounts, or try another --model."
            )
        return {name: tidy(value) for name, value in sums.items()}

    def customers(self, segmented: str | None = None) -> Table:
        """`segmented` stands in for `table` if the customers have been put in segments."""
        engine, has_amounts = self.summary.engine, self.summary.has_amounts
        table = segmented or self.table
        available = engine.columns(f"SELECT * FROM {table}")
        wanted = ["purchases", "revenue", "p_active", "p_active_later", "p_buy"]
        wanted += ["expected_purchases", *MONEY[1:], "discounted_purchases"]
        columns = [c for c in wanted if c in available and (has_amounts or c not in MONEY)]
        if not has_amounts and "discounted_purchases" not in columns:
            columns.append("present_value AS discounted_purchases")
        columns += ["segment"] * bool(segmented)
        in_order = engine.keeps_order and not self.summary.traits  # Traits come by a join.
        return Table(
            engine,
            f"""SELECT customer_id, date_from_unix_date(first_day) AS first_purchase,
                date_from_unix_date(last_day) AS last_purchase, {", ".join(columns)}
            FROM {table} {"" if in_order else "ORDER BY customer_id"}""",
        )

    def months(self) -> Table:
        shown = self.forecast.months.items()
        columns = {k: v for k, v in shown if self.summary.has_amounts or k not in MONEY}
        return Table.of({"month": self.plan.months, **columns}, self.summary.engine)

    def notes(self) -> list[Note]:
        read = self.data.notes if isinstance(self.data, Orders) else ()
        notes = [*read, *self.summary.notes, *self.fit.notes, *self.forecast.notes]
        if self.totals["p_active"] > NO_DROPOUT * self.summary.customers:
            text = (
                "The fit found little or no dropout, so lifetime value rests on the discount rate."
            )
            notes.append(Note("no_dropout", f"{text} Consider capping it with --lifetime."))
        if not self.summary.has_amounts:
            notes.append(
                Note("no_amounts", "There are no amounts, so only purchases are forecast.")
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        summary, totals, forecast, plan = self.summary, self.totals, self.forecast, self.plan
        value = float(forecast.present_values[0])
        newcomer = summary.first_amount * summary.kept + float(self.newcomer.present_values[0])
        money = {
            "revenue": summary.revenue,
            "expected_revenue": totals["expected_revenue"],
            "clv": totals["clv"],
            "new_customer_value": self.margin * newcomer,
        }
        if forecast.total_range:
            money["revenue_low"], money["revenue_high"] = map(float, forecast.total_range)
        if forecast.value_range and value:
            low, high = (totals["clv"] * float(end) / value for end in forecast.value_range)
            money["clv_low"], money["clv_high"] = low, high
        settings = plan.settings.to_dict() | {"margin": self.margin}
        return {
            "kind": "value",
            "as_of": plan.as_of and str(plan.as_of),
            "horizon_end": plan.as_of and str(plan.end),
            "model": self.fit.name,
            "model_title": self.fit.title,
            "parameters": self.fit.parameters,
            "standard_errors": self.fit.standard_errors,
            "log_likelihood": self.fit.log_likelihood,
            "customers": summary.customers,
            "repeat_customers": summary.repeaters,
            "active_customers": totals["p_active"],
            "expected_buyers": totals["p_buy"],
            "purchases": summary.purchases,
            "expected_purchases": totals["expected_purchases"],
            **(money if summary.has_amounts else dict.fromkeys(MONEY[:2] + MONEY[4:])),
            "share_beyond_five_years": max(1 - forecast.near_value / value, 0) if value else 0.0,
            "settings": settings | ({"basis": "costs"} if self.uses_costs else {}),
            "input": self._account(),
            "notes": [note.to_dict() for note in self.notes()],
        }

    def _account(self) -> dict[str, Any]:
        if not isinstance(self.data, Orders):
            return {"source": self.data.name, "time_unit": self.data.unit}
        # The money used is what the customers add up to, so the account is a check on it.
        used = self.summary.revenue if self.data.has_amounts else None
        return statement(self.data, self.notes()) | {"amount_used": used}
