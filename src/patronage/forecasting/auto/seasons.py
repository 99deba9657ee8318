"""Learn the calendar from how repeat purchases ran above and below the Pareto/NBD's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from patronage.arrays import Array, Parameters
from patronage.dates import YEAR
from patronage.forecasting.auto.calendar import Calendar, Promotion, weekday
from patronage.forecasting.auto.history import Log, month_of
from patronage.forecasting.auto.smoother import Sizes, decompose

TYPICAL = Sizes(season=0.25, level=0.1, noise=0.05)
DAYS_USED = 6 * YEAR
SETTLING_DAYS = 30
"""New customers often buy again at once, which says nothing about the season."""
COHORTS = 12
COHORT_PRIOR_PURCHASES = 20


def fit_calendar(
    log: Log, as_of: int, pareto: Parameters, promotions: Sequence[Promotion]
) -> Calendar:
    days = np.arange(max(log.opening, as_of - DAYS_USED), as_of + 1)
    calendar = Calendar(promotions=promotions)
    calendar = replace(calendar, weekdays=_weekdays(log, days, calendar.promoted(days)[:, 0]))

    # A cell is the days of one month that share the same promotions.
    month = month_of(days)
    cells, cell = np.unique(
        np.column_stack([month, calendar.promoted(days)]), axis=0, return_inverse=True
    )
    actual, expected = _by_cohort(log, days, pareto)
    actual, expected = (
        np.stack([np.bincount(cell, row) for row in table])
        for table in (actual, expected * calendar.trading(days))
    )
    bought, due = actual.sum(axis=0) + 0.5, _cohort_levels(actual, expected) @ expected + 0.5
    cell_month = cells[:, 0].astype(np.int64)
    # A few days stand badly for their month: think of payday, or of dates rounded to the 1st.
    part_month = 0.005 * (30 / np.bincount(month - month[0])[cell_month - month[0]] - 1) ** 2
    variance = 1 / bought + 1 / due + part_month
    season, lifts = map(
        np.exp, decompose(cell_month, np.log(bought / due), variance, TYPICAL, cells[:, 1:])
    )
    seen = zip(calendar.kinds, lifts[1:].tolist(), cells[:, 2:].max(axis=0), strict=True)
    return replace(
        calendar,
        season=(season / season.mean()).tolist(),
        lift=float(lifts[0]),
        kind_lifts={kind: lift for kind, lift, has_run in seen if has_run},
    )


def _by_cohort(log: Log, days: Array, pareto: Parameters) -> tuple[Array, Array]:
    """Settled customers' actual and expected repeat purchases: cohorts by days."""
    start = int(log.day.min())
    length = days[-1] - start + 1
    joined = log.day[log.is_first][np.cumsum(log.is_first) - 1]
    cohort = np.maximum(joined - log.opening, 0) * COHORTS // max(days[-1] - log.opening + 1, 360)

    def tally(rows: Array) -> Array:
        place = cohort[rows] * length + log.day[rows] - start
        return np.bincount(place, minlength=COHORTS * length).reshape(COHORTS, length)

    ages = np.arange(length)
    surviving = np.exp(-pareto["s"] * np.log1p(ages / pareto["beta"])) * (ages > SETTLING_DAYS)
    size = 1 << int(2 * length).bit_length()
    active = np.fft.irfft(np.fft.rfft(tally(log.is_first), size) * np.fft.rfft(surviving, size))
    expected = pareto["r"] / pareto["alpha"] * np.maximum(active[:, days - start], 0)
    return tally(log.day - joined > SETTLING_DAYS)[:, days - start], expected


def _cohort_levels(actual: Array, expected: Array) -> Array:
    """A log opens with its heaviest buyers. That must not make its first months look busy."""
    level, prior = np.ones(len(actual)), COHORT_PRIOR_PURCHASES
    for _ in range(30):
        busy = (actual.sum(axis=0) + 0.5) / (level @ expected + 0.5)
        level = (actual.sum(axis=1) + prior) / (expected @ busy + prior)
    return level


def _weekdays(log: Log, days: Array, promoted: Array) -> Sequence[float]:
    """Each weekday's share of purchases, kept only as far as it stands out from daily noise."""
    counts = np.bincount(log.day[log.day >= days[0]] - days[0], minlength=len(days))
    table, touched = (column[len(days) % 7 :].reshape(-1, 7) for column in (counts, promoted))
    table = table[~touched.any(axis=1)]
    if len(table) < 4:
        return Calendar.weekdays
    excess = table - table.mean(axis=1, keepdims=True)
    signal, noise = (excess.mean(axis=0) ** 2).mean(), excess.var(axis=0).mean() / (len(table) - 1)
    if signal <= 2 * noise:
        return Calendar.weekdays
    pattern = 1 + (1 - 2 * noise / signal) * excess.mean(axis=0) / table.mean()
    return list(np.roll(np.maximum(pattern, 1e-3), weekday(days[-1] + 1)).tolist())
