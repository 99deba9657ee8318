"""Replay the finished model from past days, to learn how sure it may be."""

from collections.abc import Sequence

import numpy as np

from patronage.arrays import Array
from patronage.forecasting.auto.buying import Buying, Schedule, Views
from patronage.forecasting.auto.calendar import Clock
from patronage.forecasting.auto.chance import UNCORRECTED, chance_terms, fit_chance, p_buy
from patronage.forecasting.auto.history import Rehearsal
from patronage.forecasting.auto.spending import Spending
from patronage.forecasting.ranges import Spread, fit_scatter

PRIOR_PURCHASES = 20.0
MOST_CUSTOMERS = 60_000


def calibrate(
    buying: Buying,
    spending: Spending,
    past: Sequence[Rehearsal],
    views: Sequence[Views],
    clock: Clock,
) -> tuple[Sequence[float], Spread]:
    """Coefficients for `p_buy`, and the spread of outcomes."""
    purchases = sum(len(rehearsal.later.day) for rehearsal in past)
    if not purchases or not spending.mean:
        return UNCORRECTED, Spread()
    replays = [_replay(buying, spending, r, v, clock) for r, v in zip(past, views, strict=True)]
    stride = 1 + sum(len(seen.alive) for seen in views) // MOST_CUSTOMERS
    every = {name: np.concatenate([each[name] for each in replays]) for name in replays[0]}
    terms, expected, revenue, bought, paid, history = (
        every[name][::stride]
        for name in ("terms", "expected", "revenue", "bought", "paid", "history")
    )
    coefficients = fit_chance(terms, bought)
    chance = np.minimum(p_buy(terms, coefficients), expected)[bought] + 1e-100
    ratio = np.minimum(paid[bought] * chance / (revenue[bought] + 1e-100), 1e6)
    scatter = fit_scatter(ratio, expected[bought] / chance, history[bought])

    def typical(errors: str, default: float) -> float:
        measured = every[errors].sum() / (every["size"].sum() + 1e-100)
        return float(measured + (default - measured) / (1 + purchases / PRIOR_PURCHASES))

    return coefficients, Spread(
        scatter, typical("miss", Spread.miss), typical("month_miss", Spread.month_miss)
    )


def _replay(
    buying: Buying, spending: Spending, rehearsal: Rehearsal, views: Views, clock: Clock
) -> dict[str, Array]:
    edges, later, customers = rehearsal.edges, rehearsal.later, rehearsal.customers
    table = Schedule(buying, views, edges, clock).of(views)
    spend, prices = spending.per_purchase(customers, rehearsal.origin), spending.prices(edges)
    forecast = table.by_period(spend) * prices
    actual = np.bincount(rehearsal.period, later.amount, len(forecast))
    # The total's error is measured apart, so customers are judged with it taken out.
    expected = table.by_customer(np.ones((len(prices), 1)))[:, 0]
    expected *= (len(later.day) + 1) / (expected.sum() + 1)
    size = (actual.sum() + forecast.sum()) / 2
    shares = [months / (months.sum() + 1e-100) for months in (actual, forecast)]
    return {
        "terms": chance_terms(expected, views, customers),
        "expected": expected,
        "revenue": expected * spend,
        "bought": np.bincount(later.customer, minlength=len(spend)) > 0,
        "paid": np.bincount(later.customer, later.amount, len(spend)),
        "history": customers["purchases"],
        "size": np.array([size]),
        "miss": np.array([abs(actual.sum() - forecast.sum())]),
        "month_miss": size * np.abs(shares[0] - shares[1]),
    }
