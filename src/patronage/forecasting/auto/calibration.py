"""Replay the finished model from past days, to learn how sure it may be."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from patronage.arrays import Array, Batch
from patronage.forecasting.auto.buying import Schedule, Views
from patronage.forecasting.auto.calendar import Clock
from patronage.forecasting.auto.chance import chance_terms, fit_chance, p_buy
from patronage.forecasting.auto.fit import AutoFit
from patronage.forecasting.auto.history import Rehearsal
from patronage.forecasting.ranges import Spread, fit_scatter

PRIOR_PURCHASES = 50.0
MOST_CUSTOMERS = 60_000


def calibrate(
    fit: AutoFit, past: Sequence[Rehearsal], views: Sequence[Views], clock: Clock
) -> AutoFit:
    """`fit` with its coefficients for `p_buy` and its spread of outcomes."""
    if not any(each.later.amount.any() for each in past):
        return fit
    replays = [_replay(fit, r, v, clock) for r, v in zip(past, views, strict=True)]
    stride = 1 + sum(len(seen.alive) for seen in views) // MOST_CUSTOMERS
    people = {
        name: np.concatenate([each[name] for each, _ in replays])[::stride]
        for name in replays[0][0]
    }
    coefficients = fit_chance(people["terms"], people["paid"] > 0)
    chance = np.minimum(p_buy(people["terms"], coefficients), people["expected_purchases"])
    scatter = fit_scatter(
        people | {"p_buy": chance}, people["purchases"], people["paid"], fit.spending.fixed_price
    )
    size, *errors = np.sum([totals for _, totals in replays], axis=0)
    purchases = sum(len(each.later.day) for each in past)
    evidence = purchases / (purchases + PRIOR_PURCHASES)
    defaults = np.array([Spread.miss, Spread.month_miss])
    miss, month_miss = (evidence * np.array(errors) / size + (1 - evidence) * defaults).tolist()
    return replace(fit, chance=coefficients, spread=Spread(scatter, miss, month_miss))


def _replay(fit: AutoFit, rehearsal: Rehearsal, views: Views, clock: Clock) -> tuple[Batch, Array]:
    """Each customer's forecast and outcome; then the revenue, and the errors in it."""
    edges, later, customers = rehearsal.edges, rehearsal.later, rehearsal.customers
    table = Schedule(fit.buying, views, edges, clock).of(views)
    spend = fit.spending.per_purchase(customers, rehearsal.origin)
    forecast = table.by_period(spend) * fit.spending.prices(edges) + 1e-100
    actual = np.bincount(rehearsal.period, later.amount, len(forecast)) + 1e-100
    expected = table.by_customer(np.ones((len(forecast), 1)))[:, 0]
    # The total's error is measured apart, so customers and months are judged with it taken out.
    expected *= (len(later.day) + 1) / (expected.sum() + 1)
    people = {
        "terms": chance_terms(expected, views, customers),
        "expected_purchases": expected,
        "expected_revenue": expected * spend,
        "paid": np.bincount(later.customer, later.amount, len(spend)),
        "purchases": customers["purchases"],
    }
    size = (actual.sum() + forecast.sum()) / 2
    month_miss = size * np.abs(actual / actual.sum() - forecast / forecast.sum()).sum()
    return people, np.array([size, abs(actual.sum() - forecast.sum()), month_miss])
