"""Read, fit, forecast and value, in one call."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from patronage.backtesting.trust import track_record
from patronage.dates import Span, parse_as_of, parse_date
from patronage.decisions.buyers import buyers
from patronage.decisions.job import decide
from patronage.decisions.questions import Questions
from patronage.decisions.sensitivity import other_rates
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.forecasting.drift import drift, purchase_profile
from patronage.forecasting.plan import Plan
from patronage.forecasting.prediction import predict
from patronage.forecasting.training import (
    ModelChoice,
    Recipe,
    resolve,
    with_promotions,
)
from patronage.forecasting.worth import Valuation
from patronage.jobs.text.value import describe
from patronage.notes import Note
from patronage.reading.headers import column_list
from patronage.report.page import render
from patronage.results.result import Result
from patronage.settings import Settings
from patronage.summaries.inputs import read_purchases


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
    by: str | None = None,
    cac: float | str | None = None,
    marketing_spend: Any = None,
    new_customers: float | str | None = None,
    growth: float | str | None = None,
    acquire_for: Span | str | None = None,
    report: bool = True,
    report_names: bool = False,
    **reading: Any,
) -> Result:
    """What each customer in an order log, and the whole base, is worth.

    `source` is anything that `read_orders` takes (`reading` holds its options) or returns, or a
    frequency/recency/T table with its `time_unit`. `model` is a name, a fit, or the path of a
    saved one, which is then used without refitting. `discount` is always a yearly rate.

    `by` values new customers by a column, against their cost: `cac` each, or a `marketing_spend`
    table. The whole company counts `new_customers` a month, changing by `growth` a year, for the
    span `acquire_for`. A named model with `report=False` skips all that unless it is asked for.
    """
    settings = Settings.parse(horizon, discount, margin, lifetime, level)
    questions = Questions.parse(by, cac, marketing_spend, new_customers, growth, acquire_for)
    day = parse_as_of(as_of)
    later = parse_date(active_on, "the active-on date") if active_on else None
    choice, names = resolve(model), column_list(covariates)
    traits = names if isinstance(choice, str) else choice.traits
    keep = column_list([*traits, *filter(None, [by])])
    data = read_purchases(source, time_unit=time_unit or period, as_of=day, keep=keep, **reading)
    method = (
        Recipe(choice, period, time_unit, names, promotions) if isinstance(choice, str) else choice
    )
    fit = (
        method.train(data, day)
        if isinstance(method, Recipe)
        else with_promotions(method, promotions)
    )
    summary = fit.summary(data, day)
    if later and not (summary.as_of and later >= summary.as_of):
        raise InputError(f"--active-on needs a day on or after the as-of date ({summary.as_of}).")

    ranges = report or fit.name == "auto"
    deciding = ranges or questions.asked
    rates = other_rates(settings) if report and summary.has_amounts else ()
    plan = Plan(summary.as_of, settings, rates, ranges, by_cohort=deciding, active_on=later)
    valuation = Valuation(data, summary, fit, plan, predict(fit, summary, plan))
    facts = valuation.to_dict()
    tables = {"customers": valuation.customers(), "forecast": valuation.months()}

    def add(
        more_facts: dict[str, Any], more_tables: dict[str, Table], notes: Sequence[Note] = ()
    ) -> None:
        facts.update(more_facts)
        tables.update(more_tables)
        facts["notes"] += [note.to_dict() for note in notes]

    if isinstance(method, Recipe):
        fit = fit.with_profile(purchase_profile(summary))
    else:
        moved = drift(fit.profile, purchase_profile(summary))
        add({"drift": moved.summary}, {}, moved.notes)
    if effects := fit.effects(settings.level):
        add(
            {"effects": effects},
            {"effects": Table.of(pa.Table.from_pylist(effects), summary.engine)},
        )
    if deciding:
        found = decide(buyers(valuation, by), questions)
        segmented = {"customers": valuation.customers(found.customers)}
        add(found.summary, found.tables | segmented, found.notes)
    if report:
        record = track_record(data, method, summary.as_of, settings)
        add(record.summary | {"report_names": report_names}, record.tables)
    return Result(facts, tables, describe(facts), fit, {"report.html": render} if report else {})
