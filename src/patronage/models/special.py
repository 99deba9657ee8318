"""Special functions, in forms that stay accurate at the extremes a fitter visits.

SciPy's `hyp2f1` and `hyperu` return NaN for ordinary parameters of these models, and plain
differences of `gammaln` cancel badly once a shape runs large.
"""

import numpy as np
from scipy.special import gammaln

from patronage.arrays import Array, Numbers

_STEP = 1 / 32
_TINY = 1e-200


def log_rising(x: Numbers, n: Numbers) -> Numbers:
    """ln Gamma(x + n) - ln Gamma(x)."""

    def stirling_tail(y: Numbers) -> Numbers:
        inverse_square = (1 / y) ** 2
        return (1 / 12 - (1 / 360 - inverse_square / 1260) * inverse_square) / y

    plain = gammaln(x + n) - gammaln(x)
    if np.all(x < 30):
        return plain
    large = (x - 0.5) * np.log1p(n / x) + n * np.log(x + n) - n
    return np.where(x < 30, plain, large + stirling_tail(x + n) - stirling_tail(x))


def log_beta(a: Numbers, b: Numbers) -> Numbers:
    small = np.minimum(a, b)
    return gammaln(small) - log_rising(np.maximum(a, b), small)


def log_survival(a: Numbers, b: Numbers, t: Numbers) -> Numbers:
    """ln E[(1 - p)^t] for p ~ Beta(a, b)."""
    small, large = np.minimum(a, t), np.maximum(a, t)
    return log_rising(b, small) - log_rising(b + large, small)


def log_moment(a: Numbers, b: Numbers, i: Numbers, j: Numbers) -> Numbers:
    """ln E[p^i (1 - p)^j] for p ~ Beta(a, b)."""
    return log_survival(b, a, i) + log_survival(a + i, b, j)


def softplus(z: Numbers) -> Numbers:
    """ln(1 + e^z), several times faster than `np.logaddexp`."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.minimum(np.abs(z), 700)))


def _sinh_nodes(smallest_shape: float) -> Array:
    reach = int(np.arcsinh(80 / min(1.0, smallest_shape)) / _STEP)
    return np.arange(-reach, reach + 1) * _STEP


def _normalised(log_weights: Array, t: Array) -> Array:
    shifted = log_weights - log_weights.max(axis=-1, keepdims=True)
    weights: Array = np.cosh(t) * np.exp(np.maximum(shifted, -700))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def beta_rule(a: Numbers, b: Numbers) -> tuple[Array, Array, Array]:
    """Nodes p, ln(1 - p) and weights, along a new last axis, for averaging over Beta(a, b)."""
    a, b = np.asarray(a)[..., None], np.asarray(b)[..., None]
    t = _sinh_nodes(min(a.min(), b.min()))
    logit = np.log(a / b) + np.minimum(1, np.sqrt(1 / a + 1 / b)) * np.sinh(t)
    log_p, log_q = -softplus(-logit), -softplus(logit)
    return np.maximum(np.exp(log_p), _TINY), log_q, _normalised(a * log_p + b * log_q, t)


def gamma_rule(shape: float) -> tuple[Array, Array]:
    """Nodes and weights for averaging over Gamma(shape, 1)."""
    t = _sinh_nodes(shape)
    u = np.minimum(min(1, shape**-0.5) * np.sinh(t), 50)
    return np.maximum(shape * np.exp(u), _TINY), _normalised(shape * (u - np.expm1(u)), t)


def mean_reciprocal(a: Numbers, b: Numbers, w: Numbers) -> Array:
    """E[1 / (1 + w p)] = 2F1(1, a; a + b; -w) for p ~ Beta(a, b) and w >= 0."""
    a, b, w = np.broadcast_arrays(*(np.asarray(v, dtype=float) for v in (a, b, w)))
    result = np.empty(a.shape)
    far = (w > 16) & (w > 2 * b) & (np.abs(a - np.round(a)) > 1e-3)
    for where, method in ((far, _series_in_inverse), (~far, _continued_fraction)):
        if where.any():
            result[where] = method(a[where], b[where], w[where])
    return result


def _series_in_inverse(a: Array, b: Array, w: Array) -> Array:
    """For large w (DLMF 15.8.2). The two parts cancel where a is a whole number."""
    series, top, bottom = np.ones(len(a)), 2 - a - b, 2 - a
    for n in range(21, -1, -1):
        series = 1 - series * (top + n) / ((bottom + n) * w)
    power = np.exp((b - 1) * np.log1p(1 / w) - a * np.log(w) - log_beta(a, b))
    return np.asarray(np.pi / np.sin(np.pi * a) * power + (a + b - 1) / (a - 1) / w * series)


def _continued_fraction(a: Array, b: Array, w: Array) -> Array:
    """Gauss's, which has only positive terms here.

    Elements leave the loop as they converge; the few that crawl are averaged by quadrature.
    """
    result, todo = np.empty(a.size), np.arange(a.size)
    # The last two convergents are older_top / older_bottom and top / 1.
    older_bottom = 1 / (1 + a / (a + b) * w)
    older_top, top = older_bottom, older_bottom
    for first in range(1, 160, 4):
        c, bottom = a + b, np.ones(len(a))
        for j in range(first, first + 4):
            shared = w / (c + (2 * j - 1))
            even = (b + (j - 1)) * j / (c + (2 * j - 2)) * shared
            odd = (a + j) * (c + (j - 1)) / (c + 2 * j) * shared
            older_top, older_bottom = top + even * older_top, bottom + even * older_bottom
            top, bottom = older_top + odd * top, older_bottom + odd * bottom
        result[todo] = top = top / bottom
        slow = np.flatnonzero(np.abs(older_top / older_bottom - top) > 4e-15 * top)
        if not len(slow):
            return result
        older_top, older_bottom = (older_top / bottom)[slow], (older_bottom / bottom)[slow]
        a, b, w, top, todo = a[slow], b[slow], w[slow], top[slow], todo[slow]
    for part in np.array_split(np.arange(len(todo)), len(todo) // 500 + 1):
        p, _, weights = beta_rule(a[part], b[part])
        result[todo[part]] = (weights / (1 + w[part, None] * p)).sum(axis=-1)
    return result


def discounted_survival(a: Numbers, b: Numbers, d: float, periods: float = np.inf) -> Numbers:
    """The sum over t = 1..periods of E[(1 - p)^t] / (1 + d)^t for p ~ Beta(a, b).

    A part period counts pro rata. Infinite when nothing bounds it: d = 0, no cap and a <= 1.
    """
    if np.isinf(periods) and d == 0:
        return np.where(a > 1, b / np.maximum(a - 1, _TINY), np.inf)
    if np.isinf(periods):
        return b / (a + b) * mean_reciprocal(a, b + 1, 1 / d) / d
    whole, part = divmod(periods, 1)
    p, log_q, weights = beta_rule(a, b)
    log_ratio = np.minimum(log_q, -p) - np.log1p(d)
    terms = -np.expm1(whole * log_ratio) * np.exp(log_q) / (d + p)
    return (weights * (terms + part * np.exp((whole + 1) * log_ratio))).sum(axis=-1)
