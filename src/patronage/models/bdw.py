"""The beta-discrete-Weibull model, BdW (Fader, Hardie, Liu, Davin and Steenburgh 2018).

A subscriber survives t renewals with chance (1 - theta)^(t^c), theta ~ Beta(alpha, beta). Their
own risk rises with tenure if c > 1 and falls if c < 1. Without c it is the sBG.

The optional parameter `pace` multiplies everyone's risk from now on. It is never fitted: it asks
what would happen if churn turned out higher or lower.
"""

import numpy as np

from patronage.arrays import Array, Batch, Numbers, Parameters
from patronage.models import sbg
from patronage.models.special import beta_rule, log_survival

EFFECTS = {"churn": {"alpha": 1, "beta": -1}}
_SUMMED = 128
"""Terms of an endless sum that are added one by one. The rest is an integral."""
_NODES = np.arange(-136, 256) / 32
_CELLS = 200_000


def _shape(p: Parameters) -> Numbers:
    """On a handful of leavers c can run away. This steep, the curve is already a cliff."""
    return np.minimum(p.get("c", 1.0), 20.0)


def log_stays(p: Parameters, t: Numbers, entry: Numbers = 0.0) -> Numbers:
    """ln S(t) / S(entry): the chance that one who survived `entry` renewals survives t."""
    c = _shape(p)
    return log_survival(p["alpha"], p["beta"] + entry**c, p.get("pace", 1.0) * (t**c - entry**c))


def retention(p: Parameters, t: Numbers) -> Numbers:
    return np.exp(log_stays(p, t, t - 1.0))


def log_likelihood(p: Parameters, rows: Batch) -> Array:
    """Seen at tenure `entry` and still there at `stayed`; gone by `gone`, if that is later."""
    entry, stayed, gone = (rows[name].astype(float) for name in ("entry", "stayed", "gone"))
    leaving = np.log(-np.expm1(log_stays(p, np.maximum(gone, stayed + 1), stayed)))
    return np.asarray(log_stays(p, stayed, entry) + np.where(gone > stayed, leaving, 0))


def _endless(c: float) -> tuple[Array, Array]:
    """Terms k and weights that give the sum of a smooth, falling f(k) over all k >= 0."""
    log_k = np.sinh(_NODES) + np.log(_SUMMED)
    usable = log_k < 600 / max(c, 1)
    beyond = np.exp(log_k[usable])
    weights = np.append(np.ones(_SUMMED + 1), beyond * np.cosh(_NODES[usable]) / 32)
    weights[_SUMMED - 1 : _SUMMED + 1] = 23 / 24, 1 / 24  # Euler-Maclaurin's end correction.
    return np.append(np.arange(_SUMMED + 1), _SUMMED - 0.5 + beyond), weights


def value(p: Parameters, n: Numbers, discounts: Numbers, horizon: Numbers = np.inf) -> Array:
    """Of the next `horizon` renewals, when renewal n is about to be decided: point iii.

    A row per n, a column per discount rate. A rate is negative where prices outgrow discounting.
    """
    d, c = np.atleast_1d(discounts), _shape(p)
    alpha, beta, n, horizon = np.broadcast_arrays(p["alpha"], p["beta"], np.atleast_1d(n), horizon)
    endless = bool(np.isinf(horizon).any())
    unbounded = endless & ((d < 0) | (d == 0) & (alpha[:, None] * c <= 1))
    d = np.maximum(d, 0) if endless else d
    if endless and c == 1 and "pace" not in p:
        sums = np.stack([sbg.value(alpha, beta, n, rate) for rate in d], axis=-1)
        return np.where(unbounded, np.inf, sums)
    k, weights = _endless(c) if endless else (np.arange(horizon.max()), np.ones(1))
    discounted = weights[:, None] * np.exp(-k[:, None] * np.log1p(d))
    parts = []
    for rows in np.array_split(np.arange(len(n))[:, None], len(n) * len(k) // _CELLS + 1):
        own = {**p, "alpha": alpha[rows], "beta": beta[rows]}
        stays = np.exp(log_stays(own, n[rows] + k, n[rows] - 1.0))
        parts.append(stays * (k < horizon[rows]) @ discounted)
    return np.where(unbounded, np.inf, np.concatenate(parts))


def elasticities(p: Parameters, n: Array, d: float) -> tuple[Array, Array]:
    """Of value to retention and to churn: the means over subscribers of their own elasticities."""
    alpha, beta, c = p["alpha"], p["beta"], _shape(p)
    if d < 0 or (d == 0 and alpha * c <= 1):
        return np.full(len(n), np.inf), np.full(len(n), -np.inf)
    if c == 1:
        to_retention = sbg.retention_elasticity(sbg.value(alpha, beta, n, d), d)
        return to_retention, sbg.churn_elasticity(alpha, beta, n, d)
    k, weights = _endless(c)

    def own(a: float, b: float, payments: float, weigh_by: Array) -> float:
        _, log_q, shares = beta_rule(a, b)
        risk = np.minimum((payments + k) ** c - payments**c, 1e200)
        terms = weights * np.exp(np.maximum(log_q, -1e50)[:, None] * risk - k * np.log1p(d))
        return float(shares @ (terms @ weigh_by / terms.sum(axis=1)))

    def both(payments: float) -> tuple[float, float]:
        b, risk = beta + (payments - 1) ** c, (payments + k) ** c - (payments - 1) ** c
        # The odds theta / (1 - theta) turn Beta(a, b) into a / (b - 1) times Beta(a + 1, b - 1).
        to_churn = -alpha / (b - 1) * own(alpha + 1, b - 1, payments, risk) if b > 1 else -np.inf
        return own(alpha, b, payments, k + 1), to_churn

    # Each costs a double sum, and they are smooth in n: compute some and interpolate.
    knots = np.unique(np.round(np.geomspace(1, n.max(), 24)))
    to_retention, to_churn = np.transpose([both(knot) for knot in knots])
    return np.interp(n, knots, to_retention), np.interp(n, knots, to_churn)


def simulate(p: Parameters, subscribers: int, rng: np.random.Generator) -> Array:
    """How many payments each will ever make."""
    theta = np.clip(rng.beta(p["alpha"], p["beta"], subscribers), 1e-30, 1 - 1e-16)
    risk = rng.exponential(size=subscribers) / -np.log1p(-theta)
    return np.asarray(np.floor(np.exp(np.minimum(np.log(risk) / _shape(p), 20))) + 1)
