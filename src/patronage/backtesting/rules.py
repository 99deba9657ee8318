"""The rules of thumb that Sant'Anna and Ribeiro (2008) set against BG/BB.

Each takes numbers or arrays. A history is in whole periods after the one of the first purchase:
`x` of the `n` periods had a purchase, the last of them being period `t_x`.
"""

import numpy as np

from patronage.arrays import Array, Numbers
from patronage.errors import InputError

ACTIVE_ABOVE = 0.5
"""A score or a chance above this calls the customer active."""


def event_history(x: Numbers, t_x: Numbers, n: Numbers) -> Numbers:
    """The score (t_x / n)^x, and 0 without a repeat purchase."""
    x, t_x, n = _history(x, t_x, n)
    return (x > 0) * (t_x / np.maximum(n, 1)) ** x


def log_event_history(x: Numbers, t_x: Numbers, n: Numbers) -> Numbers:
    """The score (ln t_x / ln n)^x, which forgives a silence more readily. 1 if t_x = n > 0."""
    x, t_x, n = _history(x, t_x, n)
    ratio = np.where(t_x == n, 1, np.log(np.maximum(t_x, 1)) / np.log(np.maximum(n, 2)))
    return (x > 0) * ratio**x


def hiatus(t_x: Numbers, n: Numbers, threshold: float) -> Numbers:
    """Whether the customer is active: silent for no more than `threshold` periods."""
    _, t_x, n = _history(0, t_x, n)
    return n - t_x <= threshold


def tune_hiatus(silence: Numbers, bought_later: Numbers, customers: Numbers = 1) -> int:
    """The threshold that classes most customers rightly; the smallest, if several do.

    Each entry is a `silence` (n - t_x) and stands for `customers` of them.
    """
    silence, bought, weight = np.broadcast_arrays(
        _amounts("silence", silence), bought_later, customers
    )
    gain = np.where(bought, weight, -weight).ravel()
    return int(np.bincount(silence.ravel().astype(int), gain, minlength=1).cumsum().argmax())


def repeat_last_period(past: Numbers, length: Numbers = 1, horizon: float = 1) -> Numbers:
    """Purchases or revenue over `horizon`, at the pace of `past` over `length`; never negative."""
    length = _amounts("length", length)
    pace = np.maximum(past, 0) * (length > 0) / np.where(length > 0, length, 1)
    return pace * _amounts("horizon", horizon)


def gupta_lehmann(
    margin: Numbers, retention: Numbers, discount: float, periods: float = np.inf
) -> Numbers:
    """The value of a `margin` a period at constant `retention`, first paid one period from now.

    `discount` is per period. Infinite only if nobody leaves, for ever, with no discounting.
    """
    retention = _amounts("retention", retention)
    if (retention > 1).any():
        raise InputError("Retention is a share: give it between 0 and 1, like 0.8.")
    ratio = retention / (1 + _amounts("discount", discount))
    span = _amounts("periods", periods)
    falling = ratio * (1 - ratio**span) / np.where(ratio < 1, 1 - ratio, 1)
    margin = np.asarray(margin, dtype=float)
    return margin * np.where(margin == 0, 0, np.where(ratio < 1, falling, span))


def _amounts(name: str, values: Numbers) -> Array:
    array = np.asarray(values, dtype=float)
    if not (array >= 0).all():
        raise InputError(f"`{name}` cannot be negative or missing.")
    return array


def _history(x: Numbers, t_x: Numbers, n: Numbers) -> tuple[Array, Array, Array]:
    x, t_x, n = _amounts("x", x), _amounts("t_x", t_x), _amounts("n", n)
    if (x > t_x).any() or (t_x > n).any():
        raise InputError("A history in whole periods needs x <= t_x <= n.")
    return x, t_x, n
