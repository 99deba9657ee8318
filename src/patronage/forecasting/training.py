"""Choose and fit the model that the user named, or load the one they saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

from patronage.dates import PERIODS, parse_as_of, parse_unit
from patronage.errors import InputError
from patronage.fitting.saved_model import Fit, load_model
from patronage.forecasting.auto import training as auto
from patronage.forecasting.auto.fit import AutoFit
from patronage.forecasting.auto.promotions import read_promotions
from patronage.forecasting.drift import purchase_profile
from patronage.forecasting.forecaster import Forecaster
from patronage.forecasting.textbook import TextbookFit
from patronage.models import PURCHASE_MODELS
from patronage.reading.headers import column_list
from patronage.reading.log import Orders
from patronage.summaries.inputs import Purchases, read_purchases
from patronage.summaries.summary import Summary

ModelChoice: TypeAlias = str | Path | Fit
MODEL_NAMES = ("auto", *PURCHASE_MODELS)
_PROMOTIONS_NEED_AUTO = "A calendar of promotions needs --model auto and an order log."


@dataclass(frozen=True)
class Recipe:
    """Everything needed to fit a model, but for the data and the day."""

    model: str = "auto"
    period: str | None = None
    time_unit: str | None = None
    covariates: Sequence[str] = ()
    promotions: Any = None

    def train(self, data: Purchases, as_of: date | None) -> Forecaster:
        """Fit on what was known on `as_of`."""
        if self.model == "auto" and isinstance(data, Orders):
            return auto.train(data, as_of, self.covariates, read_promotions(self.promotions))
        if self.promotions is not None:
            raise InputError(_PROMOTIONS_NEED_AUTO)
        # A ready summary has no dates to learn more from than the textbook does.
        model = PURCHASE_MODELS["pareto-nbd" if self.model == "auto" else self.model]
        ready_unit = data.unit if isinstance(data, Summary) else None
        if model.discrete:
            unit = (
                parse_unit(self.period, "period", PERIODS) if self.period else ready_unit or "month"
            )
        else:
            unit = parse_unit(self.time_unit or ready_unit or "day", "time unit")
        return TextbookFit.train(model, data, as_of, unit, self.covariates)


def resolve(model: ModelChoice) -> str | Forecaster:
    """A model's name in its usual spelling, or the fit that `model` is or points to."""
    if isinstance(model, str):
        name = model.strip().lower().replace("/", "-").replace("_", "-")
        if name in MODEL_NAMES:
            return name
        if not model.endswith(".json") and not Path(model).exists():
            raise InputError(
                f"Unknown model {model!r} for an order log. Choose from {', '.join(MODEL_NAMES)}, "
                "or give the path of a saved model.json."
            )
    saved = model if isinstance(model, Fit) else load_model(model)
    if not isinstance(saved, Forecaster):
        raise InputError(
            f"{saved.title} is a model of subscriptions: use `patronage subscriptions`."
        )
    return saved


def with_promotions(saved: Forecaster, promotions: Any) -> Forecaster:
    """A saved model with a newer calendar of promotions, if one is given."""
    if promotions is None:
        return saved
    if not isinstance(saved, AutoFit):
        raise InputError(_PROMOTIONS_NEED_AUTO)
    return saved.with_promotions(read_promotions(promotions))


def fit_orders(
    source: Any,
    model: str = "auto",
    *,
    as_of: date | str | None = None,
    period: str | None = None,
    time_unit: str | None = None,
    covariates: str | Sequence[str] = (),
    promotions: Any = None,
    **reading: Any,
) -> Forecaster:
    """Fit a model to an order log, or to a frequency/recency/T table with its `time_unit`.

    For a log, `time_unit` only sets the unit of the parameters. `reading` holds the options of
    `read_orders`.
    """
    name, names = resolve(model), column_list(covariates)
    if not isinstance(name, str):
        raise InputError("That model is already fitted. Score with it: value(orders, model=...).")
    day = parse_as_of(as_of)
    data = read_purchases(source, time_unit=time_unit or period, as_of=day, keep=names, **reading)
    fitted = Recipe(name, period, time_unit, names, promotions).train(data, day)
    return fitted.with_profile(purchase_profile(fitted.summary(data, day)))
