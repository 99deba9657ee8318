"""Small ridge regressions, which stay at their offset until the data say otherwise."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from patronage.arrays import Array


def log_linear(design: Array, ratio: Array, weight: Array, penalty: Array) -> Array:
    """Coefficients for which `exp(design @ b)` is the mean of `ratio`."""

    def moments(score: Array) -> tuple[Array, Array]:
        mean = np.exp(score)
        return weight * (ratio - mean), weight * mean

    return _newton(design, penalty, moments)


def logistic(design: Array, happened: Array, offset: Array, penalty: Array) -> Array:
    """Coefficients for which `offset + design @ b` is the log odds of `happened`."""

    def moments(score: Array) -> tuple[Array, Array]:
        chance = expit(offset + score)
        return happened - chance, chance * (1 - chance)

    return _newton(design, penalty, moments)


def _newton(
    design: Array, penalty: Array, moments: Callable[[Array], tuple[Array, Array]]
) -> Array:
    coefficients = np.zeros(design.shape[1])
    for _ in range(25):
        residual, curvature = moments(design @ coefficients)
        hessian = (design.T * curvature) @ design + np.diag(penalty)
        step = np.linalg.solve(hessian, residual @ design - penalty * coefficients)
        coefficients += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return coefficients
