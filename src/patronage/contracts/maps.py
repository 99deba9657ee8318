"""Fader and Hardie's example business, valued both ways over every kind of churn."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from patronage.arrays import Array, Numbers
from patronage.models import sbg

GROWTH = {"growing": 0.15, "constant": 0.0, "shrinking": -0.15}
"""Of the log of the cohort's size, each period."""
CHURN_TRENDS = ("rising", "constant", "falling")
DRIFT = 0.975


class Outcome(NamedTuple):
    subscribers: list[Numbers]
    """Active, by payments made, from 1."""
    single_rate: Numbers
    naive_value: Numbers
    value: Numbers

    def columns(self, money: float) -> dict[str, Numbers]:
        with np.errstate(invalid="ignore"):
            short = sbg.underestimation(self.naive_value, self.value)
        return {
            "churn": 1 - self.single_rate,
            "naive_value": money * self.naive_value,
            "value": money * self.value,
            "underestimation": np.where(np.isfinite(self.value), short, np.nan),
        }


@dataclass(frozen=True)
class Business:
    """Equal cohorts, one a period, valued just before the newest one's first renewal."""

    d: float
    cohorts: int = 5
    size: float = 10_000
    money: float = 1.0
    """What one payment brings."""

    def outcomes(self, mu: Numbers, phi: Numbers, trend: str = "constant") -> dict[str, Outcome]:
        """For each kind of growth. With a trend, each cohort has its own mean churn."""
        payments = np.arange(1, self.cohorts + 1)
        if trend == "constant":
            shapes = [sbg.from_mean(mu, phi)] * self.cohorts
            worth = sbg.values_by_payments(*shapes[0], self.cohorts, self.d)
        else:
            drifts = DRIFT ** (self.cohorts - payments)
            means = [1 - (1 - mu) * drift if trend == "rising" else mu * drift for drift in drifts]
            shapes = [sbg.from_mean(mean, phi) for mean in means]
            worth = [sbg.value(*s, n, self.d) for n, s in zip(payments, shapes, strict=True)]
        now, before = [], []
        for n, shape in zip(payments, shapes, strict=True):
            survival: list[Numbers] = [0.0, 1.0]
            for t in range(1, n):
                survival.append(survival[-1] * sbg.retention(*shape, t))
            now.append(survival[-1])
            before.append(survival[-2])

        def grown(growth: float) -> Outcome:
            sizes = self.size * np.exp(growth * (self.cohorts - payments))
            active = [size * share for size, share in zip(sizes, now, strict=True)]
            rate = sum(active[1:]) / sum(map(np.multiply, sizes, before))
            naive = sum(active) * sbg.single_rate_value(rate, self.d)
            return Outcome(active, rate, naive, sum(map(np.multiply, active, worth)))

        return {name: grown(growth) for name, growth in GROWTH.items()}

    def steady(self, mu: Numbers, phi: Numbers) -> Outcome:
        return self.outcomes(mu, phi)["constant"]

    def churn_map(self, grid: int) -> dict[str, Array]:
        """The paper's figures 2 to 4."""
        mu, phi = square(grid)
        return {"mu": mu, "phi": phi, **self.steady(mu, phi).columns(self.money)}

    def retention_map(self, grid: int, payments: int | None = None) -> dict[str, Array]:
        """Figure 6: elasticity after so many `payments`, or else the mean over the active."""
        r1, r2 = square(grid)
        r1, r2 = r1[r2 > r1], r2[r2 > r1]
        alpha, beta = sbg.from_retention(r1, r2)
        outcome = self.steady(*sbg.to_mean(alpha, beta))
        worth = outcome.value / sum(outcome.subscribers)
        if payments:
            worth = sbg.value(alpha, beta, payments, self.d)
        return {
            "r1": r1,
            "r2": r2,
            "underestimation": outcome.columns(1)["underestimation"],
            "retention_elasticity": sbg.retention_elasticity(worth, self.d),
        }

    def scenarios(self, mu: Numbers, phi: Numbers) -> list[dict[str, Any]]:
        """Figure 5's nine panels, row by row."""
        outcomes = {trend: self.outcomes(mu, phi, trend) for trend in CHURN_TRENDS}
        return [
            {"growth": growth, "churn_trend": trend, "mu": mu, "phi": phi}
            | outcomes[trend][growth].columns(self.money)
            for growth, trend in product(GROWTH, CHURN_TRENDS)
        ]


def square(grid: int) -> tuple[Array, Array]:
    """The centres of a grid over the unit square."""
    axis = (2 * np.arange(grid) + 1) / (2 * grid)
    return np.repeat(axis, grid), np.tile(axis, grid)
