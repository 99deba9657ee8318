"""Fit Gamma-Gamma to repeat purchases, and give every customer a finite expected spend."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from patronage.arrays import Array, Batch, tidy
from patronage.engines.base import number
from patronage.fitting.covariates import Covariates
from patronage.fitting.fitter import Estimate, maximise, refine
from patronage.fitting.likelihood import Likelihood
from patronage.forecasting.purchases import SAMPLE_CUSTOMERS
from patronage.models import gamma_gamma
from patronage.notes import Note, counted
from patronage.summaries.outliers import OUTLIER_GAP, ordinary_ceiling
from patronage.summaries.summary import Summary

MIN_SPENDERS = 10


@dataclass(frozen=True)
class Spend:
    mean: float
    """The observed mean purchase, which stands in where the model's mean does not exist."""
    estimate: Estimate | None = None
    """None when too few customers bought twice, or all paid the same."""
    outliers: int = 0

    def expected(self, rows: Batch, covariates: Covariates) -> Array:
        """Per purchase, before refunds."""
        x, z = rows["x"], rows["spend"]
        plain = (self.mean + x * z) / (1 + x)
        if not self.estimate:
            return np.asarray(plain)
        own = covariates.parameters(self.estimate, gamma_gamma.EFFECTS, rows)
        mean = gamma_gamma.expected_spend(own, x, z)
        return np.where(np.isfinite(mean), mean, plain)

    @property
    def notes(self) -> list[Note]:
        notes = []
        if self.outliers:
            text = (
                f"{counted(self.outliers, 'customer')} spent over {OUTLIER_GAP} times as much per "
                "purchase as anyone else. That counts in their own value, and in nobody else's."
            )
            notes.append(Note("huge_spend", text))
        if not self.estimate:
            text = "Repeat purchases are too few or too alike to fit a spend model, so spend is "
            notes.append(Note("plain_spend", f"{text}drawn toward their mean, {self.mean:,.2f}."))
        elif self.estimate.parameters["q"] <= 1:
            text = (
                "Spend is so heavy-tailed that the model has no mean for one-time buyers. They get "
                f"the observed mean repeat purchase, {self.mean:,.2f}."
            )
            notes.append(Note("heavy_tailed_spend", text))
        return notes

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Spend":
        estimate = saved["estimate"] and Estimate.from_dict(saved["estimate"])
        return cls(float(saved["mean"]), estimate, saved["outliers"])


def fit_spend(summary: Summary, table: str, covariates: Covariates, among: str = "TRUE") -> Spend:
    """Fit to the repeat buyers in `table` who meet the SQL condition `among`."""
    if (table, among) not in summary.spend_fits:
        summary.spend_fits[table, among] = _fit(summary, table, covariates, among)
    spend: Spend = summary.spend_fits[table, among]
    return spend


def _fit(summary: Summary, table: str, covariates: Covariates, among: str) -> Spend:
    engine = summary.engine
    ceiling, outliers = ordinary_ceiling(engine, summary.table, "spend")
    spenders = f"{table} WHERE x > 0 AND spend > 0 AND spend <= {number(ceiling)} AND {among}"
    seen = engine.row(f"""
        SELECT count(*) AS n, sum(x * spend) / sum(x) AS mean, max(spend) / min(spend) AS spread
        FROM {spenders}""")
    mean = tidy(seen["mean"] or summary.first_amount)
    if seen["n"] < MIN_SPENDERS or seen["spread"] < 1.001:
        return Spend(mean, None, outliers)

    columns = ", ".join(["x", "spend", *covariates.codes])
    rows = f"SELECT {columns}, 1 AS count FROM {spenders}"
    size = SAMPLE_CUSTOMERS * summary.customers // seen["n"]
    sample = engine.arrays(f"{rows} AND {summary.sample(size)} ORDER BY {columns}")
    likelihood = Likelihood(
        lambda p, batch: gamma_gamma.log_likelihood(p, batch["x"], batch["spend"]),
        ("p", "q", "gamma"),
        effects=covariates.effects(gamma_gamma.EFFECTS),
    )
    estimate = maximise(likelihood, gamma_gamma.starts(sample["spend"]), sample)
    if size < summary.customers:
        estimate = refine(likelihood, estimate, partial(engine.total, rows), seen["n"])
    return Spend(mean, estimate, outliers)
