"""Expected purchases of an active customer in the BG family, for any number of customers.

The exact value is an average over the dropout chance, far too slow to take per customer. But it
is a smooth function of just two things, past purchases x and the Erlang stages expected in the
horizon, so it is tabulated once. Discounting is a weighted sum over horizons of that table.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from patronage.arrays import Array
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


def _size(shapes: Shapes, x: Array, stages: Array) -> Array:
    """The rough size of the result. Tables hold ratios to it, for even relative accuracy."""
    _, a, b, k = shapes
    lifetime, purchases = (a + b + x) / a, stages / k
    return np.asarray(purchases / (1 + purchases / lifetime) ** min(a, 1))


def _offset(shapes: Shapes) -> float:
    """Counts are tabulated in ln(x + offset), which moves the singularities far away."""
    r, _, b, k = shapes
    return min(r / k, b, 1)


@lru_cache(maxsize=64)
def _table(shapes: Shapes, counts: tuple[float, ...], stages: Grid) -> Array:
    at = np.exp(stages.nodes)
    return np.stack(
        [_exact(shapes, x, at) / _size(shapes, np.array(x), at)[:, None] for x in counts]
    )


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


def future_purchases(
    shapes: Shapes, x: Array, rate: Array, stage_chances: Array, windows: Sequence[Window]
) -> Array:
    """A row per customer and a column per window. `rate` is the posterior's, alpha + T."""
    r, a, b, k = shapes
    result = np.zeros((len(x), len(windows)))
    endless = np.array([window == Window(np.inf) for window in windows])
    result[:, endless] = ((a + b + x - 1) / (a - 1))[:, None] if a > 1 else np.inf
    bounded = np.flatnonzero(~endless & [window.horizon > 0 for window in windows])
    if not len(bounded):
        return result

    times, weights = _quadrature([windows[i] for i in bounded.tolist()], k)
    log_pace = np.log((r + k * x) / rate)
    paces = Grid.covering(log_pace, density=2.5 + 1.5 * k)
    log_stages = paces.nodes[:, None] + np.log(times)
    # Below this floor the ratio to `_size` is constant to more digits than matter.
    floored = np.maximum(log_stages, -22)
    stages = Grid.covering(floored, density=3 + 2 * k)

    counts, group = np.unique(x, return_inverse=True)
    log_counts = np.log(counts + _offset(shapes))
    grid = Grid.covering(log_counts, density=2)
    if len(counts) > grid.size:
        nodes, to_counts = np.exp(grid.nodes) - _offset(shapes), grid.basis(log_counts)
    else:
        nodes, to_counts = counts, np.eye(len(counts))

    ratios = np.tensordot(stages.basis(floored), _table(shapes, tuple(nodes), stages), (2, 1))
    sizes = _size(shapes, nodes, np.exp(log_stages)[..., None])
    scale = np.einsum("ptx,tw->pxw", sizes, weights, optimize=True)
    values = np.einsum("ptxj,tw->xpjw", ratios * sizes[..., None], weights, optimize=True)
    scale = scale.transpose(1, 0, 2)[:, :, None, :]
    table = np.concatenate([values / scale, np.log(scale)], axis=2)
    by_count = to_counts @ table.reshape(len(nodes), -1)

    order = np.argsort(group, kind="stable")
    basis, edges = paces.basis(log_pace[order]), np.cumsum([0, *np.bincount(group)])
    found = np.empty((len(x), (k + 1) * len(bounded)))
    for row, (start, stop) in zip(by_count, pairwise(edges), strict=True):
        found[order[start:stop]] = basis[start:stop] @ row.reshape(paces.size, -1)
    by_stage = found.reshape(len(x), k + 1, -1)
    mixed = np.einsum("njw,nj->nw", by_stage[:, :k], stage_chances)
    result[:, bounded] = np.maximum(mixed, 0) * np.exp(by_stage[:, k])
    return result
