"""Fit a curve to each pool, and lend one to a pool that is too young or too small for its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from patronage.contracts.calibration import (
    NAMES,
    Calibrated,
    calibrate_rows,
    evidence,
    filled,
    steps,
)
from patronage.contracts.fit import Curve, SubscriptionFit
from patronage.contracts.standing import Pool, Standing
from patronage.errors import InputError
from patronage.fitting.covariates import Covariates, learn
from patronage.fitting.fitter import Estimate, refine
from patronage.fitting.likelihood import Likelihood
from patronage.models import bdw, sbg
from patronage.notes import Note, counted
from patronage.progress import step
from patronage.reading.subscriptions.data import CohortTables

MIN_LEAVERS = 10
"""For a pool to have its own curve, when another could serve."""
LENT_SUBSCRIBERS = 5.0
"""How much a borrowed first-renewal rate counts beside the pool's own."""
LENT_SPREAD = 0.3


def train(standing: Standing, model: str, covariates: Sequence[str] = ()) -> SubscriptionFit:
    step("Fitting retention")
    able = [pool for pool in standing.wholes if pool.rehearsals.supports(model)]
    if not able:
        raise _too_little(standing, model)
    best = max(able, key=lambda pool: evidence(pool.cohorts).leavers)
    traits = Covariates()
    if covariates:
        if not standing.table:
            raise InputError("Covariates need a subscriber list: a cohort table has only counts.")
        traits = learn(standing.data.engine, standing.table, standing.data.traits, covariates)
    coded = traits.encode(standing.data.engine, standing.table or "", standing.data.traits)

    def own(pool: Pool) -> Curve | None:
        enough = pool is best or evidence(pool.cohorts).leavers >= MIN_LEAVERS
        if not (enough and pool.rehearsals.supports(model)):
            return None
        name = pool.rehearsals.choice if model == "auto" else model
        spread = pool.rehearsals.spread(name, max(round(1 / pool.clock.years), 1))
        curve = _curve(pool, name, pool.rehearsals.fit(name), spread)
        if isinstance(standing.data, CohortTables) and standing.data.in_percent:
            return replace(curve, estimate=Estimate(curve.overall))
        return _with_effects(curve, standing, coded, traits) if covariates else curve

    fitted = {pool: own(pool) for pool in dict.fromkeys([*standing.wholes, *standing.pools])}
    donor = fitted[best]
    assert donor
    wholes = {pool.clock: fitted[pool] or _lent(pool, donor) for pool in standing.wholes}
    levels = [
        fitted[pool] or _curve_like(pool, wholes[pool.clock])
        for pool in standing.pools
        if pool.level is not None
    ]
    notes = tuple(_notes(fitted, best))
    return SubscriptionFit(model, (*wholes.values(), *levels), standing.by, traits, notes)


def _curve(pool: Pool, model: str, fit: Calibrated, spread: float) -> Curve:
    p = fit.estimate.parameters
    joined = float(filled(pool.cohorts, p)[:, 0].sum())
    return Curve(
        pool.clock, pool.level, model, fit.estimate, p, pool.price, joined, fit.axes, spread
    )


def _curve_like(pool: Pool, whole: Curve) -> Curve:
    shared = Calibrated(Estimate(whole.overall), whole.axes)
    return _curve(pool, whole.model, shared, max(whole.spread, LENT_SPREAD))


def _lent(pool: Pool, donor: Curve) -> Curve:
    """The donor's curve, read at this pool's renewals and moved to its own level of churn."""
    ratio = pool.clock.years / donor.clock.years
    r1, r2 = np.exp(bdw.log_stays(donor.overall, ratio * np.array([1, 2]), ratio * np.arange(2)))
    r1 = np.clip(r1, 1e-3, 1 - 1e-6)
    alpha = float(sbg.from_retention(r1, np.clip(r2, r1 + 1e-4 * (1 - r1), 1 - 1e-9))[0])
    prior = {"entry": [0, 0], "stayed": [1, 0], "gone": [0, 1]}
    prior["count"] = [LENT_SUBSCRIBERS * r1, LENT_SUBSCRIBERS * (1 - r1)]
    rows = {name: np.append(column, prior[name]) for name, column in steps(pool.cohorts).items()}
    likelihood = Likelihood(bdw.log_likelihood, ("beta",), {"alpha": alpha})
    estimate, [[error]] = calibrate_rows(likelihood, rows)
    p = {"alpha": alpha, "beta": estimate.parameters["beta"]}
    return _curve(pool, "sbg", Calibrated(Estimate(p), [[0, error]]), LENT_SPREAD)


def _with_effects(curve: Curve, standing: Standing, coded: str, traits: Covariates) -> Curve:
    """Carry the plain fit on to one in which each subscriber's traits shift their churn."""
    engine, codes = standing.data.engine, ", ".join(traits.codes)
    members = [
        str(number)
        for number, pool in enumerate(standing.pools)
        if pool.clock == curve.clock and curve.level in (None, pool.level)
    ]
    # A twentieth of a standard deviation is fine enough, and keeps the distinct rows few.
    coarse = [
        code if covariate.levels else f"floor(20 * {code} + 5e-1) / 2e1 AS {code}"
        for covariate, code in zip(traits.each, traits.codes, strict=True)
    ]
    rows = engine.keep(f"""
        SELECT 0 AS entry, stayed, gone, {codes}, count(*) AS count
        FROM (SELECT payments - 1 AS stayed, lapsed * payments AS gone, {", ".join(coarse)}
            FROM {coded} WHERE pool_number IN ({", ".join(members)})) AS t
        GROUP BY stayed, gone, {codes} ORDER BY stayed, gone, {codes}""")
    effects = traits.effects(bdw.EFFECTS)
    assert effects
    estimate = refine(
        Likelihood(bdw.log_likelihood, NAMES[curve.model], effects=effects),
        Estimate(curve.overall, coefficients={"churn": [0.0] * effects.width}),
        lambda measure: engine.total(f"SELECT * FROM {rows}", measure),
        int(curve.joined),
    )
    engine.drop(rows)
    return replace(curve, estimate=estimate)


def _too_little(standing: Standing, model: str) -> InputError:
    found = [evidence(pool.cohorts) for pool in standing.wholes]
    tenures, name = max(each.tenures for each in found), standing.data.name
    if tenures and not any(each.leavers for each in found):
        return InputError(
            f"{name}: nobody ever left, so churn cannot be measured. This is usually an export of "
            "active subscribers only: export again with cancelled and expired ones too."
        )
    needed = len(NAMES.get(model, NAMES["sbg"]))
    return InputError(
        f"{name} covers too few periods: it shows who stayed at {counted(tenures, 'renewal')}, "
        f"and the model needs {needed}. Check --period and --as-of, or try your own assumptions "
        "with `patronage whatif`."
    )


def _notes(fitted: dict[Pool, Curve | None], best: Pool) -> Iterator[Note]:
    for pool in (pool for pool, curve in fitted.items() if not curve and pool.level is None):
        yield Note(
            "borrowed_curve",
            f"Subscriptions billed {pool.name} have too few renewals or leavers for a curve of "
            f"their own. It takes its shape from those billed {best.name}, and its level from "
            "whatever renewals they have had: treat their value as rough.",
        )
    if small := sum(not curve and pool.level is not None for pool, curve in fitted.items()):
        text = "too few renewals or leavers, so the curve of everyone on the same billing period"
        yield Note("pooled_curve", f"{counted(small, 'group')} had {text} was used.")
    if any(curve and curve.overall["alpha"] > 1e3 for curve in fitted.values()):
        text = "subscribers hardly differ in churn. Forecasts hold, but only the ratio of alpha"
        yield Note("no_polarisation", f"The fit found that {text} to beta means anything.")
