"""Weigh the views by how well each foretold who would buy, in the log's own past."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy
from scipy.special import softmax

from patronage.arrays import Array
from patronage.dates import YEAR
from patronage.forecasting.auto.buying import (
    ANNIVERSARY_SD,
    Buying,
    Views,
    view_scales,
    view_totals,
)
from patronage.forecasting.auto.calendar import Clock
from patronage.forecasting.auto.history import Rehearsal

PRIOR_WEIGHTS = np.array([0.69, 0.1, 0.1, 0.1, 0.01])
PRIOR_PURCHASES = 50.0
CLEAR_GAIN = 0.0003
"""Log-likelihood per purchase. Blends gain less than this on logs that are truly Pareto/NBD."""
ENOUGH_PURCHASES = 1000.0
MOST_PURCHASES = 60_000


def fit_blend(
    buying: Buying, past: Sequence[Rehearsal], views: Sequence[Views], clock: Clock, span: int
) -> Buying:
    """Only shares within each month count, so a good or bad month favours no view.

    `span` is the length of the log in days.
    """
    purchases = sum(len(rehearsal.later.day) for rehearsal in past)
    if not purchases:
        return replace(buying, weights=[0.7, 0.1, 0.1, 0.1, 0.0])
    stride = 1 + purchases // MOST_PURCHASES
    parts = [_foreseen(buying, r, v, clock, stride) for r, v in zip(past, views, strict=True)]
    each, totals, bought = (np.hstack(part) for part in zip(*parts, strict=True))

    def loss(logs: Array) -> tuple[float, Array]:
        """Minus the log-likelihood per purchase, with the prior as some purchases more."""
        weights = np.exp(logs)
        foreseen, offered = weights @ each, weights @ totals
        value = np.log(foreseen).sum() - bought @ np.log(offered)
        slope = weights * (each @ (1 / foreseen) - totals @ (bought / offered))
        value += PRIOR_PURCHASES * (PRIOR_WEIGHTS @ logs - weights.sum())
        slope += PRIOR_PURCHASES * (PRIOR_WEIGHTS - weights)
        return -value / bought.sum(), -slope / bought.sum()

    has_anniversaries = span > YEAR + 2 * ANNIVERSARY_SD
    bounds = [(-30, 3)] * 4 + [(-30, 3 if has_anniversaries else -30)]
    start = np.log(PRIOR_WEIGHTS)
    weights = softmax(scipy.optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x)

    gain = np.log(weights @ each / each[0]).sum() - bought @ np.log(weights @ totals / totals[0])
    explained = np.exp(-((max(gain / bought.sum(), 0) / CLEAR_GAIN) ** 2))
    trust = explained * purchases / (purchases + ENOUGH_PURCHASES)
    weights = (1 - trust) * weights + trust * np.eye(len(weights))[0]
    return replace(buying, weights=weights.tolist(), doubt=float(1 - trust))


def _foreseen(
    buying: Buying, rehearsal: Rehearsal, views: Views, clock: Clock, stride: int
) -> tuple[Array, Array, Array]:
    """Each view's forecast for the purchases made and for each month; and each month's count."""
    curves = buying.curves(views, rehearsal.edges, clock)
    scales = view_scales(buying, views, rehearsal.origin, clock)[:, None]
    totals = view_totals(views, curves) * scales + 1e-100
    who, period = rehearsal.later.customer[::stride], rehearsal.period[::stride]
    paced = views.paces[:, who] * curves.days[views.life[who], period]
    each = np.vstack([paced, curves.anniversaries[views.last[who], period]]) * scales + 1e-100
    bought = np.bincount(period, minlength=totals.shape[1])
    return each / totals[0, period], totals / totals[0], bought
