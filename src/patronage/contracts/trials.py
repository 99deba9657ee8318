"""Forecast subscription revenue from past days, and compare it with what came."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from patronage.arrays import Array
from patronage.backtesting.findings import Findings
from patronage.contracts.calibration import RULES, TITLES, everyone_alike, single_rate
from patronage.contracts.fit import MODEL_NAMES, Curve, SubscriptionFit
from patronage.contracts.projection import Projection
from patronage.contracts.rows import cells_of
from patronage.contracts.standing import Standing, stand
from patronage.contracts.terms import Terms, stacked
from patronage.contracts.training import train
from patronage.contracts.worth import Worth
from patronage.dates import UNDATED, YEAR, Span, from_day_number
from patronage.errors import InputError, PatronageError
from patronage.fitting.fitter import Estimate
from patronage.forecasting.plan import Plan
from patronage.notes import counted
from patronage.progress import step
from patronage.reading.subscriptions.data import CohortTables, Subscriptions

CUTOFFS = 3


def with_dates(data: Subscriptions, as_of: date | None) -> Subscriptions | None:
    """An undated cohort table can still be cut, at the ends of its periods. A list cannot."""
    if data.last_day:
        return data
    return replace(data, last_day=as_of or UNDATED) if isinstance(data, CohortTables) else None


def try_out(
    whole: Standing,
    methods: Sequence[str],
    tests: Sequence[tuple[date, Span]],
    terms: Terms,
    covariates: Sequence[str],
) -> Findings:
    """The methods and the single rates, each fitted at each cut-off on what was known then."""
    rows: list[dict[str, Any]] = []
    months: list[dict[str, Any]] = []
    methods = [*methods, *RULES]
    for day, span in tests:
        step(f"Forecasting from {day}")
        trial = _Trial(stand(whole.data, day, whole.by), whole, terms, span, covariates)
        for method in methods:
            row, monthly = trial.score(method)
            rows.append(row)
            months += monthly
    errors = {m: _mean_errors(rows, m) for m in methods if _mean_errors(rows, m)}
    if not errors:
        problem = rows[0]["problem"] or "Nothing was paid after the cut-off."
        raise InputError(f"{problem} Try another --cutoff.")
    judged = next(iter(errors))
    record = {
        "horizon": rows[-1]["horizon"],
        "cutoffs": list(dict.fromkeys(row["cutoff"] for row in rows)),
        "measure": "revenue",
        "model": judged,
        "methods": errors,
    }
    verdict = list(_verdict(errors, [row for row in rows if row["model"] == judged]))
    columns = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    blocks = {"backtest": [columns | row for row in rows], "backtest_months": months}
    tables = {name: stacked(parts, whole.data.engine) for name, parts in blocks.items()}
    return Findings({"verdict": verdict, "backtest": record}, tables)


def track_record(now: Standing, fit: SubscriptionFit, terms: Terms) -> Findings:
    """The latest trial alone, which comes with every valuation; nothing if there can be none."""
    with suppress(InputError):
        if data := with_dates(now.data, now.as_of):
            whole = now if data is now.data else stand(data)
            latest = windows(whole, (), terms.settings.horizon, fixed=False)[-1:]
            return try_out(whole, [fit.name], latest, Terms(terms.settings), fit.covariates.names)
    return Findings({"verdict": [], "backtest": None}, {})


def windows(
    whole: Standing, cutoffs: Sequence[date], horizon: Span, fixed: bool
) -> list[tuple[date, Span]]:
    end, clock = from_day_number(whole.day), whole.pools[0].clock
    first = min(pool.clock.renewal(whole.day, -pool.cohorts.age) for pool in whole.pools)
    days = sorted(set(cutoffs))
    if not days:
        if not fixed and whole.day - first < 2 * YEAR:
            horizon = Span(max(int((whole.day - first) / YEAR * 4), 1), "month")
        steps = [Span(n * horizon.count, horizon.unit).before(end) for n in range(CUTOFFS, 0, -1)]
        days = [day for day in steps if (end - day).days <= (whole.day - first) * 2 / 3] or steps[
            -1:
        ]
    if not whole.table:  # Counts are of whole periods, so a cut falls at the end of one.
        back = [clock.renewals(whole.day + 1, whole.day + 1 - (end - day).days) for day in days]
        days = sorted({from_day_number(int(clock.renewal(whole.day + 1, n)) - 1) for n in back})
    if days[0] < from_day_number(int(first)) or days[-1] >= end:
        raise InputError(
            f"{whole.data.name} can only be cut between {from_day_number(int(first))} and the day "
            f"before {end}. Give a --cutoff in that time, or a shorter --horizon."
        )
    rest = [Span((end - day).days, "day") for day in days]
    return [
        (day, left if (cutoffs and not fixed) or horizon.after(day) > end else horizon)
        for day, left in zip(days, rest, strict=True)
    ]


class _Trial:
    """One cut-off: what really came, and each method's forecast of it."""

    def __init__(
        self,
        then: Standing,
        whole: Standing,
        terms: Terms,
        horizon: Span,
        covariates: Sequence[str],
    ) -> None:
        self.then, self.covariates, self.dated = then, covariates, whole.as_of != UNDATED
        self.terms = replace(terms, settings=replace(terms.settings, horizon=horizon))
        self.plan = Plan(then.as_of, self.terms.settings)
        self.whole = whole
        ago = counted(round((whole.day - then.day) / YEAR * 12), "month")
        self.label = str(then.as_of) if self.dated else f"{ago} before the end"

    def _fit(self, method: str) -> SubscriptionFit:
        if method not in RULES:
            return train(self.then, method, self.covariates)

        def flat(curve: Curve) -> Curve:
            pools = [*self.then.pools, *self.then.wholes]
            pool = next(p for p in pools if (p.clock, p.level) == (curve.clock, curve.level))
            p = everyone_alike(single_rate(pool.cohorts, curve.overall, method == "average-rate"))
            return replace(curve, estimate=Estimate(p), axes=[], spread=0.0)

        fit = train(self.then, "sbg")
        return replace(fit, curves=tuple(map(flat, fit.curves)))

    def _paid(self, worth: Worth) -> Iterator[tuple[Projection, Array]]:
        """For each pool, the share of each cell that really paid each renewal."""
        if self.then.table:
            revealed = f"""(SELECT pool_number, start_day, payments, age, active, switched, price,
                0 AS shift, 1e0 AS weight, coalesce(term - payments, -1) AS remaining
                FROM {self.then.table})"""
            for outlook, cells in zip(worth.outlooks, cells_of(self.then, revealed), strict=True):
                ahead = replace(outlook.projection, cells=cells)
                yield ahead, ahead.allowed
            return
        for outlook in worth.outlooks:
            ahead = outlook.projection
            now = next(p.cohorts for p in self.whole.pools if p.level == outlook.pool.level)
            n, counts = ahead.cells["payments"], np.zeros_like(ahead.days, float)
            later = now.age - outlook.pool.cohorts.age
            for cell, payments in enumerate(n):
                own = now.only(now.ages == payments - 1 + later)
                tenures = np.tile(payments + np.arange(ahead.days.shape[1]), (len(own.ages), 1))
                counts[cell] = own.at(tenures).sum(axis=0)
            if np.isnan(counts).any():
                raise InputError(f"{self.then.data.name} lacks counts to compare a forecast with.")
            yield ahead, counts / np.maximum(ahead.cells["subscribers"], 1e-300)[:, None]

    def score(self, method: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        row: dict[str, Any] = {"model": method, "cutoff": self.label}
        about = {"kind": "model" if method in MODEL_NAMES else "rule"}
        about["horizon"] = str(self.plan.settings.horizon)
        try:
            worth = Worth(self.then, self._fit(method), self.plan, self.terms)
            actual = _flows(list(self._paid(worth)))
        except PatronageError as error:
            return row | about | {"problem": str(error)}, []
        expected = _flows([(outlook.projection, outlook.stays) for outlook in worth.outlooks])
        low, high = worth.doubt.range(self.plan.settings.level)
        if method in RULES:
            low = high = np.full(len(low), np.nan)
        both = {
            f"{side}_{name}": flows[name]
            for name in actual
            for side, flows in (("actual", actual), ("expected", expected))
        }
        miss, came = expected["revenue"] - actual["revenue"], actual["revenue"].sum() or np.nan
        scores = {name: float(flow.sum()) for name, flow in both.items()} | {
            "revenue_low": float(low[-2]),
            "revenue_high": float(high[-2]),
            "total_error": float(miss.sum() / came),
            "monthly_error": float(np.abs(miss).sum() / came),
        }
        numbered = [f"month {number + 1}" for number in range(len(miss))]
        monthly: dict[str, Any] = {"month": self.plan.months if self.dated else numbered}
        monthly |= both | {"revenue_low": low[:-2], "revenue_high": high[:-2]}
        return row | scores | about | {"problem": None}, [row | monthly]


def _flows(pools: Sequence[tuple[Projection, Array]]) -> dict[str, Array]:
    """Payments, revenue and its present value in each month, given who pays each renewal."""

    def flows(ahead: Projection, paying: Array) -> list[Array]:
        discount = (1 + ahead.plan.settings.discount) ** (-ahead.days / YEAR)
        counts, money = ahead.cells["subscribers"], ahead.cells["money"]
        made = ahead.monthly(paying)
        return [counts @ made, money @ made, money @ ahead.monthly(paying * discount)]

    sums = np.sum([flows(*pool) for pool in pools], axis=0)
    return dict(zip(("purchases", "revenue", "value"), sums, strict=True))


def _mean_errors(rows: Sequence[dict[str, Any]], method: str) -> dict[str, Any]:
    own = [r for r in rows if r["model"] == method and np.isfinite(r.get("total_error", np.nan))]
    scores = ("total_error", "monthly_error") if own else ()
    means = {name: float(np.mean([abs(row[name]) for row in own])) for name in scores}
    return means and {"title": TITLES[method], "kind": own[0]["kind"], **means}


def _verdict(errors: dict[str, dict[str, Any]], rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    def miss(method: str) -> str:
        return f"{errors[method]['total_error']:.1%}"

    judged, best = next(iter(errors)), min(errors, key=lambda m: errors[m]["total_error"])
    done = [row for row in rows if not row["problem"]]
    tests, several = counted(len(done), "test"), len(done) > 1
    rules = " and ".join(f"{miss(m)} for {TITLES[m]}" for m in errors if m in RULES and m != judged)
    yield (
        f"In {tests} on the past, {TITLES[judged]} missed the revenue from existing subscribers by "
        f"{miss(judged)}{' on average' * several}{f', against {rules}' * bool(rules)}."
    )
    if best in RULES:
        yield f"A rule of thumb, {TITLES[best]}, came closest, so trust the long-run value less."
    elif errors[best]["total_error"] < errors[judged]["total_error"] - 0.001:
        yield f"Closest was {TITLES[best]}, off by {miss(best)}."
    held = sum(row["revenue_low"] <= row["actual_revenue"] <= row["revenue_high"] for row in done)
    once = "What came lay " + ("within" if held else "outside") + " the range given for it."
    yield f"The range held in {held} of {tests}." if several else once
