"""Ranges on the money that will really arrive: for a customer, a month and the whole base."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import ndtri

from patronage.arrays import Array, Batch, Numbers
from patronage.dates import UNIT_DAYS, YEAR
from patronage.forecasting.forecaster import Forecast
from patronage.forecasting.plan import Plan

YOUTH_SD = 0.09
"""The total's error that no backtest can reveal, when revenue rests on year-old customers."""
MISS_SHARE = 0.5
SHARED_VARIANCE = 0.01
"""A good or bad year reaches every customer."""
PRIOR_BUYERS = 30.0
STRETCHES = (1.0, 0.7, 0.85, 1.2, 1.5, 2.0, 3.0, 4.0)
LONGEST_YEARS = 10


@dataclass(frozen=True)
class Spread:
    """How far outcomes stray from forecasts. The defaults stand for a textbook model's."""

    scatter: Sequence[float] = (0.3, 0.1, 0.3, 0.9, 0.3)
    """Weights of the `_terms` in the relative variance of a buyer's revenue."""
    miss: float = 0.25
    """The typical relative error of the total, in backtests."""
    month_miss: float = 0.25
    """The same for one month, beyond the total's error."""

    def customers(
        self, forecast: Batch, past_purchases: Array, level: float, price: float | None = None
    ) -> Batch:
        """The columns `revenue_low`, `revenue_high` and `revenue_variance`.

        Revenue is nothing, or else gamma distributed. With one `price`, it comes in such steps.
        """
        expected, chance = forecast["expected_revenue"], np.maximum(forecast["p_buy"], 1e-100)
        terms = _terms(forecast["expected_purchases"] / chance, past_purchases)
        variance = terms @ self.scatter + SHARED_VARIANCE

        def exceeded(tail: Numbers) -> Array:
            # Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
            score = -ndtri(np.clip(tail / chance, 1e-12, 1 - 1e-12))
            root = np.maximum(1 - variance / 9 + score * np.sqrt(variance) / 3, 0)
            amount = np.where(tail < chance, expected / chance * root**3, 0)
            return np.asarray(np.rint(amount / price) * price if price else amount)

        # Nothing can fall below a low of zero, so the whole risk then lies above the range.
        tail = (1 - level) / 2
        low = exceeded(1 - tail)
        high = exceeded(np.where(low > 0, tail, 2 * tail))
        below = above = expected  # A range always takes in the forecast itself.
        if price:
            below, above = (end(expected / price) * price for end in (np.floor, np.ceil))
        return {
            "revenue_low": np.minimum(low, below),
            "revenue_high": np.maximum(high, above),
            "revenue_variance": expected * (expected / chance) * (1 + variance - chance),
        }

    def totals(self, forecast: Forecast, luck: float, age: float, plan: Plan) -> Forecast:
        """Add the ranges of the months, the total and the value.

        `luck` is the sum of the customers' variances over the squared total. `age` is their mean
        days since the first purchase, weighted by expected revenue.
        """
        months, level = forecast.months["expected_revenue"], plan.settings.level
        total, value = float(months.sum()), float(forecast.present_values[0])
        market = YOUTH_SD**2 * YEAR / max(age, UNIT_DAYS["month"]) + (MISS_SHARE * self.miss) ** 2
        month_noise = np.pi / 2 * self.month_miss**2

        def variance(days: Numbers, luck: Numbers) -> Numbers:
            return market * np.clip(days / YEAR, 1, LONGEST_YEARS) + np.log1p(luck)

        month_luck = luck * total / (months + 1e-6 * total + 1e-100)
        low, high = around(months, variance(plan.month_days, month_luck) + month_noise, level)
        # Months' own noise averages out: `market` holds what is left of it after a quarter.
        brief = month_noise * max(1 / max(plan.horizon / UNIT_DAYS["month"], 1) - 1 / 3, 0)
        whole = around(total, variance(plan.horizon, luck) + brief, level)
        horizons = value / (total + 1e-100)
        worth = around(value, variance(horizons * plan.horizon, luck / max(horizons, 1)), level)
        return replace(
            forecast,
            months={**forecast.months, "revenue_low": low, "revenue_high": high},
            total_range=(float(whole[0]), float(whole[1])),
            value_range=(float(worth[0]), float(worth[1])),
        )


def around(amount: Numbers, log_variance: Numbers, level: float) -> tuple[Numbers, Numbers]:
    """A lognormal range: it never reaches below zero."""
    reach = np.exp(ndtri((1 + level) / 2) * np.sqrt(log_variance))
    return amount / reach, amount * reach


def _terms(purchases_if_any: Array, past_purchases: Array) -> Array:
    """Chance in amounts, drift, an unknown spend, chance in the count, and an unknown rate."""
    few, new = 1 / np.maximum(purchases_if_any, 1), 1 / past_purchases
    return np.column_stack([few, np.ones(len(few)), new, (1 - few) * few, (1 - few) * new])


def fit_scatter(
    forecast: Batch, past_purchases: Array, paid: Array, price: float | None
) -> list[float]:
    """From past forecasts for single customers, and what each then `paid`."""
    bought = paid > 0
    chance = forecast["p_buy"][bought] + 1e-100
    if_any = forecast["expected_purchases"][bought] / chance
    ratio = np.minimum(paid[bought] * chance / (forecast["expected_revenue"][bought] + 1e-100), 5)
    weight = np.sqrt(np.minimum(if_any, 5))
    prior = np.sqrt(PRIOR_BUYERS / 5) * np.eye(len(Spread.scatter))
    design = np.vstack([_terms(if_any, past_purchases[bought]) * weight[:, None], prior])
    scatter = scipy.optimize.nnls(
        design, np.append((ratio - 1) ** 2 * weight, prior @ Spread.scatter)
    )[0]

    # Outcomes are only roughly gamma, so stretch until regular buyers' ranges would have held.
    regular = forecast["expected_purchases"] >= 1
    regulars = {name: column[regular] for name, column in forecast.items()}

    def surplus(stretch: float) -> float:
        ends = Spread(stretch * scatter).customers(regulars, past_purchases[regular], 0.8, price)
        nearest = np.clip(paid[regular], ends["revenue_low"], ends["revenue_high"])
        held = np.isclose(nearest, paid[regular], rtol=1e-9, atol=0)
        return float(held.sum() - 0.8 * len(held))

    stretch = min(STRETCHES, key=lambda s: surplus(s) ** 2 + regular.sum() * np.log(s) ** 2)
    return list((stretch * scatter).tolist())
