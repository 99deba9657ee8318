"""Ranges for the money that will really arrive.

Three errors add up: chance in who leaves, the fit's own error, and churn that strays from the
model as far as it did in the rehearsals. The last is common to all pools.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from patronage.arrays import Array, Parameters
from patronage.contracts.calibration import nudged
from patronage.contracts.fit import Curve
from patronage.contracts.projection import Projection


class Doubt(NamedTuple):
    mean: Array
    variance: Array
    """Independent between pools."""
    fall: Array
    rise: Array
    """If churn is at either end of its range."""
    most: Array

    def range(self, level: float) -> tuple[Array, Array]:
        own = ndtri((1 + level) / 2) ** 2 * np.maximum(self.variance, 0)
        low, high = self.mean - np.sqrt(own + self.fall**2), self.mean + np.sqrt(own + self.rise**2)
        return np.maximum(low, 0), np.maximum(np.minimum(high, self.most), self.mean)

    def part(self, entries: slice) -> "Doubt":
        return Doubt(*(column[entries] for column in self))

    @classmethod
    def total(cls, pools: Sequence["Doubt"]) -> "Doubt":
        return cls(*np.sum(pools, axis=0))


def doubt(projection: Projection, curve: Curve, level: float) -> tuple[Doubt, Doubt]:
    """Of the pool's revenue by month, then in all, then its value; and of each cell's revenue."""
    money, squares = projection.cells["money"], projection.cells["squares"]

    def laid_out(weights: Array, months: Array, whole: Array, value: Array) -> Array:
        return np.concatenate(
            [weights @ months, [weights @ whole, weights @ value], weights * whole]
        )

    def figures(p: Parameters) -> Array:
        revenue, value = projection.revenue(p), projection.value(p, projection.terms.net())[:, 0]
        # A nudge can cross into infinite value: the range then has no upper end to give.
        return laid_out(money, revenue, revenue.sum(axis=1), np.minimum(value, 1e100))

    p, mean = dict(projection.p), figures(projection.p)
    variance = laid_out(squares, *projection.revenue_variance(), projection.value_variance())
    for axis in curve.axes:
        # Small steps, because the likelihood's ridge curves away from a straight axis.
        variance += ((figures(nudged(p, axis, 0.01)) - mean) / 0.01) ** 2
    reach = ndtri((1 + level) / 2) * curve.spread
    worse, better = (figures(p | {"pace": np.exp(x)}) if x else mean for x in (reach, -reach))
    ceiling = projection.monthly(projection.prices * projection.allowed)
    most = laid_out(money, ceiling, ceiling.sum(axis=1), 0 * money)
    totals = ceiling.shape[1] + 2
    most[totals - 1] = np.inf
    everything = Doubt(mean, variance, mean - worse, better - mean, most)
    return everything.part(slice(totals)), everything.part(slice(totals, None))
