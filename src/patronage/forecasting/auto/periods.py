"""The future cut into periods: calendar months at first, then ever longer stretches."""

import numpy as np
from scipy.special import exprel

from patronage.arrays import Array, Numbers
from patronage.dates import YEAR, day_number
from patronage.forecasting.auto.history import month_edges
from patronage.forecasting.plan import Plan, continuous_rate

GROWTH = 1.1
LAST_DAY = 1e15


class Periods:
    def __init__(self, plan: Plan, cuts: Array) -> None:
        """`cuts` are further days ahead on which a period must end."""
        self.as_of = day_number(plan.start)
        monthly = max(plan.horizon, 5 * YEAR, int(cuts[-1]))
        self.last_monthly_day = self.as_of + monthly
        slowest = continuous_rate(min(plan.discounts))
        end = min(plan.lifetime, 25 / slowest if slowest else np.inf, LAST_DAY)
        count = int(np.ceil(np.log(max(end / monthly, 1)) / np.log(GROWTH)))
        ahead: list[Array] = [
            month_edges(self.as_of, self.last_monthly_day) - self.as_of,
            np.minimum(monthly * GROWTH ** np.arange(count + 1), max(end, monthly)).round(),
            np.array([plan.near_future, end]),
            cuts,
        ]
        self.ahead = np.unique(np.concatenate(ahead).astype(np.int64))
        self.edges = self.as_of + self.ahead

    def until(self, days: Numbers, discount: float = 0) -> Array:
        """What a purchase in each period (rows) counts for, in windows that end `days` ahead."""
        rate = continuous_rate(discount)
        mean_discount = np.exp(-rate * self.ahead[:-1]) * exprel(-rate * np.diff(self.ahead))
        return np.asarray(mean_discount[:, None] * (self.ahead[1:, None] <= days))
