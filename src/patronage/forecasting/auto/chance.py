"""Each customer's chance of buying at all, given how many purchases are expected of them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from patronage.arrays import Array, Batch
from patronage.dates import YEAR
from patronage.forecasting.auto.buying import Views
from patronage.forecasting.auto.regression import logistic

UNCORRECTED = (0.0,) * 5
PENALTY = 30.0
RETURNING = 0.1
"""Customers whom the textbook has buried do come back."""


def chance_terms(expected: Array, views: Views, customers: Batch) -> Array:
    """A row per customer: the log odds by a negative binomial, then what may correct them."""
    present = RETURNING + (1 - RETURNING) * views.alive
    chance = -present * np.expm1(-views.evidence * np.log1p(expected / present / views.evidence))
    return np.column_stack(
        [
            logit(np.clip(chance, 1e-300, 1 - 1e-6)),
            np.ones(len(expected)),
            np.log(np.clip(expected, 1e-3, 10)),
            np.minimum(expected, 3),
            np.log(present),
            1 / customers["purchases"],
        ]
    )


def p_buy(terms: Array, coefficients: Sequence[float], horizon: int = YEAR) -> Array:
    """Corrections were learnt on horizons up to a year, and fade beyond."""
    correction = terms[:, 1:] @ coefficients * min(YEAR / horizon, 1)
    return np.asarray(expit(terms[:, 0] + correction))


def fit_chance(terms: Array, bought: Array) -> list[float]:
    penalty = np.full(len(UNCORRECTED), PENALTY)
    return list(logistic(terms[:, 1:], bought.astype(float), terms[:, 0], penalty).tolist())
