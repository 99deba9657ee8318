"""Quantiles and rankings of all customers, without sorting them or bringing them here.

The engine counts values into buckets a thousandth wide. A quantile is exact where its bucket
holds one value or two customers, and otherwise within that thousandth.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patronage.arrays import Array, Numbers
from patronage.engines.base import Engine, number

BUCKETS_PER_E = 1000
NEGLIGIBLE = 1e-6
"""Values under this share of the typical one share a bucket, which bounds the buckets' number."""


class Measure(NamedTuple):
    """SQL for a value that is never negative, and for what else to add up in its order."""

    value: str
    typical: float = 1.0
    """Sets the buckets' edges, so that they do not depend on the currency."""
    payoff: str = "0e0"


@dataclass(frozen=True)
class Distribution:
    """A row per bucket, from low to high."""

    customers: Array
    low: Array
    high: Array
    total: Array
    squares: Array
    payoff: Array

    def quantile(self, shares: Numbers) -> Array:
        """Interpolates between ranks, as NumPy and spreadsheets do."""
        last = np.cumsum(self.customers) - 1
        ranks = np.column_stack([last - self.customers + 1, last]).ravel()
        values = np.column_stack([self.low, self.high]).ravel()
        return np.asarray(np.interp(np.multiply(shares, last[-1]), ranks, values))

    @property
    def mean(self) -> float:
        return float(self.total.sum() / self.customers.sum())

    @property
    def sd(self) -> float:
        deviations = max(self.squares.sum() - self.total.sum() * self.mean, 0)
        return float(np.sqrt(deviations / max(self.customers.sum() - 1, 1)))

    def payoff_of_top_tenth(self) -> float:
        """Customers who tie at the boundary count in proportion, so that their order is moot."""
        ranks, payoffs = (np.cumsum([0, *c[::-1]]) for c in (self.customers, self.payoff))
        return float(np.interp(max(ranks[-1] // 10, 1), ranks, payoffs))


def distributions(
    engine: Engine, table: str, measures: Mapping[str, Measure]
) -> dict[str, Distribution]:
    """All in one query."""

    def counted(place: int, measure: Measure) -> str:
        relative = f"greatest(v / {number(measure.typical or 1)}, {number(NEGLIGIBLE)})"
        return f"""
            SELECT {place} AS measure, bucket, count(*) AS customers, min(v) AS low, max(v) AS high,
                sum(v) AS total, sum(v * v) AS squares, sum(payoff) AS payoff
            FROM (
                SELECT *, CASE WHEN v > 0 THEN floor({BUCKETS_PER_E} * ln({relative}) + 5e-1)
                    ELSE -1e9 END AS bucket
                FROM (
                    SELECT CAST({measure.value} AS DOUBLE) AS v,
                        CAST({measure.payoff} AS DOUBLE) AS payoff
                    FROM {table}
                ) AS measured
            ) AS bucketed GROUP BY bucket"""

    rows = engine.arrays(" UNION ALL ".join(map(counted, range(len(measures)), measures.values())))
    order = np.argsort(rows.pop("bucket"))
    places = rows.pop("measure")[order]
    return {
        name: Distribution(**{key: column[order[places == place]] for key, column in rows.items()})
        for place, name in enumerate(measures)
    }
