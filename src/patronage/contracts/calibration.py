"""Fit a retention curve to cohort counts, however many of them are missing."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from patronage.arrays import Array, Batch, Parameters, distinct
from patronage.fitting.fitter import Estimate, maximise
from patronage.fitting.likelihood import Likelihood
from patronage.models import bdw, sbg
from patronage.reading.subscriptions.data import Cohorts

NAMES = {"sbg": ("alpha", "beta"), "bdw": ("alpha", "beta", "c")}
RULES = ("single-rate", "average-rate")
TITLES = {
    "auto": "auto",
    "sbg": "sBG",
    "bdw": "BdW",
    "single-rate": "the single rate",
    "average-rate": "the all-time average rate",
}
MIN_RATE_LEAVERS = 10


class Calibrated(NamedTuple):
    estimate: Estimate
    axes: list[list[float]]
    """Independent errors of the log parameters, each one standard deviation long."""


def steps(cohorts: Cohorts) -> dict[str, Array]:
    """Rows for `bdw.log_likelihood`: who stayed and who left between one count and the next."""
    row, tenure = np.nonzero(~np.isnan(cohorts.counts))
    pair = np.flatnonzero(row[1:] == row[:-1])
    row, entry, until = row[pair], tenure[pair], tenure[pair + 1]
    seen = 1.0 if cohorts.seen is None else cohorts.seen[row, until]
    before, after = cohorts.counts[row, entry] * seen, cohorts.counts[row, until] * seen
    first, inverse = distinct(entry, until)
    entry, until = entry[first], until[first]
    count = np.append(np.bincount(inverse, after), np.bincount(inverse, before - after))
    rows = {
        "entry": np.append(entry, entry),
        "stayed": np.append(until, entry),
        "gone": np.append(0 * until, until),
        "count": count,
    }
    return {name: column[count > 1e-9] for name, column in rows.items()}


class Evidence(NamedTuple):
    tenures: int
    """At how many different tenures survival was measured."""
    leavers: float


def evidence(cohorts: Cohorts) -> Evidence:
    if cohorts.totals is not None:
        fell = np.nansum(cohorts.counts[:, 0]) > cohorts.totals[-1]
        lost = np.inf if fell or np.isnan(cohorts.counts[:, 0]).any() else 0
        return Evidence(cohorts.age, lost)
    rows = steps(cohorts)
    tenures = np.unique(np.maximum(rows["stayed"], rows["gone"]))
    return Evidence(len(tenures), float(rows["count"] @ (rows["gone"] > 0)))


def filled(cohorts: Cohorts, p: Parameters, width: int | None = None) -> Array:
    """Counts at every tenure: each gap is projected from the known count nearest before it."""
    tenure = np.arange(width or cohorts.age + 1)
    counts = cohorts.at(np.broadcast_to(tenure, (len(cohorts.ages), len(tenure))))
    known = np.where(np.isnan(counts), -1, tenure)
    anchor = np.maximum(np.maximum.accumulate(known, axis=1), (known >= 0).argmax(axis=1)[:, None])
    log_survival = bdw.log_stays(p, tenure.astype(float))
    return np.asarray(cohorts.at(anchor) * np.exp(log_survival - log_survival[anchor]))


def active_now(cohorts: Cohorts, p: Parameters) -> Array:
    now = filled(cohorts, p)[np.arange(len(cohorts.ages)), cohorts.ages]
    guessed = np.isnan(cohorts.at(cohorts.ages))
    if cohorts.totals is not None and now[guessed].sum() > 0:
        now[guessed] *= max(cohorts.totals[-1] - now[~guessed].sum(), 0) / now[guessed].sum()
    return np.asarray(now)


def _totals_likelihood(cohorts: Cohorts, totals: Array, model: str) -> tuple[Likelihood, Batch]:
    """Least squares between each period's total and what its cohorts' known counts imply."""
    tenure = np.arange(cohorts.age + 1)
    anchor = (~np.isnan(cohorts.counts)).argmax(axis=1)

    def per_row(p: Parameters, rows: Batch) -> Array:
        survival = np.exp(bdw.log_stays(p, tenure.astype(float)))
        sizes = np.zeros_like(survival)
        np.add.at(sizes.T, cohorts.age - cohorts.ages, (cohorts.at(anchor) / survival[:, anchor]).T)
        implied = np.array([np.convolve(*pair) for pair in zip(sizes, survival, strict=True)])
        return np.asarray(-((implied[:, rows["period"]] - rows["total"]) ** 2) / totals.mean())

    return Likelihood(per_row, NAMES[model]), {
        "period": tenure,
        "total": totals,
        "count": np.ones(len(tenure)),
    }


def calibrate(cohorts: Cohorts, model: str) -> Calibrated:
    if cohorts.totals is None:
        return calibrate_rows(Likelihood(bdw.log_likelihood, NAMES[model]), steps(cohorts))
    estimate, axes = calibrate_rows(*_totals_likelihood(cohorts, cohorts.totals, model), churn=0.2)
    return Calibrated(Estimate(estimate.parameters), axes)  # No likelihood, so no standard errors.


def calibrate_rows(likelihood: Likelihood, rows: Batch, churn: float | None = None) -> Calibrated:
    if churn is None:
        faced = rows["count"] @ (np.maximum(rows["stayed"], rows["gone"]) - rows["entry"])
        churn = float(np.clip(rows["count"] @ (rows["gone"] > 0) / faced, 1e-6, 0.9))
    starts = [{"alpha": a, "beta": a * (1 - churn) / churn, "c": 1.0} for a in (1.0, 0.1)]
    estimate = maximise(likelihood, starts, rows)
    theta = np.log([estimate.parameters[name] for name in likelihood.names])
    hessian = likelihood.sums(theta, rows)[len(theta) + 1 :].reshape(len(theta), -1)
    curvatures, directions = np.linalg.eigh(-hessian)
    # Along a plateau the error has no bound, but nor does it move the forecast.
    return Calibrated(estimate, (directions / np.sqrt(np.maximum(curvatures, 1))).T.tolist())


def nudged(p: Mapping[str, float], axis: list[float], by: float) -> dict[str, float]:
    """The parameters moved along an axis, which runs over the first of alpha, beta and c."""
    moves = dict(zip(NAMES["bdw"], axis, strict=False))
    return {name: value * float(np.exp(by * moves.get(name, 0))) for name, value in p.items()}


def single_rate(cohorts: Cohorts, p: Parameters | None, average: bool = False) -> float:
    """Of those who were active a period ago, the share who still are.

    Earlier periods join in until a few leavers are counted, or all of them for the `average`.
    `p` fills in the counts that a partial table lacks.
    """
    counts = cohorts.counts if p is None else filled(cohorts, p)
    seen = 1.0 if cohorts.seen is None else cohorts.seen[:, 1:]
    ago = cohorts.ages[:, None] - np.arange(1, counts.shape[1])
    known = (ago >= 0) & ~np.isnan(counts[:, :-1] + counts[:, 1:])
    faced, stayed = (
        np.bincount(ago[known], (part * seen)[known], 1) for part in (counts[:, :-1], counts[:, 1:])
    )
    if cohorts.totals is not None:
        joined = np.bincount(cohorts.ages, counts[:, 0])[:-1]
        faced, stayed = cohorts.totals[-2::-1], cohorts.totals[:0:-1] - joined
    enough = np.cumsum(faced - stayed) >= MIN_RATE_LEAVERS
    periods = len(faced) if average or not enough.any() else enough.argmax() + 1
    if not faced[:periods].sum() > (stayed[:periods].sum() + 1e-9) and p is not None:
        return float(bdw.retention(p, 1.0))  # Too young to have lost anyone.
    return float(stayed[:periods].sum() / faced[:periods].sum())


def everyone_alike(rate: float) -> dict[str, float]:
    """A single retention rate, as the sBG's limit of no polarisation."""
    alpha, beta = sbg.from_mean(float(np.clip(1 - rate, 1e-9, 1 - 1e-9)), 1e-13)
    return {"alpha": alpha, "beta": beta}
