"""What customers are worth on the day they join: those who came, and the next one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patronage.arrays import Array, steps
from patronage.dates import UNIT_DAYS, day_number
from patronage.decisions.arrivals import Arrivals
from patronage.decisions.base import Base, month_index, ratio

MONTH = UNIT_DAYS["month"]
MONTHS_AHEAD = 600
MAX_GROUPS = 50
RECENT_COHORTS = 24
PRIOR_ORDERS = 20
"""The weight of the model's own new customer against the recent ones, in average first orders."""
SUMS = ("first_amount", "revenue", "present_value", "clv")


@dataclass(frozen=True)
class Prospect:
    """A customer like those who joined lately. Money is revenue, first order included."""

    first_amount: float
    cumulative: Array
    """Undiscounted, at the end of month 0 (the first order), 1, 2..."""
    values: Array
    """At each of the plan's discounts."""

    @classmethod
    def of(cls, base: Base, first: float | None = None, scale: float = 1.0) -> "Prospect":
        """The model's own new customer, perhaps with another first order and pace."""
        first = base.first_amount if first is None else first
        cumulative = first + scale * _repeats(base, np.arange(MONTHS_AHEAD + 1))
        return cls(float(first), cumulative, first + scale * base.newcomer.present_values)


@dataclass(frozen=True)
class Joiners:
    """Customers in cells, one per cohort and group."""

    base: Base
    arrivals: Arrivals
    cells: dict[str, Array]

    @classmethod
    def of(cls, base: Base, grouped: bool) -> "Joiners":
        past, customers, label = base.past, f"{base.customers} AS customers", "''"
        if grouped:
            customers += f""" LEFT JOIN (
                SELECT lower(label) AS folded, min(label) AS spelling FROM {customers}
                GROUP BY lower(label) ORDER BY count(*) DESC, folded LIMIT {MAX_GROUPS}
            ) AS largest ON lower(label) = folded"""
            label = "CASE WHEN spelling = '' THEN '(blank)' ELSE coalesce(spelling, '(other)') END"
        cells = base.engine.arrays(f"""
            SELECT cohort, name, CAST(round(sum(joined)) AS BIGINT) AS customers,
                avg({day_number(past.as_of)} - first_day) AS days,
                CAST(sum(usual) AS BIGINT) AS usual,
                sum(usual * first_amount) AS usual_first, sum(usual * revenue) AS usual_revenue,
                {", ".join(f"sum({name}) AS {name}" for name in SUMS)}
            FROM (
                SELECT {month_index("first_day", past.first_day)} AS cohort, {label} AS name,
                    first_day, joined, usual, {", ".join(SUMS)}
                FROM {customers}
            ) AS joiners GROUP BY cohort, name ORDER BY cohort, name""")
        return cls(base, Arrivals.of(base), cells)

    @property
    def new(self) -> Array:
        """Which cells hold customers who really were new."""
        return np.asarray(~self.arrivals.existing[self.cells["cohort"]])

    @cached_property
    def prospect(self) -> Prospect:
        """The model's new customer, scaled to what recent joiners have really bought."""
        base, cells, first, scale = self.base, self.cells, self.base.first_amount, 1.0
        if not base.contractual and self.new.any():
            recent = self.new & (cells["cohort"] > cells["cohort"].max() - RECENT_COHORTS)
            count, firsts = cells["usual"][recent], cells["usual_first"][recent].sum()
            expected = count @ _repeats(base, cells["days"][recent] / MONTH)
            # Refunds come off the repeat purchases, and off the first order only beyond those.
            revenue = max(cells["usual_revenue"][recent].sum(), 0)
            firsts, prior = min(firsts, revenue), PRIOR_ORDERS * first or 1.0
            first, scale = (
                firsts / max(count.sum(), 1),
                (revenue - firsts + prior) / (expected + prior),
            )
        return Prospect.of(base, first, scale)

    @cached_property
    def payoffs(self) -> tuple[Array, Array]:
        """Each cell's discounted margin by month since joining, and the part already earned."""
        base, cells, lifetime = self.base, self.cells, self.base.plan.lifetime / MONTH
        ages, ahead = cells["days"][:, None] / MONTH, np.arange(MONTHS_AHEAD)
        # The future follows the new customer's curve from the cell's age on, at the cell's level.
        shape = steps(_repeats(base, ages + ahead + 1) - _repeats(base, ages)) + 1e-300
        shape *= base.discount(ahead + 0.5) * (ahead < lifetime)
        level = cells["present_value"][:, None] * base.discount(ages)
        coming = level * shape / shape.sum(axis=1, keepdims=True)

        since = np.arange(len(base.past.months)) - cells["cohort"][:, None]
        then = np.minimum(since.clip(0.25), ages)
        repeats = (cells["revenue"] - cells["first_amount"])[:, None] * self._timing()
        earned = np.hstack([cells["first_amount"][:, None], repeats * base.discount(then)])

        times = np.hstack([np.zeros_like(ages), then, ages + ahead + 0.5])
        margins = ratio(cells["clv"], cells["present_value"])
        flows = np.hstack([earned, coming]) * (times <= lifetime)
        flows *= np.nan_to_num(margins, nan=base.margin)[:, None]
        monthly = np.zeros((len(flows), MONTHS_AHEAD + 1))
        month = np.ceil(times).clip(max=MONTHS_AHEAD).astype(int)
        np.add.at(monthly, (np.arange(len(flows))[:, None], month), flows)
        return monthly, flows[:, : earned.shape[1]].sum(axis=1)

    def _timing(self) -> Array:
        """The share of each cell's repeat revenue by calendar month, taken from its cohort."""
        revenue, cohort = self.base.past.revenue, self.cells["cohort"]
        firsts = np.bincount(cohort, self.cells["first_amount"], len(revenue))
        repeats = (revenue - np.diag(firsts)).clip(0) + 1e-300 * np.eye(len(revenue))
        return np.asarray((repeats / repeats.sum(axis=1, keepdims=True))[cohort])


def _repeats(base: Base, months: Array) -> Array:
    """The model's new customer's revenue so far. Its last year repeats at its last decay."""
    curve = base.newcomer.revenue_by_month
    decay = min(np.nan_to_num(ratio(curve[-12:].sum(), curve[-24:-12].sum())), 1)
    years = np.arange(1, months.max() // 12 + 2)
    curve = np.append(curve, np.outer(decay**years, curve[-12:]))
    return np.asarray(np.interp(months, np.arange(len(curve) + 1), np.append(0, curve.cumsum())))
