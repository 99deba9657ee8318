"""BG/BB (Fader, Hardie and Shang 2010): purchases in whole periods.

Before each period a live customer leaves with a chance ~ Beta(gamma, delta); one who stays buys
with a chance ~ Beta(alpha, beta). "Active" means alive in the next period, and that period is
discounted once (DERT; multiply by 1 + d for the DET of Sant'Anna and Ribeiro).
"""

from collections.abc import Sequence

import numpy as np

from patronage.arrays import Array, Numbers, Parameters, distinct
from patronage.models.purchase import (
    Histories,
    PurchaseModel,
    Window,
    once_each,
    varies_by_customer,
)
from patronage.models.special import discounted_survival, log_moment, log_survival, softplus


def _log_paths(p: Parameters, h: Histories) -> tuple[Numbers, Numbers]:
    """Log likelihoods of the history with the customer still alive, and with them gone."""
    first, row = (np.arange(len(h.x)),) * 2 if varies_by_customer(p) else distinct(h.x)
    alpha, beta, gamma, delta = (
        np.asarray(p[name])[..., None] for name in ("alpha", "beta", "gamma", "delta")
    )
    # A table of x (rows) by the last period alive j (columns), filled in for j >= x.
    x, j = h.x[first, None], np.arange(h.T.max() + 1)
    step = np.log((beta + np.maximum(j - x, 0)) / (alpha + beta + j) * (j >= x) + (j < x))
    step = step + np.log((delta + j) / (gamma + delta + j))
    alive = log_moment(alpha, beta, x, 0) + np.cumsum(step, axis=-1) - step
    leaves = alive + np.log(gamma / (gamma + delta + j))
    # The terms fall with j, so a difference of two tail sums keeps its digits.
    tails = np.logaddexp.accumulate(leaves[..., ::-1], axis=-1)[..., ::-1]
    last, now = h.t_x.astype(int), h.T.astype(int)
    upper, lower = tails[..., row, last], tails[..., row, now]
    with np.errstate(divide="ignore"):
        return alive[..., row, now], upper + np.log(-np.expm1(lower - upper))


def log_likelihood(p: Parameters, h: Histories) -> Array:
    alive, gone = _log_paths(p, h)
    return np.asarray(alive + softplus(gone - alive))


def p_active(p: Parameters, h: Histories, after: float = 0) -> Array:
    """The chance of being alive in period n + 1 + after; -1 gives the period just ended."""
    alive, gone = _log_paths(p, h)
    staying = once_each(p, lambda n: log_survival(p["gamma"], p["delta"] + n, after + 1), h.T)
    return np.asarray(np.exp(staying - softplus(gone - alive)))


def buys_if_active(p: Parameters, h: Histories, horizon: float) -> Array:
    def chance(x: Array, n: Array) -> Numbers:
        waiting, bought = 1.0, 0.0
        for i in range(int(np.ceil(horizon))):
            buys = (p["alpha"] + x) / (p["alpha"] + p["beta"] + n + i)
            stays = (p["delta"] + n + i + 1) / (p["gamma"] + p["delta"] + n + i + 1)
            bought = bought + waiting * buys * min(1, horizon - i)
            waiting = waiting * (1 - buys) * stays
        return bought

    return np.asarray(once_each(p, chance, h.x, h.T))


def expected_if_active(p: Parameters, h: Histories, windows: Sequence[Window]) -> Array:
    pairs, inverse = np.unique(p["gamma"] + 1j * (p["delta"] + h.T), return_inverse=True)
    gamma, delta = pairs.real, pairs.imag
    periods = np.column_stack(
        [discounted_survival(gamma, delta, np.expm1(rate), horizon) for horizon, rate in windows]
    )
    given_active = periods * ((gamma + delta) / delta)[:, None]
    buys = (p["alpha"] + h.x) / (p["alpha"] + p["beta"] + h.T)
    return np.asarray(buys[:, None] * given_active[inverse])


def simulate(p: Parameters, ages: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    size = len(ages)
    life = rng.geometric(np.maximum(rng.beta(p["gamma"], p["delta"], size), 1e-12)) - 1
    periods = np.minimum(life, ages).astype(int)
    who = np.repeat(np.arange(size), periods)
    period = np.arange(len(who)) - (np.cumsum(periods) - periods)[who] + 1
    buys = rng.random(len(who)) < rng.beta(p["alpha"], p["beta"], size)[who]
    return who[buys], period[buys]


def starts(h: Histories, _: Parameters) -> list[dict[str, float]]:
    misses = float((h.t_x.sum() - h.x.sum() + 1) / (h.x.sum() + 1)) + 0.3
    return [
        {"alpha": 1.0, "beta": misses, "gamma": 0.7, "delta": float(h.T.mean()) + 1},
        {"alpha": 0.5, "beta": 2 * misses, "gamma": 0.3, "delta": 0.5},
    ]


BG_BB = PurchaseModel(
    name="bg-bb",
    title="BG/BB",
    starts=starts,
    log_likelihood=log_likelihood,
    p_active=p_active,
    buys_if_active=buys_if_active,
    expected_if_active=expected_if_active,
    simulate=simulate,
    example={"alpha": 1.2, "beta": 2.5, "gamma": 0.8, "delta": 10.0},
    discrete=True,
    effects={"purchasing": {"alpha": 1, "beta": -1}, "dropout": {"gamma": 1, "delta": -1}},
)
