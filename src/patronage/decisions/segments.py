"""Customers grouped by value and activity, and those among them who are slipping away."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from patronage.decisions.base import ACTIVITIES, Answer, Base, Unsupported, ratio
from patronage.decisions.ranking import Ranking
from patronage.engines.base import number
from patronage.engines.table import Table

TIERS = ("high", "middle", "low")
TIER_TOPS = (0.2, 0.5)
SEGMENTS = list(product(TIERS, ACTIVITIES))
NAMES = [f"{tier} value, {activity}" for tier, activity in SEGMENTS]
# By the future alone, no lapsed customer could be of high value.
WORTH = "revenue + present_value"
AT_RISK = f"activity = {ACTIVITIES.index('at risk')}"


@dataclass(frozen=True)
class Segments:
    base: Base
    position: str
    """SQL for a customer's position in `SEGMENTS`."""

    @classmethod
    def of(cls, base: Base) -> "Segments":
        if not base.individuals:
            raise Unsupported("A cohort table has counts, and no customers to put in segments.")
        ranking = Ranking.of(base, WORTH, base.revenue + base.present_values[0])
        high, middle = (
            f"greatest({WORTH}, 0) >= {number(ranking.threshold(top))}" for top in TIER_TOPS
        )
        tier = f"CASE WHEN {high} THEN 0 WHEN {middle} THEN 1 ELSE 2 END"
        return cls(base, f"({tier} * {len(ACTIVITIES)} + activity)")

    @property
    def customers(self) -> str:
        """The base's customers, with the name of their `segment`."""
        names = " ".join(f"WHEN {i} THEN '{name}'" for i, name in enumerate(NAMES))
        return f"""(
            SELECT *, CASE place {names} END AS segment
            FROM (SELECT *, {self.position} AS place FROM {self.base.customers} AS c) AS placed)"""

    def answer(self) -> Answer:
        base = self.base
        found = base.engine.arrays(f"""
            SELECT place, count(*) AS customers, sum(revenue) AS revenue,
                sum(expected_revenue) AS expected_revenue, sum(clv) AS clv,
                sum(yearly_revenue * chance_of_loss) AS at_stake
            FROM {self.customers} AS customers GROUP BY place ORDER BY place""")
        tiers, activities = np.array(SEGMENTS)[found["place"]].T
        table = {
            "segment": np.array(NAMES)[found["place"]],
            "value": tiers,
            "activity": activities,
            "customers": found["customers"],
            "share_of_customers": found["customers"] / base.count,
            **{name: found[name] for name in ("revenue", "expected_revenue", "clv")},
            "share_of_value": ratio(found["clv"], base.clv),
        }
        slipping = activities == "at risk"
        at_stake = float(found["at_stake"][slipping].sum())
        at_risk = {
            "customers": int(found["customers"][slipping].sum()),
            "revenue_at_risk": at_stake if base.has_amounts else None,
        }
        tables = {"segments": base.table(table), "at_risk": _at_risk(base)}
        return Answer(tables, {"at_risk": at_risk})


def _at_risk(base: Base) -> Table:
    measure = "revenue" if base.has_amounts else "orders"
    columns = [
        "customer_id",
        f"yearly_revenue * chance_of_loss AS {measure}_at_risk",
        f"yearly_revenue AS yearly_{measure}",
        "chance_of_loss",
        *base.evidence,
        *["clv"] * base.has_amounts,
        f"{base.reason} AS reason",
    ]
    return Table(
        base.engine,
        f"""SELECT {", ".join(columns)} FROM {base.customers} AS customers WHERE {AT_RISK}
        ORDER BY {measure}_at_risk DESC, customer_id""",
    )
