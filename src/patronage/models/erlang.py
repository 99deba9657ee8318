"""Expected purchases of an active customer in the BG family, for any number of customers.

The exact value is an average over the dropout chance, far too slow to take per customer. But it
is a smooth function of just two things, past purchases x and the Erlang stages expected in the
horizon, so it is tabulated once. Discounting is a weighted sum over horizons of that table.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from patronage.arrays import Array, Numbers, distinct
from patronage.models.interpolation import Grid
from patronage.models.purchase import Window
from patronage.models.special import beta_rule

Shapes = tuple[float, float, float, int]
"""r, a, b and k, where b already counts the first purchase if the model is modified."""


def _exact(shapes: Shapes, x: float, stages: Array) -> Array:
    """Expected purchases by `stages` (rows) and by the stage j already reached (columns).

    Purchases are every k-th stage, which the k-th roots of unity pick out in closed form.
    """
    r, a, b, k = shapes
    _, log_q, weights = beta_rule(a, b + x)
    log_q, weights = log_q[weights > 1e-17], weights[weights > 1e-17]
    # Dividing by a root of q loses digits as q vanishes, where the result no longer depends on it.
    log_root = np.clip(log_q, -np.inf if k == 1 else -16, -1e-200) / k
    j, shape = np.arange(k), r + k * x
    scale = weights * np.exp(-np.outer(k - 1 - j, np.maximum(log_root, -16))) / k
    result = np.zeros((len(stages), k))
    for m in range(k // 2 + 1):
        turn = np.exp(2j * np.pi * m / k) if m else 1.0
        w = 1 - np.exp(log_root) * turn if m else -np.expm1(log_root)
        step = np.outer(stages / shape, w)
        reached = -np.expm1(-shape * np.log1p(step))
        conjugates = 2 if 0 < m < k / 2 else 1
        for stage in j:
            result[:, stage] += (
                conjugates * (reached @ (scale[stage] / w) * turn ** (stage + 1)).real
            )
            if stage + 1 < k:
                reached = (reached + step) / (1 + step)
    return result


def _size(shapes: Shapes, x: Numbers, stages: Array) -> Array:
    """The rough size of the result. Tables hold ratios to it, for even relative accuracy."""
    _, a, b, k = shapes
    lifetime, purchases = (a + b + x) / a, stages / k
    return np.asarray(purchases / (1 + purchases / lifetime) ** min(a, 1))


def _quadrature(windows: Sequence[Window], k: int) -> tuple[Array, Array]:
    """Times t, and a column of weights per window, that turn E(t) into discounted purchases.

    By parts, the value is exp(-rate H) E(H) plus the integral of rate exp(-rate t) E(t).
    """
    times, weights = [], []
    for horizon, rate in windows:
        t, w = np.array([horizon]), np.array([1.0])
        if rate:
            end, step = min(horizon, 36 / rate), 0.3 / np.sqrt(k)
            # Logistic spacing is geometric near zero and, squeezed, closes on the end quickly.
            s = np.arange(-25, 3.3, step)
            share = 1 / (1 + np.exp(-s - np.exp(s)))
            slope = share * (1 - share) * (1 + np.exp(s)) * step
            t = np.append(end * share, end)
            w = np.exp(-rate * t) * np.append(rate * end * slope, 1)
        times.append(t)
        weights.append(w)
    matrix = np.zeros((sum(map(len, times)), len(windows)))
    for column, (start, stop) in enumerate(pairwise(np.cumsum([0, *map(len, times)]))):
        matrix[start:stop, column] = weights[column]
    return np.concatenate(times), matrix


@lru_cache(maxsize=256)
def _table(
    shapes: Shapes, counts: tuple[float, ...], paces: Grid, windows: tuple[Window, ...]
) -> Array:
    """By count, log pace, stage and window: ratios to a scale, whose log is the last "stage"."""
    k = shapes[3]
    times, weights = _quadrature(windows, k)
    log_stages = paces.nodes[:, None] + np.log(times)
    # Below this floor the ratio to `_size` is constant to more digits than matter.
    floored = np.maximum(log_stages, -22)
    stages = Grid.covering(floored, density=4 + 3 * k)
    at = np.exp(stages.nodes)
    exact = np.stack([_exact(shapes, x, at) / _size(shapes, x, at)[:, None] for x in counts])
    ratios = np.stack([np.tensordot(stages.basis(row), exact, (1, 1)) for row in floored])
    sizes = _size(shapes, np.array(counts), np.exp(log_stages)[..., None])[..., None]
    values = np.einsum("ptxj,tw->xpjw", ratios * sizes, weights, optimize=True)
    scale = np.einsum("ptxj,tw->xpjw", sizes, weights, optimize=True)
    return np.concatenate([values / scale, np.log(scale)], axis=2)


def _by_stage(shapes: Shapes, x: Array, rate: Array, windows: tuple[Window, ...]) -> Array:
    """Purchases by customer, stage and window, for customers in ascending order of x."""
    r, _, b, k = shapes
    log_pace = np.log((r + k * x) / rate)
    paces = Grid.covering(log_pace, density=2 + 3 * k)
    counts, firsts = np.unique(x, return_index=True)
    offset = min(r / k, b, 1)  # In ln(x + offset) the singularities lie far from the data.
    grid = Grid.covering(np.log(counts + offset), density=1 + k)
    if len(counts) > grid.size:
        table = _table(shapes, tuple(np.exp(grid.nodes) - offset), paces, windows)
        table = np.tensordot(grid.basis(np.log(counts + offset)), table, 1)
    else:
        table = _table(shapes, tuple(counts), paces, windows)
    parts = zip(np.split(paces.basis(log_pace), firsts[1:]), table, strict=True)
    found = np.concatenate([basis @ own.reshape(paces.size, -1) for basis, own in parts])
    found = found.reshape(len(x), k + 1, -1)
    return np.asarray(np.maximum(found[:, :k], 0) * np.exp(found[:, k:]))


def future_purchases(
    shapes: Shapes, x: Array, rate: Array, stage_chances: Array, windows: Sequence[Window]
) -> Array:
    """A row per customer and a column per window. `rate` is the posterior's, alpha + T."""
    _, a, b, k = shapes
    first, inverse = distinct(x, rate)
    x, rate = x[first], rate[first]
    result = np.zeros((len(x), k, len(windows)))
    endless = [window == Window(np.inf) for window in windows]
    result[..., endless] = ((a + b + x - 1) / (a - 1))[:, None, None] if a > 1 else np.inf
    if bounded := [i for i, w in enumerate(windows) if w.horizon > 0 and not endless[i]]:
        result[..., bounded] = _by_stage(shapes, x, rate, tuple(windows[i] for i in bounded))
    if k == 1:
        return np.asarray(result[inverse, 0])
    return np.asarray(np.einsum("njw,nj->nw", result[inverse], np.maximum(stage_chances, 1e-300)))
