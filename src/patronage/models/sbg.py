"""The shifted beta-geometric model, sBG, in closed form (Fader and Hardie 2008).

A subscriber pays at the start of each period and cancels at each renewal with a fixed chance
theta ~ Beta(alpha, beta). n counts the payments made, d is the discount rate per period, and a
value is a number of payments. Survival and likelihood are those of `bdw` at c = 1.
"""

import numpy as np

from patronage.arrays import Numbers
from patronage.models.special import discounted_survival


def from_mean(mu: Numbers, phi: Numbers) -> tuple[Numbers, Numbers]:
    """Alpha and beta from the mean churn and its polarisation."""
    return mu * (1 / phi - 1), (1 - mu) * (1 / phi - 1)


def to_mean(alpha: Numbers, beta: Numbers) -> tuple[Numbers, Numbers]:
    return alpha / (alpha + beta), 1 / (alpha + beta + 1)


def from_retention(r1: Numbers, r2: Numbers) -> tuple[Numbers, Numbers]:
    """Alpha and beta from the retention at the first two renewals, r1 < r2."""
    return (1 - r1) * (1 - r2) / (r2 - r1), r1 * (1 - r2) / (r2 - r1)


def retention(alpha: Numbers, beta: Numbers, t: Numbers) -> Numbers:
    return (beta + (t - 1)) / (alpha + beta + (t - 1))


def value(alpha: Numbers, beta: Numbers, n: Numbers, d: float) -> Numbers:
    """Of all payments to come, when renewal n is about to be decided: the paper's point iii."""
    return (1 + d) * discounted_survival(alpha, beta + (n - 1), d)


def values_by_payments(alpha: Numbers, beta: Numbers, most: int, d: float) -> list[Numbers]:
    """`value` at n = 1..most, for the cost of one: the recurrence is stable downward."""
    values = [value(alpha, beta, most, d)]
    for n in range(most - 1, 0, -1):
        values.append(retention(alpha, beta, n) * (1 + values[-1] / (1 + d)))
    return values[::-1]


def retention_elasticity(worth: Numbers, d: float) -> Numbers:
    """The mean over subscribers of their own elasticities, given their `value`."""
    return 1 + worth / (1 + d)


def churn_elasticity(alpha: Numbers, beta: Numbers, n: Numbers, d: float) -> Numbers:
    """Minus infinity where beta + n <= 2."""
    b = beta + (n - 2)
    safe = np.where(b > 0, b, 1)
    return np.where(b > 0, -alpha / safe * (1 + discounted_survival(alpha + 1, safe, d)), -np.inf)


def single_rate_value(rate: Numbers, d: Numbers, horizon: Numbers = np.inf) -> Numbers:
    """The textbook's value at point iii, if everyone renews with the same chance."""
    ratio = np.asarray(rate / (1 + d))
    with np.errstate(all="ignore"):
        return rate * np.where(ratio == 1, horizon, (1 - ratio**horizon) / (1 - ratio))


def underestimation(naive: Numbers, worth: Numbers) -> Numbers:
    return 1 - naive / worth
