"""Read, fit, forecast and value, in one call."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from patronage.dates import Span, parse_date
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.forecasting.plan import Plan
from patronage.forecasting.prediction import predict
from patronage.forecasting.training import ModelChoice, Recipe, column_list, resolve
from patronage.results.result import Result
from patronage.settings import Settings
from patronage.summaries.inputs import read_purchases
from patronage.valuation.text import describe
from patronage.valuation.worth import Valuation


def value(
    source: Any,
    *,
    model: ModelChoice = "auto",
    as_of: date | str | None = None,
    horizon: Span | str = "12m",
    discount: float | str = 0.1,
    margin: float | str | None = None,
    lifetime: Span | str | None = None,
    level: float | str = 0.8,
    active_on: date | str | None = None,
    period: str | None = None,
    time_unit: str | None = None,
    covariates: str | Sequence[str] = (),
    promotions: Any = None,
    report: bool = True,
    **reading: Any,
) -> Result:
    """What each customer in an order log, and the whole base, is worth.

    `source` is anything that `read_orders` takes (`reading` holds its options) or returns, or a
    frequency/recency/T table with its `time_unit`. `model` is a name, a fit, or the path of a
    saved one, which is then used without refitting. `discount` is always a yearly rate.
    """
    settings = Settings.parse(horizon, discount, margin, lifetime, level)
    day = parse_date(as_of, "the as-of date") if as_of else None
    later = parse_date(active_on, "the active-on date") if active_on else None
    choice, names = resolve(model), column_list(covariates)
    keep = names if isinstance(choice, str) else list(choice.traits)
    data = read_purchases(source, time_unit=time_unit or period, as_of=day, keep=keep, **reading)
    if isinstance(choice, str):
        fit = Recipe(choice, period, time_unit, names, promotions).train(data, day)
    else:
        fit = choice
    summary = fit.summary(data, day)
    if later and not (summary.as_of and later >= summary.as_of):
        raise InputError(f"--active-on needs a day on or after the as-of date ({summary.as_of}).")
    plan = Plan(summary.as_of, settings, ranges=report or fit.name == "auto", active_on=later)
    valuation = Valuation(data, summary, fit, plan, predict(fit, data, summary, plan))

    facts = valuation.to_dict()
    tables = {"customers": valuation.customers(), "forecast": valuation.months()}
    if effects := fit.effects(settings.level):
        facts["effects"] = effects
        tables["effects"] = Table.of(
            {k: [e[k] for e in effects] for k in effects[0]}, summary.engine
        )
    return Result(facts, tables, describe(facts), fit)
