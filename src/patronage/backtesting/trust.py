"""The small backtest that comes with every valuation."""

from dataclasses import replace
from datetime import date

from patronage.backtesting.findings import Findings
from patronage.backtesting.schedule import schedule
from patronage.backtesting.study import Study
from patronage.dates import PERIODS, parse_unit
from patronage.errors import FitError, InputError
from patronage.forecasting.forecaster import Forecaster
from patronage.forecasting.rehearsal import local_sample
from patronage.forecasting.textbook import TextbookFit
from patronage.forecasting.training import Recipe
from patronage.reading.log import Orders
from patronage.settings import Settings
from patronage.summaries.inputs import Purchases

TEXTBOOK = "pareto-nbd"


def track_record(
    data: Purchases, model: Recipe | Forecaster, as_of: date | None, settings: Settings
) -> Findings:
    """How a model of this kind would have done, on a sample of a large log; or why that is unknown.

    A fit has seen what came after the cut-offs, so its kind of model is fitted anew.
    """
    if not isinstance(data, Orders):
        return _untested("That takes the order log, and this is a summary table.")
    recipe = model if isinstance(model, Recipe) else _recipe_of(model)
    recipes = [recipe, *[Recipe(TEXTBOOK)] * (recipe.model == "auto")]
    as_of, period = as_of or data.last_day, parse_unit(recipe.period or "month", "period", PERIODS)
    try:
        timing = schedule(data, as_of, settings.horizon)
    except InputError as error:
        return _untested(str(error))
    sample = local_sample(data, as_of)
    timing = replace(timing, cutoffs=timing.cutoffs[-1:])  # Each costs a fit, in every run.
    study = Study(sample, recipes, timing, settings, period, spend_models=False)
    try:
        return Findings.of(study, sampled=sample.rows_read < data.rows_read)
    except (FitError, InputError):
        return _untested(f"Too few customers had bought twice by {timing.cutoffs[-1]}.")


def _recipe_of(fit: Forecaster) -> Recipe:
    period = fit.time_unit if isinstance(fit, TextbookFit) and fit.model.discrete else None
    return Recipe(fit.name, period, covariates=fit.traits)


def _untested(reason: str) -> Findings:
    sentence = f"The forecast could not be tried on the past. {reason}"
    return Findings({"verdict": [sentence], "backtest": None}, {})
