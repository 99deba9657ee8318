"""What one pool's subscribers are worth, by its curve and by a single rate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from patronage.arrays import Array, Parameters
from patronage.contracts.calibration import everyone_alike, single_rate
from patronage.contracts.fit import Curve
from patronage.contracts.projection import Projection
from patronage.contracts.ranges import Doubt, doubt
from patronage.contracts.standing import Pool
from patronage.contracts.terms import pace_for
from patronage.models import bdw, sbg


class Newcomer(NamedTuple):
    """An average new subscriber, just after the first payment. Money is revenue."""

    price: float
    revenue_by_month: Array
    """Undiscounted, in each month that follows."""
    present_values: Array
    """At each of the plan's discounts."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """Values are of revenue, but where a margin is named."""

    pool: Pool
    curve: Curve
    projection: Projection
    on_calendar: bool

    @property
    def money(self) -> Array:
        return self.projection.cells["money"]

    @property
    def subscribers(self) -> float:
        return float(self.projection.cells["subscribers"].sum())

    @cached_property
    def stays(self) -> Array:
        return self.projection.stays(self.projection.p)

    @cached_property
    def unit_values(self) -> Array:
        """By cell, at each of the plan's discounts."""
        ahead = self.projection
        return ahead.value(ahead.p, ahead.terms.net(np.array(ahead.plan.discounts)))

    @cached_property
    def values(self) -> Array:
        with np.errstate(invalid="ignore"):  # Nobody, times an infinite value.
            each = np.where(self.money[:, None] > 0, self.money[:, None] * self.unit_values, 0)
        return np.asarray(each.sum(axis=0))

    def _value(self, projection: Projection, p: Parameters, days: float | None = None) -> float:
        return float(self.money @ projection.value(p, projection.terms.net(), days)[:, 0])

    @property
    def near_value(self) -> float:
        return self._value(self.projection, self.projection.p, self.projection.plan.near_future)

    @cached_property
    def rate(self) -> float:
        return single_rate(self.pool.cohorts, self.curve.overall, average=not self.on_calendar)

    @cached_property
    def naive(self) -> Projection:
        return self.projection.without_traits(everyone_alike(self.rate))

    @cached_property
    def naive_value(self) -> float:
        return self._value(self.naive, self.naive.p)

    def value_with(self, point: float) -> float:
        """If everyone's churn fell in proportion, until the next renewal kept one more `point`."""
        if not self.subscribers:
            return 0.0
        pace = pace_for(self.curve.overall, *self._by_payments, point)
        return self._value(self.projection, {**self.projection.p, "pace": pace})

    @cached_property
    def doubts(self) -> tuple[Doubt, Doubt]:
        return doubt(self.projection, self.curve, self.projection.plan.settings.level)

    @cached_property
    def _by_payments(self) -> tuple[Array, Array]:
        cells = self.projection.cells
        active = np.bincount(cells["payments"], cells["subscribers"], 2)[1:]
        return np.arange(1, len(active) + 1), active

    @cached_property
    def tenures(self) -> dict[str, Any]:
        """With the margin, for a subscriber on the pool's average price."""
        (n, active), terms = self._by_payments, self.projection.terms
        own = terms.by_tenure(self.curve.overall, self.pool.clock, n, self.pool.price)
        return {"pool": self.pool.name, "payments": n, "subscribers": active} | own

    def months(self) -> dict[str, Array]:
        """Payments in each month; and subscribers and their monthly revenue at its end."""
        ahead, count = self.projection, self.projection.cells["subscribers"]
        recurring = self.money @ ahead.to_date(self.stays * ahead.prices, 1)
        return {
            "expected_purchases": count @ ahead.monthly(self.stays),
            "subscribers": count @ ahead.to_date(self.stays, 1),
            "mrr": recurring / (12 * self.pool.clock.years),
        }

    def by_cell(self, whole_cohorts: bool) -> dict[str, Array]:
        """Per unit of price. A cohort's range is that of its total, not of one subscriber."""
        ahead, level = self.projection, self.projection.plan.settings.level
        low, high = ahead.subscriber_range(level)
        if whole_cohorts:
            low, high = self.doubts[1].range(level) / np.maximum(self.money, 1e-300)
        return {
            "unit_risk": np.clip(1 - self.stays[:, 0], 0, 1),
            "unit_payments": ahead.monthly(self.stays).sum(axis=1),
            "unit_revenue": ahead.monthly(self.stays * ahead.prices).sum(axis=1),
            "unit_low": low,
            "unit_high": high,
            "unit_value": self.unit_values[:, 0],
            "due_day": self.pool.clock.renewal(ahead.cells["start_day"], ahead.cells["payments"]),
        }

    def newcomer(self, months: int = 120) -> Newcomer:
        clock, terms, p = self.pool.clock, self.projection.terms, self.curve.overall
        renewals = np.arange(1.0, months / 12 / clock.years + 1e-9)
        paid = np.exp(bdw.log_stays(p, renewals)) * (1 + terms.price_rise) ** (
            renewals * clock.years
        )
        month = np.ceil(renewals * clock.years * 12 - 1e-9).astype(int) - 1
        d = clock.rate(terms.net(np.array(self.projection.plan.discounts)))
        values = bdw.value(p, 1, d, terms.periods(clock) - 1)[0] / (1 + d)
        price = self.pool.price
        return Newcomer(price, price * np.bincount(month, paid, months), price * values)

    def to_row(self) -> dict[str, Any]:
        """With the margin."""
        margin, p = self.projection.plan.settings.margin_share, self.curve.estimate.parameters
        value, later = float(self.values[0]), float(self.newcomer().present_values[0])
        return {
            "pool": self.pool.name,
            "period": self.pool.clock.name,
            "model": self.curve.model,
            "alpha": p["alpha"],
            "beta": p["beta"],
            "c": p.get("c", 1.0),
            "subscribers": self.subscribers,
            "price": self.pool.price,
            "clv": margin * value,
            "naive_value": margin * self.naive_value,
            "underestimation": sbg.underestimation(self.naive_value, value) if value else 0.0,
            "single_rate": self.rate,
            "new_customer_value": margin * (self.pool.price + later),
            "value_after_first_payment": margin * later,
        }
