"""The array types shared by the engines and the models."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Batch: TypeAlias = Mapping[str, Array]
"""Equally long columns, by name."""
Numbers: TypeAlias = Any
"""A float or an array of floats: the formulas broadcast over either."""
Parameters: TypeAlias = Mapping[str, Numbers]

# Freeing one large block teaches glibc to reuse memory of up to that size. Otherwise it hands
# every temporary array back to the kernel, and page faults take half of a likelihood's time.
np.empty(30_000_000, np.uint8)


def distinct(*columns: Array) -> tuple[Array, Array]:
    """Positions of one row per distinct combination, and each row's index among those."""
    key = np.zeros(len(columns[0]))
    for column in columns:
        key = key * (column.max(initial=0) + 1) + column  # Columns are never negative.
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return first, inverse


def steps(cumulative: Array) -> Array:
    """What each entry along the last axis adds to the one before; never negative by rounding."""
    return np.asarray(np.maximum(np.diff(cumulative, prepend=0), 0))


def tidy(total: float) -> float:
    """Drop the last digits of a sum, which depend on the order of its terms."""
    return float(f"{total:.12g}")
