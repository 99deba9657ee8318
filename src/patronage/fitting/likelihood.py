"""A model's log-likelihood and its derivatives, as sums over weighted rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from patronage.arrays import Array, Batch, Numbers, Parameters

STEP = 2e-4
CHUNK_CELLS = 120_000
"""Rows times stencil points evaluated at once: small enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Effects:
    """Covariates, which shift each customer's log parameters."""

    design: Callable[[Batch], Array]
    """A row per customer and a column per covariate."""
    width: int
    signs: Mapping[str, Mapping[str, int]]
    """For each process, such as `dropout`, the sign of its effect on each log parameter."""
    prior_sd: float = np.inf
    """Shrinks coefficients toward zero, which keeps a rare level's effect finite."""


@dataclass(frozen=True)
class Likelihood:
    """A function of the log parameters, followed by each process's covariate coefficients.

    Rows stand for `count` customers each. Derivatives are central differences per row, so their
    cost does not depend on the number of covariates.
    """

    per_row: Callable[[Parameters, Batch], Array]
    """Must broadcast: parameters arrive with one leading axis, a point of the stencil each."""
    names: tuple[str, ...]
    fixed: Parameters = field(default_factory=dict)
    effects: Effects | None = None

    @property
    def size(self) -> int:
        return len(self.names) + (
            len(self.effects.signs) * self.effects.width if self.effects else 0
        )

    @cached_property
    def _stencil(self) -> tuple[Array, Array, Array]:
        """The points, and the weights that take values there to the gradient and the Hessian."""
        k = len(self.names)
        axes, pairs = np.eye(k), list(combinations(range(k), 2))
        directions = np.array([*axes, *(axes[i] + axes[j] for i, j in pairs)])
        count = len(directions)
        forward, backward = np.eye(count, 2 * count + 1, 1), np.eye(count, 2 * count + 1, count + 1)
        curvature = (forward + backward - 2 * np.eye(1, 2 * count + 1)) / STEP**2
        hessian = np.zeros((k, k, 2 * count + 1))
        hessian[range(k), range(k)] = curvature[:k]
        for along, (i, j) in zip(curvature[k:], pairs, strict=True):
            hessian[i, j] = hessian[j, i] = (along - curvature[i] - curvature[j]) / 2
        points = STEP * np.concatenate([np.zeros((1, k)), directions, -directions])
        return points, (forward - backward)[:k] / (2 * STEP), hessian

    def sums(self, theta: Array, rows: Batch) -> Array:
        """The value, gradient and Hessian, flattened so that batches can simply be added."""
        columns = dict(rows)
        chunk = CHUNK_CELLS // len(self._stencil[0])
        with np.errstate(all="ignore"):  # The optimiser steps back from a point that overflows.
            parts = [
                self._chunk_sums(theta, {k: v[start : start + chunk] for k, v in columns.items()})
                for start in range(0, len(columns["count"]), chunk)
            ]
            return np.asarray(np.sum(parts, axis=0))

    def _chunk_sums(self, theta: Array, rows: Batch) -> Array:
        points, to_gradient, to_hessian = self._stencil
        k, count = len(self.names), rows["count"].astype(float)
        logs: list[Numbers] = list((theta[:k] + points).T[:, :, None])
        if self.effects:
            design = self.effects.design(rows)
            signs = np.array(
                [[s.get(n, 0) for n in self.names] for s in self.effects.signs.values()]
            )
            shifts = signs.T @ theta[k:].reshape(len(signs), -1) @ design.T
            logs = [v + shift if shift.any() else v for v, shift in zip(logs, shifts, strict=True)]
        parameters = {name: np.exp(log) for name, log in zip(self.names, logs, strict=True)}
        values = self.per_row({**self.fixed, **parameters}, rows)
        value, changes = values[0] @ count, values - values[0]
        totals = changes @ count
        gradient, hessian = to_gradient @ totals, to_hessian @ totals
        if self.effects:
            changes = changes * count
            mixed = np.einsum("pi,ijs->pjs", signs, to_hessian)
            side = (mixed @ changes @ design).transpose(1, 0, 2).reshape(k, -1)
            pure = np.einsum("pjs,qj->pqs", mixed, signs) @ changes
            corner = np.block([[design.T @ (w[:, None] * design) for w in row] for row in pure])
            gradient = np.append(gradient, signs @ to_gradient @ changes @ design)
            hessian = np.block([[hessian, side], [side.T, corner]])
        return np.concatenate([[value], gradient, hessian.ravel()])
