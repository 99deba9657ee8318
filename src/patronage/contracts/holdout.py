"""Fit on a cohort table's earlier periods and project the later ones (Fader and Hardie 2008).

The same rehearsals choose `auto`'s model and measure how far real churn strays from a forecast.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from patronage.arrays import Array, Parameters
from patronage.contracts.calibration import (
    NAMES,
    RULES,
    Calibrated,
    calibrate,
    everyone_alike,
    evidence,
    nudged,
    single_rate,
)
from patronage.models import bdw
from patronage.reading.subscriptions.data import Cohorts

ORIGINS = 4
BDW_MUST_CUT = 0.2
"""Of the sBG's held-out error, to earn its third parameter."""
CLEAR_GAIN = 3.0
"""Of log-likelihood: about the 1.5% point of the likelihood-ratio test."""
UNTESTED_SPREAD = 0.15
MAX_SPREAD = 0.6


@dataclass(frozen=True)
class Holdout:
    """Cohorts that were counted at the cut and in each of the periods after it."""

    past: "Rehearsals"
    scored: Cohorts
    """As they stood at the cut."""
    actual: Array
    """Their total in each later period."""

    def projected(self, p: Parameters, from_sizes: bool = False) -> Array:
        ages = self.scored.ages
        entry = 0 * ages if from_sizes else ages
        later = ages[:, None] + np.arange(1.0, len(self.actual) + 1)
        return np.asarray(self.scored.at(entry) @ np.exp(bdw.log_stays(p, later, entry[:, None])))

    def forecast(self, model: str, from_sizes: bool = False) -> Array:
        return self.projected(self.past.parameters(model), from_sizes and model not in RULES)

    def error(self, model: str) -> float:
        return float(np.abs(self.forecast(model) - self.actual).sum() / max(self.actual.sum(), 1))

    def surprises(self, model: str, periods: int) -> tuple[float, float]:
        """The squared relative miss in the number who left, and what chance alone would give."""
        (estimate, axes), at = self.past.fit(model), min(periods, len(self.actual)) - 1
        p, active = estimate.parameters, self.scored.at(self.scored.ages).sum()
        stay = self.projected(p)[at]
        variance = (active - stay) * stay / active
        for axis in axes:
            up, down = (self.projected(nudged(p, axis, by))[at] for by in (1, -1))
            variance += (up - down) ** 2 / 4
        leave = max(active - stay, 1e-9)
        return float((self.actual[at] - stay) / leave) ** 2, float(variance / leave**2)


@dataclass(frozen=True)
class Rehearsals:
    """Fits of one cohort table, each made once."""

    cohorts: Cohorts
    _fits: dict[str, Calibrated] = field(default_factory=dict)
    _holdouts: dict[int, Holdout | None] = field(default_factory=dict)

    def fit(self, model: str) -> Calibrated:
        model = self.choice if model == "auto" else model
        if model not in self._fits:
            self._fits[model] = calibrate(self.cohorts, model)
        return self._fits[model]

    def parameters(self, model: str) -> dict[str, float]:
        if model in RULES:
            p = self.parameters("sbg")
            return everyone_alike(single_rate(self.cohorts, p, average=model == "average-rate"))
        return self.fit(model).estimate.parameters

    def supports(self, model: str) -> bool:
        tenures, leavers = evidence(self.cohorts)
        return leavers > 0 and tenures >= len(NAMES.get(model, NAMES["sbg"]))

    def holdout(self, periods: int) -> Holdout | None:
        """None if too little is left to fit on, or nothing is known to test on."""
        if periods not in self._holdouts:
            self._holdouts[periods] = self._cut(periods) if periods < self.cohorts.age else None
        return self._holdouts[periods]

    def _cut(self, periods: int) -> Holdout | None:
        joined = self.cohorts.only(self.cohorts.ages >= periods)
        later = joined.at(joined.ages[:, None] - np.arange(periods, -1, -1))
        complete = ~np.isnan(later).any(axis=1) & (later[:, 0] > 0)
        past = Rehearsals(self.cohorts.before(periods))
        if not complete.any() or not past.supports("sbg"):
            return None
        return Holdout(past, past.cohorts.only(complete), later[complete, 1:].sum(axis=0))

    def _origins(self, model: str) -> Iterator[Holdout]:
        deepest = max(min(self.cohorts.age // 2, self.cohorts.age - len(NAMES[model])), 1)
        for periods in np.unique(np.ceil(np.arange(1, ORIGINS + 1) * deepest / ORIGINS)):
            if (holdout := self.holdout(int(periods))) and holdout.past.supports(model):
                yield holdout

    @cached_property
    def choice(self) -> str:
        """BdW if it projects clearly better. Where that cannot be tried, if it fits far better."""
        if not self.supports("bdw") or self.cohorts.totals is not None:
            return "sbg"
        if errors := [(h.error("sbg"), h.error("bdw")) for h in self._origins("bdw")]:
            plain, flexible = np.sum(errors, axis=0)
            return "bdw" if flexible < (1 - BDW_MUST_CUT) * plain else "sbg"
        plain, flexible = (self.fit(model).estimate.log_likelihood or 0 for model in NAMES)
        return "bdw" if flexible > plain + CLEAR_GAIN else "sbg"

    def spread(self, model: str, periods: int) -> float:
        """The relative error of forecast churn, over and above chance and the fit's own error."""
        found = [h.surprises(model, n) for h in self._origins(model) for n in (periods, 10**6)]
        if not found:
            return UNTESTED_SPREAD
        squared, chance = np.transpose(found)
        excess = np.average(squared - chance, weights=(chance + UNTESTED_SPREAD**2) ** -2)
        return float(min(np.sqrt(max(excess, 0)), MAX_SPREAD))
