"""Split a monthly series into season, promotion lifts, a wandering level and noise.

A Gaussian process. How large each part is, is itself unknown, so the answer is averaged over a
grid of sizes, each weighted by its evidence. With under a year of data that leaves a faint season;
with several years alike, nearly all of it.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from patronage.arrays import Array

NEIGHBOUR_CORRELATION = 0.7
LEVEL_MEMORY_MONTHS = 30
LIFT_SD = 0.4
SIZE_STEPS = (-2.25, -1.125, 0.0, 1.125)
"""Log multiples of a part's typical size. The smallest stands for none."""


class Sizes(NamedTuple):
    """Typical standard deviations, on the log scale."""

    season: float
    level: float
    noise: float


def decompose(
    month: Array, value: Array, variance: Array, typical: Sizes, promoted: Array | None = None
) -> tuple[Array, Array]:
    """Log effects of January to December, and of each column of `promoted`.

    `value` is the log of actual over expected, with the sampling `variance`.
    """
    promoted = np.zeros((len(month), 0)) if promoted is None else promoted
    season = _season_covariance()[:, month % 12]
    level = np.exp(-np.abs(month[:, None] - month) / LEVEL_MEMORY_MONTHS)
    steps = np.array(list(product(SIZE_STEPS, repeat=3)))
    variances = (np.array(typical) * np.exp(steps)) ** 2
    covariance = np.tensordot(variances, [season[month % 12], level, np.eye(len(month))], 1)
    covariance += 1 + np.diag(variance) + LIFT_SD**2 * promoted @ promoted.T

    solved = np.linalg.solve(covariance, value[None, :, None])[..., 0]
    surprise = (np.maximum(steps, SIZE_STEPS[1]) ** 2).sum(axis=1)
    weight = softmax(-(solved @ value + np.linalg.slogdet(covariance)[1] + surprise) / 2)
    return season @ (weight * variances[:, 0] @ solved), LIFT_SD**2 * weight @ solved @ promoted


def _season_covariance() -> Array:
    """Neighbouring months resemble each other, and the twelve effects sum to zero."""
    apart, rho = np.abs(np.arange(12)[:, None] - np.arange(12)), NEIGHBOUR_CORRELATION
    centre = np.eye(12) - 1 / 12
    return np.asarray(centre @ (rho**apart + rho ** (12 - apart)) @ centre / (1 + rho**12))
