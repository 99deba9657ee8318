"""How often each customer will buy.

Two textbook models set each period's total. Five views of who is likely to buy share it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel, ndtr

from patronage.arrays import Array, Batch, Numbers, distinct
from patronage.dates import YEAR
from patronage.fitting.covariates import Covariates
from patronage.fitting.fitter import Estimate
from patronage.forecasting.auto.calendar import Clock
from patronage.forecasting.auto.history import LONG_HALF_LIFE, SHORT_HALF_LIFE
from patronage.models.bg_nbd import MBG_CNBD_K
from patronage.models.pareto_nbd import PARETO_NBD

VIEWS = ("pareto_nbd", "mbg_cnbd_k", "recent_pace", "longer_pace", "anniversary")
TYPICAL_DROPOUT = (1.0, 2500.0)
"""Shape and scale in days: of settled buying, 87% remains after a year and 58% after five."""
PULL = 2 / 3
"""A log tells who is fading, but hardly how fast all will: lean this far on what is typical."""
REGULAR_SHARE = 0.5
ANNIVERSARY_SD = 25.0


class Views(NamedTuple):
    """Customers as of one day."""

    paces: Array
    """Purchases per business day: a row for each view but the anniversary."""
    alive: Array
    """By Pareto/NBD."""
    regular_alive: Array
    evidence: Array
    """The shape of the Pareto/NBD's posterior for the purchase rate."""
    lives: Array
    """Distinct pairs: an age, and the scale of the dropout rate's distribution."""
    life: Array
    """Each customer's place in `lives`."""
    last_days: Array
    last: Array
    """Each customer's place in `last_days`."""


class Curves(NamedTuple):
    """A column per period."""

    days: Array
    """Business days of buying, for each of the views' `lives`."""
    anniversaries: Array
    """For each of their `last_days`."""


@dataclass(frozen=True)
class Buying:
    pareto: Estimate
    regular: Estimate
    covariates: Covariates
    weights: Sequence[float] = (1.0, 0.0, 0.0, 0.0, 0.0)
    """Of the VIEWS."""
    doubt: float = 1.0
    """0 where Pareto/NBD alone explains the log, and it is then followed to the letter."""

    @property
    def pull(self) -> float:
        return PULL * self.doubt

    @property
    def dropout_shape(self) -> float:
        """In the long run, buying falls off with this power of time."""
        return (1 - self.pull) * self.pareto.parameters["s"] + self.pull * TYPICAL_DROPOUT[0]

    def views(self, customers: Batch, as_of: int, clock: Clock) -> Views:
        h = clock.histories(customers, as_of)
        p = self.covariates.parameters(self.pareto, PARETO_NBD.effects, customers)
        q = self.covariates.parameters(self.regular, MBG_CNBD_K.effects, customers)
        alive, regular_alive = PARETO_NBD.p_active(p, h, 0), MBG_CNBD_K.p_active(q, h, 0)
        past, joined = as_of - clock.start + 1, customers["first_day"] - clock.start

        def recent(purchases: Array, half_life: int) -> Numbers:
            """The Pareto/NBD's estimate of the rate, with all its evidence fading."""
            weight = np.exp2((clock.days[:past] - as_of) / half_life)
            daily = weight * clock.speed[:past]
            exposure, prior = (daily.sum() - np.cumsum(daily))[joined], weight[joined]
            repeats = np.maximum(purchases - prior, 0)
            return (repeats + p["r"] * prior) / (np.maximum(exposure, 0) + p["alpha"] * prior)

        paces = [
            alive * (p["r"] + h.x) / (p["alpha"] + h.T),
            regular_alive * (q["r"] / q["k"] + h.x) / (q["alpha"] + h.T),
            recent(customers["short_purchases"], SHORT_HALF_LIFE),
            recent(customers["long_purchases"], LONG_HALF_LIFE),
        ]
        # Covariates give each customer a beta. In steps of 5%, many still share a curve.
        beta = self.pareto.parameters["beta"]
        steps = np.broadcast_to(np.rint(20 * np.log(p["beta"] / beta)), h.T.shape)
        first, life = distinct(h.T, steps - steps.min())
        lives = np.column_stack([h.T[first], beta * np.exp(steps[first] / 20)])
        last_days, last = np.unique(customers["last_day"], return_inverse=True)
        return Views(
            np.stack(paces), alive, regular_alive, p["r"] + h.x, lives, life, last_days, last
        )

    def curves(self, views: Views, edges: Array, clock: Clock) -> Curves:
        """The first edge is the views' day."""
        age, beta = views.lives.T[:, :, None]
        time = clock.time(edges) - clock.time(edges[0])
        own = _log_time_alive(self.pareto.parameters["s"], beta + age, time)
        typical = _log_time_alive(TYPICAL_DROPOUT[0], TYPICAL_DROPOUT[1] + age, time)
        days = np.exp((1 - self.pull) * own + self.pull * typical) * clock.trading_share(edges)
        due = ndtr((edges - views.last_days[:, None] - YEAR) / ANNIVERSARY_SD)
        return Curves(days, np.diff(due))

    def p_active(self, views: Views) -> Array:
        """Pareto/NBD alone often finds that nobody ever leaves. It counts for what it earned."""
        return self.weights[0] * views.alive + (1 - self.weights[0]) * views.regular_alive

    def staying(self, views: Views, time: float) -> Array:
        """An active customer's chance of being so after `time` more business days."""
        age, beta = views.lives.T
        own = self.pareto.parameters["s"] * np.log1p(time / (beta + age))
        typical = TYPICAL_DROPOUT[0] * np.log1p(time / (TYPICAL_DROPOUT[1] + age))
        return np.asarray(np.exp(-(1 - self.pull) * own - self.pull * typical)[views.life])


def _log_time_alive(shape: float, scale: Array, time: Array) -> Array:
    """Between successive times, for a dropout rate that is Gamma(shape, scale)."""
    life = scale + time[:-1]
    u = np.log1p(np.diff(time) / life)
    return np.asarray(
        np.log(life * u * exprel((1 - shape) * u)) - shape * np.log1p(time[:-1] / scale)
    )


def view_totals(views: Views, curves: Curves) -> Array:
    """All customers' purchases: a row per view, a column per period."""
    paced = np.stack([np.bincount(views.life, pace) for pace in views.paces]) @ curves.days
    return np.vstack([paced, np.bincount(views.last) @ curves.anniversaries])


def view_scales(buying: Buying, sample: Views, as_of: int, clock: Clock) -> Array:
    """What makes each view's total for the coming year that of the Pareto/NBD."""
    year = view_totals(sample, buying.curves(sample, np.array([as_of, as_of + YEAR]), clock))[:, 0]
    return np.asarray(year[0] / np.maximum(year, 1e-6 * year[0] + 1e-300))


class Schedule:
    """Purchases between `edges`. A sample of the base balances it; then it serves anyone."""

    def __init__(self, buying: Buying, sample: Views, edges: Array, clock: Clock) -> None:
        self.buying, self.edges, self.clock = buying, edges, clock
        self.mix = buying.weights * view_scales(buying, sample, int(edges[0]), clock)
        totals = view_totals(sample, buying.curves(sample, edges, clock))
        share = REGULAR_SHARE * buying.doubt
        wanted = (1 - share) * totals[0] + share * totals[1]
        self.level = wanted / np.maximum(self.mix @ totals, 1e-300)

    def of(self, views: Views) -> "Expected":
        days, anniversaries = self.buying.curves(views, self.edges, self.clock)
        curves = Curves(days * self.level, anniversaries * self.level * self.mix[-1])
        return Expected(views, self.mix[:-1] @ views.paces, curves)


class Expected(NamedTuple):
    """The table of purchases by customer and period, which is summed without ever being built."""

    views: Views
    pace: Array
    curves: Curves

    def by_customer(self, worth: Array) -> Array:
        """`worth` is that of a purchase in each period (rows), for several windows (columns)."""
        sums = (self.curves.days @ worth)[self.views.life]
        sums *= self.pace[:, None]
        if self.curves.anniversaries.any():
            sums += (self.curves.anniversaries @ worth)[self.views.last]
        return np.asarray(sums)

    def by_period(self, worth: Array) -> Array:
        """`worth` is that of a purchase by each customer."""
        paced = np.bincount(self.views.life, self.pace * worth) @ self.curves.days
        return np.asarray(paced + np.bincount(self.views.last, worth) @ self.curves.anniversaries)
