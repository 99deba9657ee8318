"""Chebyshev interpolation, so that a costly smooth function is evaluated at few points."""

from dataclasses import dataclass

import numpy as np

from patronage.arrays import Array


@dataclass(frozen=True)
class Grid:
    """Chebyshev nodes on an interval. Hashable, so that tables built on it can be cached."""

    low: float
    high: float
    size: int

    @classmethod
    def covering(cls, points: Array, density: float) -> "Grid":
        """Whole-number ends let neighbouring batches share a grid."""
        low, high = float(np.floor(points.min())), float(np.floor(points.max())) + 1
        return cls(low, high, int(12 + density * (high - low)))

    @property
    def nodes(self) -> Array:
        angles = np.linspace(np.pi, 0, self.size)
        return np.asarray(self.low + (self.high - self.low) * (1 + np.cos(angles)) / 2)

    def basis(self, points: Array) -> Array:
        """The matrix that takes values at the nodes to values at `points` (barycentric form)."""
        signs = (-1.0) ** np.arange(self.size)
        signs[[0, -1]] /= 2
        terms: Array = points[..., None] - self.nodes
        terms[terms == 0] = 1e-100
        np.divide(signs, terms, out=terms)
        terms /= terms.sum(axis=-1, keepdims=True)
        return terms
