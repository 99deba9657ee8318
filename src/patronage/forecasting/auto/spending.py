"""What each customer's next purchases will be worth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from patronage.arrays import Array, Batch, Numbers
from patronage.dates import YEAR
from patronage.forecasting.auto.history import LONG_HALF_LIFE, Log, Rehearsal, month_of, take
from patronage.forecasting.auto.regression import log_linear
from patronage.forecasting.auto.smoother import Sizes, decompose

PRIOR_PURCHASES = (0.05, 0.15, 0.4, 0.65, 1.0, 1.6, 2.5, 6.0)
MEMORIES = (1.0, 0.1)
PENALTY = np.array([3.0, 30.0, 30.0])
OUTLIER = 15.0
MAX_HANDED_BACK = 1.2
DRIFT_SD = 0.08
PRICE_NOISE = 0.12
"""How far prices wander over a log without any trend. Makes a short log's drift count little."""
DRIFT_YEARS = 2.0
TYPICAL = Sizes(season=0.05, level=0.03, noise=0.03)


@dataclass(frozen=True)
class Spending:
    """Customers may carry `usual`: what their covariates say of their spend, as a multiplier."""

    mean: float
    """The average purchase at today's prices. All else here is free of the currency unit."""
    within: float = 0.0
    between: float = 0.0
    """Variances of the log amount, within and between customers."""
    drift: float = 0.0
    """Yearly log growth of one customer's purchases."""
    prior_purchases: float = 1.0
    """How many of a customer's own purchases the average counts for."""
    memory: float = 1.0
    """The weight that a very old purchase keeps."""
    coefficients: Sequence[float] = (0.0, 0.0, 0.0)
    handed_back: float = 1.0
    """Damping takes from outliers, but some other customer will be the next one."""
    season: Sequence[float] = (1.0,) * 12

    @property
    def fixed_price(self) -> float | None:
        return None if self.within or self.between else self.mean

    def per_purchase(self, customers: Batch, as_of: int) -> Array:
        if self.fixed_price is not None:
            return np.full(len(customers["gross"]), self.mean)
        estimate = self.undamped(customers, as_of)
        return np.asarray(self.mean * self.handed_back * estimate * _damping(estimate, customers))

    def undamped(self, customers: Batch, as_of: int) -> Array:
        credible, design = self.terms(customers, as_of)
        return np.asarray(credible * np.exp(design @ self.coefficients))

    def terms(self, customers: Batch, as_of: int) -> tuple[Array, Array]:
        """Own average drawn toward `mean`, as a multiple of it; and what may correct that."""
        purchases, recent = customers["purchases"], 1 - self.memory
        count = self.memory * purchases + recent * customers["long_purchases"]
        gross = self.memory * customers["gross"] + recent * customers["long_gross"]
        # The age of those amounts, were purchases evenly spaced.
        middle = (customers["last_day"] - customers["first_day"]) / 2
        plain = self.memory * purchases / count
        lag = plain * middle + (1 - plain) * np.minimum(middle, LONG_HALF_LIFE)
        own = gross / count * _growth(self.drift, as_of - customers["last_day"] + lag) / self.mean
        borrowed = self.prior_purchases / (count + self.prior_purchases)
        credible = borrowed * customers.get("usual", 1.0) + (1 - borrowed) * own
        return credible, np.column_stack([np.ones(len(own)), 1 / purchases, np.log(credible)])

    def prices(self, edges: Array) -> Array:
        """In each period, against the first edge's. The drift dies away, and never compounds."""
        middle, as_of = (edges[:-1] + edges[1:] + 1) // 2, edges[0]
        years = -DRIFT_YEARS * np.expm1((as_of - middle) / YEAR / DRIFT_YEARS)
        season = np.where(np.diff(edges) > 31, 1, np.take(self.season, month_of(middle) % 12))
        return np.asarray(season * np.exp(self.drift * years))


def _growth(drift: float, days: Numbers) -> Numbers:
    return np.exp(drift * np.minimum(days / YEAR, 10))


def _damping(estimate: Array, customers: Batch) -> Array:
    """One huge order is weak evidence of more: past OUTLIER times the average, take its root."""
    share = customers["largest"] / np.maximum(customers["gross"], 1e-300)
    return np.asarray((1 + (estimate * share / OUTLIER) ** 2) ** -0.25)


def fit_spending(log: Log, as_of: int, past: Sequence[Rehearsal], demand: Array) -> Spending:
    """Choose what best foretold each purchase from the last rehearsal before it.

    `demand` is in proportion to each customer's expected purchases.
    """
    if np.ptp(log.amount) <= 1e-9 * log.amount.max():
        return Spending(float(log.amount[0]))
    plain = _plain(log, as_of)
    windows = [each.later.where(each.later.day <= each.next_origin) for each in past]
    if not any(len(window.day) for window in windows):
        return plain
    parts = [take(r.customers, w.customer[w.is_first]) for r, w in zip(past, windows, strict=True)]
    buyers = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    row = np.cumsum(np.concatenate([window.is_first for window in windows])) - 1
    day = np.concatenate([window.day for window in windows])
    amount = np.concatenate([window.amount for window in windows]) / plain.mean
    amount *= _growth(plain.drift, as_of - day)
    count = np.bincount(row)
    average, weight = np.bincount(row, amount) / count, np.sqrt(count)

    def trained(prior: float, memory: float) -> tuple[float, Spending]:
        candidate = replace(plain, prior_purchases=prior, memory=memory)
        credible, design = candidate.terms(buyers, as_of)
        found = log_linear(design, average / credible, weight, PENALTY)
        fitted = credible * np.exp(design @ found)
        loss = weight @ (average / fitted + np.log(fitted)) + 0.1 * np.log(prior) ** 2
        # Relative errors rank the candidates, but it is money that has to add up.
        found[0] += np.log((amount.sum() + 10) / (count @ fitted + 10))
        return round(loss, 6), replace(candidate, coefficients=found.tolist())

    trials = (trained(prior, memory) for memory, prior in product(MEMORIES, PRIOR_PURCHASES))
    best = min(trials, key=lambda trial: trial[0])[1]
    now = log.customers(as_of)
    estimate, demand = best.undamped(now, as_of), demand + 1e-100
    taken = demand @ estimate / (demand @ (estimate * _damping(estimate, now)))
    return replace(
        best,
        handed_back=min(float(taken), MAX_HANDED_BACK),
        season=_season(month_of(day), amount, best.undamped(buyers, as_of)[row]),
    )


def _plain(log: Log, as_of: int) -> Spending:
    """The drift is measured within customers, so a changing mix of them is not taken for one."""
    paid = log.where(log.amount > 0)
    customer, size = np.cumsum(paid.is_first) - 1, np.log(paid.amount)
    count = np.bincount(customer)
    years, own = (
        values - (np.bincount(customer, values) / count)[customer]
        for values in ((paid.day - as_of) / YEAR, size)
    )
    repeats, drift = len(customer) - len(count), 0.0
    within = float(own @ own / max(repeats, 1))
    if repeats > 1:
        trading = max(int(paid.day.max()) - log.opening, 1) / YEAR
        variance = within / (years @ years) + (PRICE_NOISE / trading) ** 2
        drift = float(years @ own / (years @ years) * DRIFT_SD**2 / (DRIFT_SD**2 + variance))
    usual = log.codes["usual"][log.customer] if "usual" in log.codes else 1.0
    mean = np.mean(log.amount * _growth(drift, as_of - log.day)) / np.mean(usual)
    return Spending(float(mean), within, max(float(size.var()) - within, 1e-4), drift)


def _season(month: Array, amount: Array, fitted: Array) -> list[float]:
    months, cell = np.unique(month, return_inverse=True)
    squares = (amount - fitted) ** 2
    actual, expected = np.bincount(cell, amount) + 1, np.bincount(cell, fitted) + 1
    variance = (np.bincount(cell, squares) + 3 * squares.mean()) / expected**2
    season = np.exp(decompose(months, np.log(actual / expected), variance, TYPICAL)[0])
    return list((season * expected.sum() / (expected @ season[months % 12])).tolist())
