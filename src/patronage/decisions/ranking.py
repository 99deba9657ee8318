"""Rank customers without sorting them: count them in narrow bands, and cumulate the bands."""

from dataclasses import dataclass

import numpy as np

from patronage.arrays import Array
from patronage.decisions.base import Answer, Base, Unsupported
from patronage.engines.base import number

BANDS_PER_E = 200
"""Each band is half a percent wide."""
NEGLIGIBLE = 1e-4
"""Amounts below this share of the mean all fall in the lowest band."""
TOP_SHARES = np.array([0.001, *np.arange(1, 101) / 100])


@dataclass(frozen=True)
class Ranking:
    """Bands of an amount, from the highest down."""

    floors: Array
    customers: Array
    totals: Array

    @classmethod
    def of(cls, base: Base, amount: str, total: float) -> "Ranking":
        """Bands are relative to the mean, so that they do not depend on the currency."""
        mean = total / base.count if total > 0 else 1.0
        relative = f"greatest(amount / {number(mean)}, {number(NEGLIGIBLE)})"
        bands = base.engine.arrays(f"""
            SELECT band, count(*) AS customers, sum(amount) AS total FROM (
                SELECT amount, CAST(floor({BANDS_PER_E} * ln({relative}) + 5e-1) AS INT) AS band
                FROM (SELECT greatest({amount}, 0) AS amount FROM {base.customers} AS c) AS amounts
            ) AS banded GROUP BY band ORDER BY band DESC""")
        floors = mean * np.exp((bands["band"] - 0.5) / BANDS_PER_E)
        floors[-1] = 0
        return cls(floors, bands["customers"], bands["total"])

    def held_by(self, top: Array) -> Array:
        """The share of the total that each top share of customers holds."""
        customers, totals = (np.append(0, np.cumsum(c)) for c in (self.customers, self.totals))
        return np.asarray(np.interp(top, customers / customers[-1], totals / totals[-1]))

    def threshold(self, top: float) -> float:
        """The least amount within about the `top` share. Equal customers stay together."""
        middles = (np.cumsum(self.customers) - self.customers / 2) / self.customers.sum()
        return float(self.floors[middles <= top].min(initial=np.inf))


def concentration(base: Base) -> Answer:
    base.require_amounts()
    if base.clv <= 0 or base.revenue <= 0:
        raise Unsupported("These customers have no value or no revenue to share out.")
    value = Ranking.of(base, "clv", base.clv)
    curve = {
        "top_share_of_customers": TOP_SHARES,
        "share_of_value": value.held_by(TOP_SHARES),
        "share_of_revenue": Ranking.of(base, "revenue", base.revenue).held_by(TOP_SHARES),
    }
    tops = {f"top_{n}_percent": float(value.held_by(np.array(n / 100))) for n in (1, 10, 20)}
    return Answer({"concentration": base.table(curve)}, {"concentration": tops})
