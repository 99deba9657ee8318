"""Fit every part of `auto`, on a sample of whole histories."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from patronage.arrays import Batch, distinct
from patronage.dates import YEAR, day_number
from patronage.fitting.covariates import Covariates, learn
from patronage.fitting.fitter import Estimate, thinned
from patronage.forecasting.auto.blend import fit_blend
from patronage.forecasting.auto.buying import Buying
from patronage.forecasting.auto.calendar import Calendar, Clock, Promotion
from patronage.forecasting.auto.calibration import calibrate
from patronage.forecasting.auto.fit import AutoFit, summarise, usual_spend
from patronage.forecasting.auto.history import Log, rehearsals, sample_log
from patronage.forecasting.auto.seasons import fit_calendar
from patronage.forecasting.auto.spending import fit_spending
from patronage.forecasting.purchases import fit_histories, require_repeat_buyers
from patronage.forecasting.spend import fit_spend
from patronage.models.bg_nbd import MBG_CNBD_K
from patronage.models.pareto_nbd import PARETO_NBD
from patronage.progress import step
from patronage.reading.log import Orders

MAX_REGULARITY = 3
"""Beyond it, one skipped purchase is taken as proof of leaving."""
ROUGH_CUSTOMERS = 3_000


def train(
    orders: Orders, as_of: date | None, covariates: Sequence[str], promotions: Sequence[Promotion]
) -> AutoFit:
    summary = summarise(orders, as_of)
    require_repeat_buyers(summary)
    step("Learning seasons, buying and spend from the log's own past")
    coding = learn(summary.engine, summary.table, summary.traits, covariates)
    table = coding.encode(summary.engine, summary.table, summary.traits)
    log = sample_log(orders, summary, table, coding)
    on_spend = covariates and orders.has_amounts
    spend = fit_spend(summary, table, coding).estimate if on_spend else None
    today = day_number(as_of or orders.last_day)
    return fit_log(log, today, orders.has_amounts, coding, spend, promotions)


def fit_log(
    log: Log,
    as_of: int,
    has_amounts: bool,
    covariates: Covariates,
    spend_effects: Estimate | None = None,
    promotions: Sequence[Promotion] = (),
) -> AutoFit:
    log = replace(log, codes={**log.codes, **usual_spend(log.codes, covariates, spend_effects)})
    now, start = log.customers(as_of), int(log.day.min())
    plain = _histories(log, now, as_of, Clock(Calendar(), start, as_of), Covariates())
    rough = fit_histories(PARETO_NBD, thinned(plain, min(ROUGH_CUSTOMERS, len(now["gross"]))))
    calendar = fit_calendar(log, as_of, rough.parameters, promotions)

    clock = Clock(calendar, start, as_of + YEAR)
    rows = _histories(log, now, as_of, clock, covariates)
    regular = replace(MBG_CNBD_K, variants=MBG_CNBD_K.variants[:MAX_REGULARITY])
    buying = Buying(
        fit_histories(PARETO_NBD, rows, covariates),
        fit_histories(regular, rows, covariates),
        covariates,
    )
    past = list(rehearsals(log, as_of))
    views = [buying.views(each.customers, each.origin, clock) for each in past]
    buying = fit_blend(buying, past, views, clock, as_of - log.opening)
    spending = fit_spending(log, as_of, past, buying.views(now, as_of, clock).paces[0])
    fit = AutoFit(calendar, buying, spending, has_amounts, as_of - log.opening, spend_effects)
    return calibrate(fit, past, views, clock)


def _histories(log: Log, now: Batch, as_of: int, clock: Clock, covariates: Covariates) -> Batch:
    """Distinct histories with counts. Only the total of litt matters, so all share its mean."""
    x, t_x, age, _ = clock.histories(now, as_of)
    codes = {name: now[name] for name in covariates.codes}
    ranks = [np.unique(code, return_inverse=True)[1] for code in codes.values()]
    first, inverse = distinct(x, t_x, age)
    for rank in ranks:
        first, inverse = distinct(inverse, rank)
    gaps = np.diff(clock.time(log.day))[~log.is_first[1:]]
    litt = np.full(len(x), np.log(np.maximum(gaps, 0.5)).sum() / len(x))
    columns = {"x": x, "t_x": t_x, "T": age, "litt": litt, **codes}
    return {name: column[first] for name, column in columns.items()} | {
        "count": np.bincount(inverse)
    }
