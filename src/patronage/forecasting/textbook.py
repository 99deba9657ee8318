"""A named purchase model with Gamma-Gamma spend, exactly as the literature has them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch, steps
from patronage.dates import UNIT_DAYS
from patronage.errors import InputError
from patronage.fitting.covariates import Covariates, learn
from patronage.fitting.fitter import Estimate
from patronage.fitting.saved_model import Crowd
from patronage.forecasting.forecaster import NEWCOMER_MONTHS, Forecaster, Newcomer, Scores, Scoring
from patronage.forecasting.plan import Plan, continuous_rate
from patronage.forecasting.purchases import fit_purchases
from patronage.forecasting.spend import Spend, fit_spend
from patronage.forecasting.synthetic import simulate_orders
from patronage.models import PURCHASE_MODELS, gamma_gamma
from patronage.models.purchase import Histories, PurchaseModel, Window
from patronage.notes import Note
from patronage.progress import step
from patronage.summaries.inputs import Purchases, summary_of
from patronage.summaries.summary import Summary


@dataclass(frozen=True, repr=False)
class TextbookFit(Forecaster):
    model: PurchaseModel
    time_unit: str
    purchases: Estimate
    spend: Spend | None
    """None for a log without amounts."""
    covariates: Covariates = field(default_factory=Covariates)

    kind = "textbook"

    @classmethod
    def train(
        cls,
        model: PurchaseModel,
        data: Purchases,
        as_of: date | None,
        time_unit: str,
        covariates: Sequence[str] = (),
    ) -> "TextbookFit":
        period = time_unit if model.discrete else None
        summary = summary_of(data, as_of, period=period, gaps=model.needs_gaps)
        step(f"Fitting {model.title} to {summary.customers:,} customers")
        coding = learn(summary.engine, summary.table, summary.traits, covariates)
        table = coding.encode(summary.engine, summary.table, summary.traits)
        purchases = fit_purchases(model, summary, table, time_unit, coding)
        spend = fit_spend(summary, table, coding) if summary.has_amounts else None
        return cls(model, time_unit, purchases, spend, coding)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def title(self) -> str:
        return self.model.title + f" by {self.time_unit}" * self.model.discrete

    @property
    def traits(self) -> list[str]:
        return self.covariates.names

    def _estimates(self) -> list[tuple[str, Estimate]]:
        """BG/BB and Gamma-Gamma both have a gamma, so there spend's names take a prefix."""
        spend = self.spend and self.spend.estimate
        prefix = "spend_" * ("gamma" in self.purchases.parameters)
        return [("", self.purchases), *([(prefix, spend)] if spend else [])]

    @property
    def parameters(self) -> dict[str, float]:
        return {pre + k: v for pre, fit in self._estimates() for k, v in fit.parameters.items()}

    @property
    def standard_errors(self) -> dict[str, float | None]:
        return {
            pre + k: v for pre, fit in self._estimates() for k, v in fit.standard_errors.items()
        }

    @property
    def log_likelihood(self) -> float | None:
        return self.purchases.log_likelihood

    @property
    def notes(self) -> list[Note]:
        notes = self.spend.notes if self.spend else []
        if loose := self.purchases.undetermined:
            text = f"The data does not pin down {' and '.join(loose)}, so read the forecasts, "
            notes.append(Note("undetermined_parameters", f"{text}not those parameters."))
        return notes

    def effects(self, level: float = 0.8) -> list[dict[str, Any]]:
        signs = {**self.model.effects, **gamma_gamma.EFFECTS}
        return [r for _, e in self._estimates() for r in self.covariates.describe(e, signs, level)]

    def summary(self, data: Purchases, as_of: date | None) -> Summary:
        summary = summary_of(data, as_of, period=self.time_unit if self.model.discrete else None)
        if summary.has_amounts != bool(self.spend):
            has, lacks = ("model", "data") if self.spend else ("data", "model")
            raise InputError(f"The {has} has amounts but the {lacks} has none. Fit the model anew.")
        return summary

    def scoring(self, summary: Summary, plan: Plan) -> Scoring:
        months = len(plan.months)
        windows = [
            *(self._window(plan, days) for days in plan.month_days),
            self._window(plan, plan.near_future, plan.settings.discount),
            *(self._window(plan, plan.lifetime, rate) for rate in plan.discounts),
        ]
        later = self._window(plan, ((plan.active_on or plan.start) - plan.start).days).horizon
        scale = UNIT_DAYS[summary.unit] / UNIT_DAYS[self.time_unit]

        def score(rows: Batch) -> Scores:
            model, (x, t_x, age, _) = self.model, Histories.of(rows)
            h = Histories(x, t_x * scale, age * scale)
            p = self.covariates.parameters(self.purchases, model.effects, rows)
            active, purchases = model.p_active(p, h, 0), model.expected_if_active(p, h, windows)
            require_finite_value(purchases[:, months + 1], plan)
            purchases *= active[:, None]
            revenue = purchases * (self._spend(rows) * rows["kept"])[:, None]
            columns = {
                "p_active": active,
                "p_buy": active * model.buys_if_active(p, h, windows[months - 1].horizon),
                "discounted_purchases": purchases[:, months + 1],
            }
            if plan.active_on:
                columns["p_active_later"] = model.p_active(p, h, later)
            return Scores(columns, purchases[:, :months], revenue[:, :months], revenue[:, months:])

        columns = ["p_active", "p_buy", *["discounted_purchases"] * self.model.discrete]
        columns += ["p_active_later"] * bool(plan.active_on)
        table = self.covariates.encode(summary.engine, summary.table, summary.traits)
        return Scoring(table, score, columns)

    def newcomer(self, summary: Summary, plan: Plan) -> Newcomer:
        ends = UNIT_DAYS["month"] * np.arange(1, NEWCOMER_MONTHS + 1) / UNIT_DAYS[self.time_unit]
        windows = [
            *map(Window, ends),
            *(self._window(plan, plan.lifetime, d) for d in plan.discounts),
        ]
        codes = ", ".join(["0 AS x", "0 AS t_x", "0 AS T", "0 AS spend", *self.covariates.codes])
        source = self.covariates.encode(summary.engine, summary.table, summary.traits)
        chosen = f"WHERE {summary.sample(2000)}" if self.covariates.each else "LIMIT 1"
        rows = summary.engine.arrays(f"SELECT {codes} FROM {source} {chosen}")
        p = self.covariates.parameters(self.purchases, self.model.effects, rows)
        purchases = self.model.expected(p, Histories.of(rows), windows)
        require_finite_value(purchases[:, NEWCOMER_MONTHS], plan)
        revenue = self._spend(rows) @ purchases * summary.kept / len(purchases)
        return Newcomer(steps(revenue[:NEWCOMER_MONTHS]), revenue[NEWCOMER_MONTHS:])

    def _spend(self, rows: Batch) -> Array:
        return self.spend.expected(rows, self.covariates) if self.spend else np.ones(len(rows["x"]))

    def _window(self, plan: Plan, days: float, discount: float = 0) -> Window:
        horizon = plan.on_clock(days, self.time_unit, self.model.discrete)
        return Window(horizon, continuous_rate(discount, self.time_unit))

    def simulate(self, crowd: Crowd) -> pa.Table:
        parameters = self.purchases.parameters
        return simulate_orders(self.model, parameters, self.time_unit, self.spend, crowd)

    def to_dict(self) -> dict[str, Any]:
        return {
            "time_unit": self.time_unit,
            "purchases": self.purchases.to_dict(),
            "spend": self.spend and self.spend.to_dict(),
            "covariates": self.covariates.to_list(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "TextbookFit":
        model, purchases = PURCHASE_MODELS[saved["model"]], Estimate.from_dict(saved["purchases"])
        if saved["time_unit"] not in UNIT_DAYS or not {*model.names} <= {*purchases.parameters}:
            raise ValueError(f"it needs a time unit and {', '.join(model.names)}")
        spend = saved["spend"] and Spend.from_dict(saved["spend"])
        return cls(
            model, saved["time_unit"], purchases, spend, Covariates.from_list(saved["covariates"])
        )


def require_finite_value(values: Array, plan: Plan) -> None:
    if np.isinf(values).any() and not plan.settings.discount:
        raise InputError(
            "With no discounting and no end, lifetime value is infinite: the fit finds that some "
            "customers almost never leave. Give --lifetime, such as 5y, or a --discount above 0."
        )
