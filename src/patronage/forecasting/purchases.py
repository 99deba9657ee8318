"""Fit a purchase model to a summary."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from patronage.arrays import Array, Batch, Parameters
from patronage.errors import FitError
from patronage.fitting.covariates import Covariates
from patronage.fitting.fitter import Estimate, maximise, refine
from patronage.fitting.likelihood import Likelihood
from patronage.models.purchase import Histories, PurchaseModel
from patronage.notes import counted
from patronage.summaries.summary import Summary

SAMPLE_CUSTOMERS = 20_000
FEWEST_GAPS = 20
"""Between purchases. A handful can look like clockwork by chance."""


@dataclass(frozen=True)
class _Problem:
    model: PurchaseModel
    covariates: Covariates

    def likelihood(self, variant: Parameters) -> Likelihood:
        def per_row(p: Parameters, rows: Batch) -> Array:
            return self.model.log_likelihood(p, Histories.of(rows))

        effects = self.covariates.effects(self.model.effects)
        return Likelihood(per_row, self.model.names, variant, effects)

    def starts(self, rows: Batch, variant: Parameters) -> list[dict[str, float]]:
        means = (np.average(rows[name], weights=rows["count"]) for name in ("x", "t_x", "T"))
        return self.model.starts(Histories(*(np.array([mean]) for mean in means)), variant)


def fit_histories(
    model: PurchaseModel, rows: Batch, covariates: Covariates | None = None
) -> Estimate:
    """Fit histories in memory: the columns x, t_x, T and count, and litt if the model needs it."""
    problem = _Problem(model, covariates or Covariates())
    best: Estimate | None = None
    gaps = rows["count"] @ rows["x"]
    for variant in model.variants if gaps >= FEWEST_GAPS else model.variants[:1]:
        estimate = maximise(problem.likelihood(variant), problem.starts(rows, variant), rows)
        if best and (estimate.log_likelihood or 0) <= (best.log_likelihood or 0):
            break
        best = estimate
    assert best
    return best


def fit_purchases(
    model: PurchaseModel, summary: Summary, table: str, unit: str, covariates: Covariates
) -> Estimate:
    """Fit to every customer in `table`: the summary's, with the covariates' codes."""
    require_repeat_buyers(summary)
    engine, keys = summary.engine, ", ".join(["x", "t_x", "T", *covariates.codes])

    def distinct(condition: str) -> str:
        # Only the total of litt enters the likelihood, so customers can share its mean.
        return f"""
            SELECT {", ".join([summary.times_in(unit), *covariates.codes])}, count FROM (
                SELECT {keys}, count(*) AS count, round(avg(litt), 9) AS litt
                FROM {table} WHERE {condition} GROUP BY {keys}
            ) AS histories ORDER BY {keys}"""

    # Rare repeat buyers carry most of the information, so a sample must hold enough of them.
    size = int(SAMPLE_CUSTOMERS * max(1, 0.1 * summary.customers / summary.repeaters))
    estimate = fit_histories(model, engine.arrays(distinct(summary.sample(size))), covariates)
    if summary.customers <= size:
        return estimate
    everyone = engine.keep(distinct("TRUE"))
    variant = {name: estimate.parameters[name] for name in model.variants[0]}
    likelihood = _Problem(model, covariates).likelihood(variant)
    total = partial(engine.total, f"SELECT * FROM {everyone}")
    estimate = refine(likelihood, estimate, total, summary.customers)
    engine.drop(everyone)
    return estimate


def require_repeat_buyers(summary: Summary) -> None:
    if not summary.repeaters:
        when = f"in a later {summary.unit}" if summary.discrete else "on a later day"
        raise FitError(
            f"{summary.name}: of {counted(summary.customers, 'customer')}, none bought again "
            f"{when}, so there is nothing to learn repeat buying from. Check that --customer "
            "names the customer and not the order, or give a longer history."
        )
