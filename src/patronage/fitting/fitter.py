"""Maximum likelihood by trust-region Newton steps, with standard errors.

`maximise` searches on rows in memory. If those were a sample, `refine` takes two or three further
steps over all the customers, inside the engine, and lands on the exact optimum.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy

from patronage.arrays import Array, Batch
from patronage.errors import FitError
from patronage.fitting.likelihood import Likelihood

REACH = np.log(1e6)
"""How far a log parameter may move from its first start."""
SCOUT_ROWS = 1500
TOLERANCE = 1e-8
"""Stop when a Newton step would add less than this per customer to the log-likelihood."""
CLOSE_ENOUGH = 1e-6
"""The same for `refine`, where each look is a pass over all rows and the last step needs none."""

Total = Callable[[Callable[[Batch], Array]], Array]
"""Adds up a measure over all the rows."""


@dataclass(frozen=True)
class Estimate:
    parameters: dict[str, float]
    standard_errors: dict[str, float | None] = field(default_factory=dict)
    """None for a parameter that the data does not pin down."""
    log_likelihood: float | None = None
    coefficients: dict[str, list[float]] = field(default_factory=dict)
    """Covariate effects, by process."""
    coefficient_errors: dict[str, list[float]] = field(default_factory=dict)

    @property
    def undetermined(self) -> list[str]:
        return [name for name, error in self.standard_errors.items() if error is None]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Estimate":
        if not all(0 < value < np.inf for value in saved["parameters"].values()):
            raise ValueError("parameters must be positive numbers")
        return cls(**saved)


class _Point(NamedTuple):
    theta: Array
    value: float
    gradient: Array
    hessian: Array

    def covariance(self) -> Array:
        curvatures, axes = np.linalg.eigh(-self.hessian)
        floor = 1e-9 * max(np.abs(curvatures).max(), 1e-9)
        return np.asarray(axes / np.maximum(np.abs(curvatures), floor) @ axes.T)

    def newton_step(self) -> tuple[Array, float]:
        step = self.covariance() @ self.gradient
        return step, float(self.gradient @ step / 2)


@dataclass(frozen=True)
class _Search:
    likelihood: Likelihood
    centre: Array

    def _penalty(self, theta: Array) -> tuple[Array, Array]:
        """Distances and stiffnesses: soft bounds on parameters, the prior on coefficients."""
        k, effects = len(self.likelihood.names), self.likelihood.effects
        distance = theta - self.centre
        distance[:k] -= np.clip(distance[:k], -REACH, REACH)
        stiffness = np.full(len(theta), effects.prior_sd**-2 if effects else 0.0)
        stiffness[:k] = 100.0 * (distance[:k] != 0)
        return distance, stiffness

    def _evaluate(self, theta: Array, total: Total) -> _Point:
        n, likelihood = len(theta), self.likelihood
        sums = total(lambda rows: likelihood.sums(theta, rows))
        if not np.isfinite(sums).all():
            return _Point(theta, -np.inf, np.zeros(n), -np.eye(n))
        distance, stiffness = self._penalty(theta)
        return _Point(
            theta,
            sums[0] - stiffness @ distance**2 / 2,
            sums[1 : n + 1] - stiffness * distance,
            sums[n + 1 :].reshape(n, n) - np.diag(stiffness),
        )

    def climb(self, start: Array, total: Total, tolerance: float) -> _Point:
        seen: dict[bytes, _Point] = {}

        def at(theta: Array) -> _Point:
            if theta.tobytes() not in seen:
                seen[theta.tobytes()] = self._evaluate(theta.copy(), total)
            return seen[theta.tobytes()]

        def stop_at_the_top(theta: Array) -> None:
            if at(theta).newton_step()[1] < tolerance:
                raise StopIteration

        if at(start).newton_step()[1] >= tolerance:
            start = scipy.optimize.minimize(
                lambda theta: -at(theta).value,
                start,
                jac=lambda theta: -at(theta).gradient,
                hess=lambda theta: -at(theta).hessian,
                method="trust-exact",
                callback=stop_at_the_top,
                options={"maxiter": 100, "gtol": 1e-10, "max_trust_radius": 4.0},
            ).x
        best = at(start)
        step, gain = best.newton_step()
        if np.abs(step).max() < 0.02:  # So close that the quadratic is exact: no need to look.
            return best._replace(theta=best.theta + step, value=best.value + gain)
        return best

    def best(self, starts: Sequence[Array], rows: Batch) -> _Point:
        tolerance = TOLERANCE * rows["count"].sum()
        tops = [self.climb(start, lambda measure: measure(rows), tolerance) for start in starts]
        # Near ties go to the earlier start, so that rounding never changes the choice.
        highest = max(top.value for top in tops)
        return next(top for top in tops if top.value >= highest - 100 * tolerance)

    def estimate(self, top: _Point) -> Estimate:
        if not np.isfinite(top.value):
            raise FitError(
                "The model cannot be fitted: its likelihood overflows on this data. "
                "Look for extreme dates or amounts, or try another model."
            )
        names, effects = self.likelihood.names, self.likelihood.effects
        k, errors = len(names), np.sqrt(np.diag(top.covariance()))
        distance, stiffness = self._penalty(top.theta)
        values = np.exp(top.theta[:k])
        loose = (errors[:k] > 5) | (distance[:k] != 0)

        def by_process(vector: Array) -> dict[str, list[float]]:
            if not effects:
                return {}
            rows = vector[k:].reshape(len(effects.signs), -1).tolist()
            return dict(zip(effects.signs, rows, strict=True))

        return Estimate(
            {**dict(zip(names, values.tolist(), strict=True)), **self.likelihood.fixed},
            {n: None if loose[i] else float(values[i] * errors[i]) for i, n in enumerate(names)},
            float(top.value + stiffness @ distance**2 / 2),
            by_process(top.theta),
            by_process(errors),
        )


def thinned(rows: Batch, size: int) -> Batch:
    """A systematic sample of about `size` of the customers that the rows stand for."""
    running = np.cumsum(rows["count"])
    count = np.diff(np.floor(running * (size / running[-1]) + 0.5), prepend=0)
    return {name: column[count > 0] for name, column in {**rows, "count": count}.items()}


def maximise(
    likelihood: Likelihood, starts: Sequence[Mapping[str, float]], rows: Batch
) -> Estimate:
    """Fit to rows in memory, each standing for `count` customers."""
    padding = [0.0] * (likelihood.size - len(likelihood.names))
    thetas = [np.array([*np.log([s[n] for n in likelihood.names]), *padding]) for s in starts]
    search = _Search(likelihood, thetas[0])
    if len(rows["count"]) > 2 * SCOUT_ROWS:
        scout = search.best(thetas, thinned(rows, SCOUT_ROWS))
        # A scout that ends on a plateau says nothing of where the top is for all the rows.
        if np.diag(scout.covariance())[: len(likelihood.names)].max() < 1:
            thetas = [scout.theta]
    return search.estimate(search.best(thetas, rows))


def refine(likelihood: Likelihood, rough: Estimate, everyone: Total, customers: int) -> Estimate:
    """Carry a sample's estimate on to the optimum for all the rows, wherever they are held."""
    logs = np.log([rough.parameters[name] for name in likelihood.names])
    search = _Search(likelihood, np.append(logs, np.zeros(likelihood.size - len(logs))))
    start = np.concatenate([logs, *rough.coefficients.values()])
    return search.estimate(search.climb(start, everyone, CLOSE_ENOUGH * customers))
