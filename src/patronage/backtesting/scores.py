"""Judge one entrant at one cut-off, from sums that the engine takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from patronage.arrays import Array
from patronage.backtesting.distribution import Distribution, Measure, distributions
from patronage.backtesting.entrants import Entrant
from patronage.backtesting.holdout import Holdout
from patronage.errors import FitError

Row = dict[str, Any]

CHANCE_BANDS = 10
_MISS = {flow: f"(expected_{flow} - actual_{flow})" for flow in ("purchases", "revenue")}
_SUMS = {
    "customers": "1",
    "buyers": "bought",
    "actual_purchases": "actual_purchases",
    "expected_purchases": "expected_purchases",
    "actual_revenue": "actual_revenue",
    "expected_revenue": "expected_revenue",
    "purchases_squared": f"{_MISS['purchases']} * {_MISS['purchases']}",
    "revenue_squared": f"{_MISS['revenue']} * {_MISS['revenue']}",
    "purchases_absolute": f"abs{_MISS['purchases']}",
    "expected_buyers": "p_buy",
    "chance_squared": "(p_buy - bought) * (p_buy - bought)",
    "active_hits": "active * bought",
    "inactive_hits": "(1 - active) * (1 - bought)",
}


def ratio(part: float, whole: float) -> float | None:
    """None where there is nothing to divide by, or the entrant does not give `part`."""
    return float(part / whole) if whole > 0 and not np.isnan(part) else None


def relative_error(expected: float, actual: float) -> float | None:
    return ratio(expected - actual, actual)


@dataclass(frozen=True)
class Card:
    """All that is known of an entrant once its customers' rows are gone."""

    entrant: Entrant
    holdout: Holdout
    sums: dict[str, Array]
    """By past `frequency` and `band` of the chance of buying. NaN where it gives no such figure."""
    spreads: dict[str, Distribution]
    """By `purchases` or `revenue` as forecast. In detail, also by their errors and by `clv`."""

    @classmethod
    def of(cls, entrant: Entrant, holdout: Holdout, detailed: bool) -> "Card":
        engine, typical = holdout.past.engine, holdout.typical_amount
        sums = engine.arrays(f"""
            SELECT frequency, band,
                {", ".join(f"CAST(sum({sql}) AS DOUBLE) AS {name}" for name, sql in _SUMS.items())}
            FROM (
                SELECT *, CASE WHEN actual_purchases > 0 THEN 1 ELSE 0 END AS bought,
                    least(floor(coalesce(p_buy, 0) * {CHANCE_BANDS}), {CHANCE_BANDS - 1}) AS band
                FROM {entrant.table}
            ) AS judged GROUP BY frequency, band ORDER BY frequency, band""")
        if not np.isfinite(sums["purchases_squared"] + sums["revenue_squared"]).all():
            raise FitError(f"{entrant.title} gives no finite forecast. Look for extreme amounts.")
        measures = {
            "purchases": Measure("expected_purchases", payoff="actual_purchases"),
            "revenue": Measure("expected_revenue", typical, "actual_revenue"),
            "actual_purchases": Measure("actual_purchases"),
            "purchases_error": Measure(f"abs{_MISS['purchases']}"),
            "revenue_error": Measure(f"abs{_MISS['revenue']}", typical),
            **({"clv": Measure("clv", typical)} if entrant.has_value else {}),
        }
        wanted = measures if detailed else {holdout.measure: measures[holdout.measure]}
        return cls(entrant, holdout, sums, distributions(engine, entrant.table, wanted))

    @property
    def counts(self) -> str:
        return f"{self.holdout.past.unit}s" if self.entrant.in_periods else "purchases"

    @property
    def total(self) -> dict[str, float]:
        return {name: float(self.sums[name].sum()) for name in _SUMS}

    def by(self, key: str) -> Iterator[tuple[int, dict[str, float]]]:
        """The sums for each `frequency` or each `band`."""
        levels, place = np.unique(self.sums[key], return_inverse=True)
        table = np.column_stack([np.bincount(place, self.sums[name]) for name in _SUMS])
        for level, row in zip(levels, table.tolist(), strict=True):
            yield int(level), dict(zip(_SUMS, row, strict=True))

    @property
    def months(self) -> dict[str, Array]:
        plan, actual, total = self.holdout.plan, self.holdout.months, self.total
        even = np.diff(plan.month_days, prepend=0) / plan.horizon
        columns = {}
        for flow in _MISS:
            counted = "periods" if flow == "purchases" and self.entrant.in_periods else flow
            name = f"expected_{flow}"
            columns[f"actual_{flow}"] = actual[counted]
            columns[name] = self.entrant.months.get(name, total[name] * even)
        return columns

    def scores(self) -> Row:
        total, months, measure = self.total, self.months, self.holdout.measure
        customers, actual = total["customers"], total[f"actual_{measure}"]
        by_month = np.abs(months[f"expected_{measure}"] - months[f"actual_{measure}"]).sum()
        by_band = sum(abs(s["expected_buyers"] - s["buyers"]) for _, s in self.by("band"))
        purchases = total["actual_purchases"]
        return {
            "actual_purchases": int(purchases),
            "expected_purchases": total["expected_purchases"],
            "actual_revenue": total["actual_revenue"],
            "expected_revenue": total["expected_revenue"],
            "total_error": relative_error(total[f"expected_{measure}"], actual),
            "monthly_error": ratio(by_month, actual),
            "rmse": (total[f"{measure}_squared"] / customers) ** 0.5,
            "top_decile": ratio(self.spreads[measure].payoff_of_top_tenth(), actual),
            "purchases_error": relative_error(total["expected_purchases"], purchases),
            "purchases_rmse": (total["purchases_squared"] / customers) ** 0.5,
            "purchases_absolute_error": ratio(total["purchases_absolute"], purchases),
            "brier": ratio(total["chance_squared"], customers),
            "calibration_error": ratio(by_band, customers),
            "hit_rate": ratio(total["active_hits"] + total["inactive_hits"], customers),
            "counts": self.counts,
            "customers": int(customers),
        }

    def calibration(self) -> Iterator[Row]:
        if self.entrant.kind == "model":
            for band, sums in self.by("band"):
                yield {
                    "model": self.entrant.name,
                    "chance_from": band / CHANCE_BANDS,
                    "chance_to": (band + 1) / CHANCE_BANDS,
                    "customers": int(sums["customers"]),
                    "expected_share": sums["expected_buyers"] / sums["customers"],
                    "actual_share": sums["buyers"] / sums["customers"],
                }
