"""BG/NBD, MBG/NBD and (M)BG/CNBD-k, which share one set of formulas.

Gaps between purchases are Erlang(k) with a rate ~ Gamma(r, alpha). After each repeat purchase
the customer leaves with a chance ~ Beta(a, b); in the modified models after the first one too.
Fader, Hardie and Lee 2005; Batislam et al. 2007; Reutterer, Platzer and Schroeder 2021.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaln

from patronage.arrays import Array, Numbers, Parameters
from patronage.models.erlang import future_purchases
from patronage.models.purchase import Histories, PurchaseModel, Window, once_each, typical_gap
from patronage.models.special import log_rising, log_survival, softplus

MAX_REGULARITY = 12


def _k(p: Parameters) -> int:
    return int(p.get("k", 1))


def _stages(p: Parameters, h: Histories) -> list[Numbers]:
    """Relative odds that j = 0..k-1 Erlang stages have passed since the last purchase."""
    odds: list[Numbers] = [1.0]
    for j in range(1, _k(p)):
        shape = p["r"] + _k(p) * h.x
        odds.append(odds[-1] * (shape + j - 1) / j * (h.T - h.t_x) / (p["alpha"] + h.T))
    return odds


def _stage_chances(p: Parameters, h: Histories) -> Array:
    odds = np.column_stack(np.broadcast_arrays(h.x, *_stages(p, h))[1:])
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Family:
    modified: bool

    def _log_odds_gone(self, p: Parameters, h: Histories) -> tuple[Numbers, Numbers]:
        """The log odds of having left, and the log of the stages' summed odds."""

        def leaving(x: Array) -> Numbers:
            chances = x + self.modified
            log_odds = np.log(p["a"] / (p["b"] + np.maximum(chances - 1, 0)))
            return np.where(chances > 0, log_odds, -np.inf)

        silence = (p["r"] + _k(p) * h.x) * np.log1p((h.T - h.t_x) / (p["alpha"] + h.t_x))
        log_stages = np.log(sum(_stages(p, h)))
        return once_each(p, leaving, h.x) + silence - log_stages, log_stages

    def log_likelihood(self, p: Parameters, h: Histories) -> Array:
        r, alpha, k = p["r"], p["alpha"], _k(p)

        def by_count(x: Array) -> Numbers:
            stayed = log_survival(p["a"], p["b"], x + self.modified)
            return log_rising(r, k * x) + stayed - x * (gammaln(k) + k * np.log(alpha))

        gone, log_stages = self._log_odds_gone(p, h)
        timing = (k - 1) * h.litt + log_stages - (r + k * h.x) * np.log1p(h.T / alpha)
        return np.asarray(once_each(p, by_count, h.x) + timing + softplus(gone))

    def log_p_alive(self, p: Parameters, h: Histories) -> Array:
        return np.asarray(-softplus(self._log_odds_gone(p, h)[0]))

    def p_active(self, p: Parameters, h: Histories, after: float = 0) -> Array:
        now: Array = np.exp(self.log_p_alive(p, h))
        if not after:
            return now
        # Each purchase ends the life with chance p, and weighting by p turns a into a + 1.
        purchases = self.expected_if_active({**p, "a": p["a"] + 1}, h, [Window(after)])[:, 0]
        leaves = p["a"] / (p["a"] + p["b"] + h.x + self.modified) * purchases
        return np.asarray(now * np.clip(1 - leaves, 0, 1))

    def buys_if_active(self, p: Parameters, h: Histories, horizon: float) -> Array:
        k = _k(p)
        if k == 1:
            return np.asarray(-np.expm1(-(p["r"] + h.x) * np.log1p(horizon / (p["alpha"] + h.T))))

        def by_stage(x: Array, t: Array) -> Numbers:
            j = np.arange(k)[:, None]
            return betainc(k - j, p["r"] + k * x + j, horizon / (p["alpha"] + t + horizon))

        return np.asarray((once_each(p, by_stage, h.x, h.T).T * _stage_chances(p, h)).sum(axis=1))

    def expected_if_active(self, p: Parameters, h: Histories, windows: Sequence[Window]) -> Array:
        chances, rate = _stage_chances(p, h), p["alpha"] + h.T
        a, b = p["a"], p["b"] + self.modified
        if not np.ndim(a) and not np.ndim(b):
            return future_purchases((p["r"], a, b, _k(p)), h.x, rate, chances, windows)
        pairs, group = np.unique(np.broadcast_to(a + 1j * b, h.x.shape), return_inverse=True)
        result = np.empty((len(h.x), len(windows)))
        for index, pair in enumerate(pairs):
            rows, shapes = group == index, (p["r"], pair.real, pair.imag, _k(p))
            result[rows] = future_purchases(shapes, h.x[rows], rate[rows], chances[rows], windows)
        return result

    def simulate(self, p: Parameters, ages: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        size, k = len(ages), _k(p)
        stages = rng.poisson(rng.gamma(p["r"], 1 / p["alpha"], size) * ages)
        staying = rng.geometric(np.maximum(rng.beta(p["a"], p["b"], size), 1e-12)) - self.modified
        counts = np.minimum(stages // k, staying)
        who = np.repeat(np.arange(size), counts)
        # Given their number, the stages fall uniformly: every k-th is a ratio of gamma sums.
        gaps = rng.gamma(k, size=len(who))
        own = np.bincount(who, gaps, size)
        elapsed = np.cumsum(gaps) - (np.cumsum(own) - own)[who]
        return who, elapsed * (ages / (own + rng.gamma(stages + 1 - k * counts)))[who]

    def model(self, name: str, title: str, regular: bool = False) -> PurchaseModel:
        return PurchaseModel(
            name=name,
            title=title,
            starts=starts,
            log_likelihood=self.log_likelihood,
            p_active=self.p_active,
            buys_if_active=self.buys_if_active,
            expected_if_active=self.expected_if_active,
            simulate=self.simulate,
            example={"r": 0.9, "alpha": 15.0 if regular else 45.0, "a": 0.8, "b": 4.0}
            | ({"k": 3} if regular else {}),
            variants=tuple({"k": k} for k in range(1, MAX_REGULARITY + 1)) if regular else ({},),
            effects={"purchasing": {"alpha": -1}, "dropout": {"a": 1, "b": -1}},
        )


def starts(h: Histories, variant: Parameters) -> list[dict[str, float]]:
    stage = typical_gap(h) / _k(variant)
    return [
        {"r": 1.0, "alpha": stage, "a": 1.0, "b": 5.0},
        {"r": 0.5, "alpha": stage / 8, "a": 0.3, "b": 0.5},
    ]


PLAIN, MODIFIED = Family(modified=False), Family(modified=True)
BG_NBD = PLAIN.model("bg-nbd", "BG/NBD")
MBG_NBD = MODIFIED.model("mbg-nbd", "MBG/NBD")
BG_CNBD_K = PLAIN.model("bg-cnbd-k", "BG/CNBD-k", regular=True)
MBG_CNBD_K = MODIFIED.model("mbg-cnbd-k", "MBG/CNBD-k", regular=True)
