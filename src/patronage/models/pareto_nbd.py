"""Pareto/NBD (Schmittlein, Morrison and Colombo 1987).

Poisson purchases at a rate ~ Gamma(r, alpha) during an exponential life whose rate
~ Gamma(s, beta). The likelihood is arranged so that nothing is subtracted.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import exprel

from patronage.arrays import Array, Numbers, Parameters
from patronage.models.interpolation import Grid
from patronage.models.purchase import Histories, PurchaseModel, Window, once_each, typical_gap
from patronage.models.special import gamma_rule, log_rising, mean_reciprocal, softplus


def _race(shape: Numbers, rate: Numbers, rival_shape: Numbers, rival_rate: Numbers) -> Numbers:
    """E[Y / (Y + Z)] for Y ~ Gamma(shape, rate) and Z ~ Gamma(rival_shape, rival_rate)."""
    ratio = rival_rate / rate
    a = np.where(ratio >= 1, shape + 1, rival_shape)
    b = np.where(ratio >= 1, rival_shape, shape + 1)
    mean = mean_reciprocal(a, b, np.maximum(ratio, 1 / ratio) - 1)
    return shape / (shape + rival_shape) * np.maximum(ratio, 1) * mean


def _log_paths(p: Parameters, h: Histories) -> tuple[Array, Array, Array]:
    """Logs of the likelihood of being alive at T, and of the two terms whose sum is L."""
    r, alpha, s, beta = p["r"], p["alpha"], p["s"], p["beta"]

    def alive(x: Array, t: Array) -> Numbers:
        return -r * np.log1p(t / alpha) - x * np.log(alpha + t) - s * np.log1p(t / beta)

    def dies_first(x: Array, t: Array) -> Numbers:
        return alive(x, t) + np.log(_race(s, beta + t, r + x, alpha + t))

    def buys_first(x: Array, t: Array) -> Numbers:
        log_alive = alive(x, t)
        return np.stack([log_alive, log_alive + np.log(_race(r + x, alpha + t, s, beta + t))])

    log_alive, log_buys = once_each(p, buys_first, h.x, h.T)
    return log_alive, log_buys, once_each(p, dies_first, h.x, h.t_x)


def log_likelihood(p: Parameters, h: Histories) -> Array:
    _, buys, dies = _log_paths(p, h)
    rising = once_each(p, lambda x: log_rising(p["r"], x), h.x)
    return np.asarray(rising + buys + softplus(dies - buys))


def log_p_alive(p: Parameters, h: Histories) -> Array:
    alive, buys, dies = _log_paths(p, h)
    return np.asarray(np.minimum(alive - buys - softplus(dies - buys), 0))


def p_active(p: Parameters, h: Histories, after: float = 0) -> Array:
    return np.asarray(np.exp(log_p_alive(p, h) - p["s"] * np.log1p(after / (p["beta"] + h.T))))


def buys_if_active(p: Parameters, h: Histories, horizon: float) -> Array:
    def chance(x: Array, t: Array) -> Numbers:
        shape, rate, s, life = p["r"] + x, p["alpha"] + t, p["s"], p["beta"] + t
        neither = np.exp(-shape * np.log1p(horizon / rate) - s * np.log1p(horizon / life))
        later = _race(shape, rate + horizon, s, life + horizon)
        return _race(shape, rate, s, life) - neither * later

    return np.asarray(np.clip(once_each(p, chance, h.x, h.T), 0, 1))


def _active_time(s: float, life: Array, window: Window) -> Numbers:
    """The discounted time that a live customer, whose dropout ~ Gamma(s, life), stays active."""
    horizon, rate = window
    if rate == 0 and np.isinf(horizon):
        return life / (s - 1) if s > 1 else np.full_like(life, np.inf)
    if rate == 0:
        u = np.log1p(horizon / life)
        return life * u * exprel((1 - s) * u)
    grid = Grid.covering(np.log(life), density=6)
    nodes, weights = gamma_rule(s)
    decay = rate + nodes / np.exp(grid.nodes)[:, None]
    return np.exp(grid.basis(np.log(life)) @ np.log(-np.expm1(-decay * horizon) / decay @ weights))


def expected_if_active(p: Parameters, h: Histories, windows: Sequence[Window]) -> Array:
    life, inverse = np.unique(p["beta"] + h.T, return_inverse=True)
    time = np.column_stack([_active_time(p["s"], life, window) for window in windows])
    return np.asarray(time[inverse] * ((p["r"] + h.x) / (p["alpha"] + h.T))[:, None])


def simulate(p: Parameters, ages: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    size = len(ages)
    dropout = np.maximum(rng.gamma(p["s"], 1 / p["beta"], size), 1e-200)
    active = np.minimum(rng.exponential(1 / dropout), ages)
    who = np.repeat(np.arange(size), rng.poisson(rng.gamma(p["r"], 1 / p["alpha"], size) * active))
    return who, rng.random(len(who)) * active[who]


def starts(h: Histories, _: Parameters) -> list[dict[str, float]]:
    gap, age = typical_gap(h), float(h.T.mean())
    return [
        {"r": 1.0, "alpha": gap, "s": 0.5, "beta": age},
        {"r": 0.5, "alpha": gap / 8, "s": 0.3, "beta": age / 30},
    ]


PARETO_NBD = PurchaseModel(
    name="pareto-nbd",
    title="Pareto/NBD",
    starts=starts,
    log_likelihood=log_likelihood,
    p_active=p_active,
    buys_if_active=buys_if_active,
    expected_if_active=expected_if_active,
    simulate=simulate,
    example={"r": 0.9, "alpha": 45.0, "s": 0.7, "beta": 250.0},
    effects={"purchasing": {"alpha": -1}, "dropout": {"beta": -1}},
)
