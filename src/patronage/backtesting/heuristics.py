"""Apply the rules of thumb to the customers of a cut-off, as Sant'Anna and Ribeiro do.

An activity rule forecasts a customer's last period again, times a retention rate: the share that
the rule calls active in their group, one of three levels of frequency by three of spend.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from patronage.arrays import Array, Batch
from patronage.backtesting import rules
from patronage.backtesting.distribution import Measure, distributions
from patronage.backtesting.entrants import Entrant, beside_actuals
from patronage.backtesting.holdout import Holdout
from patronage.dates import UNIT_DAYS, YEAR
from patronage.engines.base import number
from patronage.forecasting.plan import Plan

REPEAT = "repeat-last-period"
ACTIVITY_RULES = {
    "hiatus": "Hiatus rule",
    "event-history": "Event history",
    "log-event-history": "Log event history",
}
CALLS = {name: name.replace("-", "_") for name in ACTIVITY_RULES}
"""The column that holds each rule's call: 1 for active."""
FLOWS = ("purchases", "periods", "revenue")
LEVELS = ("low", "middle", "high")


@dataclass(frozen=True)
class Heuristics:
    holdout: Holdout
    table: str
    """The holdout's, with each customer's `cell` (of nine), `CALLS`, and `same_revenue` etc."""
    hiatus: int
    cells: dict[str, Array]
    """A row per group that has customers: the means of those columns."""

    @classmethod
    def apply(cls, holdout: Holdout) -> "Heuristics":
        engine, window, ahead = holdout.past.engine, holdout.window, holdout.periods_ahead
        hiatus, (frequency_cuts, spend_cuts) = _tuned_hiatus(holdout), _tertiles(holdout)

        def scorer(rows: Batch) -> tuple[Batch, Array]:
            x, t_x, n = rows["x"], rows["t_x"], rows["T"]
            level, spend = frequency_cuts.searchsorted(x), spend_cuts.searchsorted(rows["spend"])
            columns = {
                "cell": len(LEVELS) * level + spend,
                "hiatus": rules.hiatus(t_x, n, hiatus),
                "event_history": rules.event_history(x, t_x, n) > rules.ACTIVE_ABOVE,
                "log_event_history": rules.log_event_history(x, t_x, n) > rules.ACTIVE_ABOVE,
            }
            for flow in FLOWS:
                last = rows[f"last_{flow}"]
                columns[f"same_{flow}"] = rules.repeat_last_period(last, n.clip(0, window), ahead)
            return {name: column.astype(float) for name, column in columns.items()}, np.zeros(1)

        averaged = [*CALLS.values(), *(f"same_{flow}" for flow in FLOWS)]
        kept = ", ".join(f"{when}_{flow}" for when in ("last", "next") for flow in FLOWS)
        source = f"SELECT x, t_x, T, spend, {kept} FROM {holdout.table}"
        table, _ = engine.score(source, scorer, ["cell", *averaged])
        cells = engine.arrays(f"""
            SELECT CAST(cell AS INT) AS cell, count(*) AS customers,
                {", ".join(f"avg({name}) AS {name}" for name in averaged)}
            FROM {table} GROUP BY 1 ORDER BY 1""")
        return cls(holdout, table, hiatus, cells)

    def repeat(self, in_periods: bool) -> Entrant:
        columns = beside_actuals(in_periods, _same(in_periods), "same_revenue")
        table = f"(SELECT {columns} FROM {self.table}) AS entrant"
        return Entrant(REPEAT, "Repeat last period", "rule", in_periods, table, has_value=False)

    def activity_rules(self, in_periods: bool, zero_inactive: bool) -> Iterator[Entrant]:
        plan = self.holdout.plan
        for name, title in ACTIVITY_RULES.items():
            call = CALLS[name]
            share = self._by_cell(self.cells[call]) + f" * {call}" * zero_inactive
            multiple = self._by_cell(self._multiples(call, plan.lifetime))
            columns = beside_actuals(
                in_periods,
                f"{share} * {_same(in_periods)}",
                f"{share} * same_revenue",
                call,
                clv=f"{multiple} * same_revenue",
            )
            table = f"(SELECT {columns} FROM {self.table}) AS entrant"
            yield Entrant(name, title, "rule", in_periods, table)

    def groups(self) -> Iterator[dict[str, Any]]:
        """The nine groups under each rule, with a customer's mean Gupta-Lehmann values."""
        plan, revenue = self.holdout.plan, self.cells["same_revenue"]
        for name, call in CALLS.items():
            finite = self._multiples(call, _finite_days(plan))
            unlimited = self._multiples(call, np.inf)
            for i, cell in enumerate(self.cells["cell"]):
                bounded = np.isfinite(unlimited[i])
                yield {
                    "model": name,
                    "frequency_level": LEVELS[cell // len(LEVELS)],
                    "spend_level": LEVELS[cell % len(LEVELS)],
                    "customers": self.cells["customers"][i],
                    "retention": self.cells[call][i],
                    "yearly_revenue": revenue[i] * self._horizons_a_year,
                    "finite_value": revenue[i] * finite[i],
                    "unlimited_value": revenue[i] * unlimited[i] if bounded else None,
                }

    @property
    def _horizons_a_year(self) -> float:
        return YEAR / UNIT_DAYS[self.holdout.past.unit] / self.holdout.periods_ahead

    def _multiples(self, call: str, days: float) -> Array:
        """Each group's value, per unit of `same_revenue`. Retention is read as yearly."""
        plan = self.holdout.plan
        margin = plan.settings.margin_share * self._horizons_a_year
        years = plan.on_clock(days, "year", discrete=True)
        return np.asarray(
            rules.gupta_lehmann(margin, self.cells[call], plan.settings.discount, years)
        )

    def _by_cell(self, values: Array) -> str:
        cases = zip(self.cells["cell"], values, strict=True)
        return f"CASE cell {' '.join(f'WHEN {c} THEN {number(v)}' for c, v in cases)} END"


def _finite_days(plan: Plan) -> float:
    return plan.lifetime if plan.settings.lifetime else plan.near_future


def _same(in_periods: bool) -> str:
    return "same_periods" if in_periods else "same_purchases"


def _tuned_hiatus(holdout: Holdout) -> int:
    seen = holdout.past.engine.arrays(f"""
        SELECT silence_then AS silence, bought_since AS bought_later, count(*) AS customers
        FROM {holdout.table} WHERE silence_then >= 0 GROUP BY silence_then, bought_since""")
    return rules.tune_hiatus(**seen)


def _tertiles(holdout: Holdout) -> list[Array]:
    """Of frequency and of spend. Customers who tie stay together, so a level may be empty."""
    measures = {"x": Measure("x"), "spend": Measure("spend", holdout.typical_amount)}
    found = distributions(holdout.past.engine, holdout.table, measures)
    # The nudge keeps equal spends together whatever rounding did to their last digits.
    return [each.quantile([1 / 3, 2 / 3]) * (1 + 1e-9) for each in found.values()]
