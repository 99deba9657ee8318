"""Lay one pool's subscribers out on the calendar, and forecast their payments.

Subscribers who started on the same day, with the same risk and the same scheduled end, form a
cell and share one forecast per unit of price.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from patronage.arrays import Array, Batch, Numbers, Parameters, distinct
from patronage.contracts.terms import Terms
from patronage.dates import YEAR, day_number
from patronage.forecasting.plan import Plan
from patronage.models import bdw
from patronage.reading.subscriptions.clock import Clock

SHIFT_STEP = 0.01
"""Of a log parameter, per unit of a cell's `shift`."""
MIN_UNANNOUNCED = 0.2


@dataclass(frozen=True, eq=False)
class Projection:
    """`cells` has `start_day`, `payments`, `remaining` and `shift`; the number `facing` the next
    renewal; and of those still active, `subscribers`, the `money` of one payment each, and the
    sum of their prices' `squares`."""

    clock: Clock
    cells: Batch
    plan: Plan
    terms: Terms
    p: Parameters

    @cached_property
    def days(self) -> Array:
        """Until each renewal within the horizon, and at least the next; tomorrow is day 0."""
        count = self.cells["payments"][:, None] + np.arange(self.done.max(initial=1))
        due = self.clock.renewal(self.cells["start_day"][:, None], count)
        return np.asarray(np.maximum(due - day_number(self.plan.start) - 1, 0))

    @cached_property
    def done(self) -> Array:
        """Renewals from now to the end of each month."""
        return self._renewals_by(day_number(self.plan.start) + self.plan.month_days.astype(int))

    def _renewals_by(self, days: Numbers) -> Array:
        so_far = self.clock.renewals(self.cells["start_day"][:, None], days)
        return np.asarray(np.maximum(so_far - self.cells["payments"][:, None] + 1, 0))

    @cached_property
    def prices(self) -> Array:
        """At each renewal, relative to today's."""
        return np.asarray((1 + self.terms.price_rise) ** (self.days / YEAR))

    @cached_property
    def _limit(self) -> Array:
        return np.where(self.cells["remaining"] < 0, np.inf, self.cells["remaining"])

    def _own(self, p: Parameters, rows: Array) -> Parameters:
        factor = np.exp(SHIFT_STEP * self.cells["shift"][rows])
        return {**p, "alpha": p["alpha"] * factor, "beta": p["beta"] / factor}

    @cached_property
    def _kinds(self) -> tuple[Array, Array]:
        shift = self.cells["shift"]
        return distinct(shift - shift.min(initial=0), self.cells["payments"])

    def _survival(self, p: Parameters, renewals: int) -> Array:
        first, inverse = self._kinds
        n = self.cells["payments"][first, None].astype(float)
        logs = bdw.log_stays(self._own(p, first[:, None]), n + np.arange(renewals), n - 1)
        return np.asarray(np.exp(logs)[inverse])

    @cached_property
    def _unannounced(self) -> float:
        """Some of the next renewal's leavers are known already, which makes the others safer."""
        risk = self.cells["facing"] * (1 - self._survival(self.p, 1)[:, 0])
        known = self._limit == 0
        expected = risk.sum() - self.cells["facing"][known].sum()
        return float(np.clip(expected / max(risk[~known].sum(), 1e-300), MIN_UNANNOUNCED, 1))

    def _lift(self, p: Parameters) -> Array:
        renews = np.maximum(self._survival(p, 1), 1e-300)
        return np.asarray(self._unannounced + (1 - self._unannounced) / renews)

    def stays(self, p: Parameters) -> Array:
        """The chance of paying each renewal."""
        renewals = self.days.shape[1]
        return np.asarray(self._survival(p, renewals) * self._lift(p) * self.allowed)

    @cached_property
    def allowed(self) -> Array:
        """Whether each renewal falls before any scheduled end."""
        return np.arange(self.days.shape[1]) < self._limit[:, None]

    def to_date(self, by_renewal: Array, start: float = 0.0) -> Array:
        """The entry of the last renewal before each month's end, or `start` if there is none."""
        padded = np.hstack([np.full((len(by_renewal), 1), start), by_renewal])
        return np.take_along_axis(padded, self.done, axis=1)

    def monthly(self, by_renewal: Array) -> Array:
        return np.diff(self.to_date(by_renewal.cumsum(axis=1)), prepend=0)

    def revenue(self, p: Parameters) -> Array:
        """By cell and month, per unit of price."""
        return self.monthly(self.stays(p) * self.prices)

    def revenue_variance(self) -> tuple[Array, Array]:
        """Of one subscriber's revenue per unit of price: in each month, and in all of them."""
        paid, running = self.stays(self.p) * self.prices, self.prices.cumsum(axis=1)
        # Whoever pays one renewal has paid all those before it.
        squares = self.monthly(paid * (2 * running - self.prices))
        mean, earlier = self.monthly(paid), self.to_date(running) - self.monthly(self.prices)
        return squares - 2 * earlier * mean - mean**2, squares.sum(axis=1) - mean.sum(axis=1) ** 2

    def subscriber_range(self, level: float) -> tuple[Array, Array]:
        """Quantiles of one subscriber's revenue per unit of price."""
        stays, tail = self.stays(self.p), (1 - level) / 2
        low, high = (self.monthly(self.prices * (stays > c)).sum(axis=1) for c in (1 - tail, tail))
        return low, high

    def value(self, p: Parameters, rates: Array, days: float | None = None) -> Array:
        """By cell and yearly net rate, per unit of price, over `days` or else the lifetime."""
        days, horizon = days or self.plan.lifetime, self._limit
        if np.isfinite(days):
            end = day_number(self.plan.start) + int(days)
            horizon = np.minimum(horizon, self._renewals_by(end)[:, 0])
        values = np.zeros((len(horizon), len(rates)))
        for rows in map(np.flatnonzero, (np.isinf(horizon), np.isfinite(horizon))):
            if len(rows):
                first, inverse = distinct(
                    self._kinds[1][rows], np.nan_to_num(horizon[rows], posinf=0)
                )
                some, d = rows[first], self.clock.rate(rates)
                n = self.cells["payments"][some]
                values[rows] = bdw.value(self._own(p, some), n, d, horizon[some])[inverse]
        return np.asarray(values * self._lift(p) * (1 + rates) ** (-self.days[:, :1] / YEAR))

    def value_variance(self) -> Array:
        """A geometric sum's square is a sum of two, at the discount factor and at its square."""
        net = self.terms.net()[0]
        rate = net if abs(net) > 1e-4 else 1e-4
        v, wait = 1 / (1 + self.clock.rate(rate)), (1 + rate) ** (-self.days[:, 0] / YEAR)
        once, twice = self.value(self.p, np.array([rate, (1 + rate) ** 2 - 1])).T
        return np.asarray((2 * wait * once - (1 + v) * twice) / (1 - v) - once**2)

    def without_traits(self, p: Parameters) -> "Projection":
        return replace(self, cells={**self.cells, "shift": 0 * self.cells["shift"]}, p=p)
