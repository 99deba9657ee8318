"""Gamma-Gamma spend (Fader, Hardie and Lee 2005).

A customer's amounts are Gamma(p, nu), with nu ~ Gamma(q, gamma) across customers. z is the mean
of a customer's x amounts.
"""

import numpy as np

from patronage.arrays import Array, Numbers, Parameters
from patronage.models.purchase import once_each
from patronage.models.special import log_beta

EFFECTS = {"spend": {"gamma": 1}}
EXAMPLE = {"p": 6.0, "q": 4.0, "gamma": 25.0}


def log_likelihood(s: Parameters, x: Array, z: Array) -> Array:
    """Written with log1p: separate log terms cancel for large p and lure the fitter away."""
    p, q = s["p"], s["q"]
    ratio = x * z / s["gamma"]
    constant = once_each(s, lambda x: log_beta(p * x, q), x)
    return np.asarray(-constant - np.log(z) - q * np.log1p(ratio) - p * x * np.log1p(1 / ratio))


def expected_spend(s: Parameters, x: Numbers, z: Numbers) -> Array:
    """The mean of future amounts. Infinite where p x + q <= 1."""
    weight = s["p"] * x + s["q"] - 1
    mean = s["p"] * (s["gamma"] + x * z) / np.where(weight > 0, weight, 1)
    return np.where(weight > 0, mean, np.inf)


def simulate(s: Parameters, who: Array, customers: int, rng: np.random.Generator) -> Array:
    rates = np.maximum(rng.gamma(s["q"], 1 / s["gamma"], customers), 1e-200)
    return np.asarray(rng.gamma(s["p"], 1 / rates[who]))


def starts(z: Array) -> list[dict[str, float]]:
    typical = float(np.exp(np.log(z).mean()))
    return [{"p": 3.0, "q": 3.0, "gamma": typical}, {"p": 0.8, "q": 6.0, "gamma": 8 * typical}]
