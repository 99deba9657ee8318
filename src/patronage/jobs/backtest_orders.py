"""Read once, then backtest every model and rule of thumb, in one call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from patronage.arrays import tidy
from patronage.backtesting.findings import Findings
from patronage.backtesting.schedule import Schedule, schedule
from patronage.backtesting.study import Study
from patronage.dates import PERIODS, Span, day_number, parse_as_of, parse_unit
from patronage.errors import InputError
from patronage.forecasting.training import MODEL_NAMES, Recipe, resolve
from patronage.jobs.text.backtest import describe
from patronage.notes import Note, counted
from patronage.reading.account import statement
from patronage.reading.headers import column_list
from patronage.reading.log import Orders
from patronage.report.page import render
from patronage.results.result import Result
from patronage.settings import Settings
from patronage.summaries.inputs import read_purchases


def backtest_orders(
    source: Any,
    models: Sequence[str],
    cutoffs: Sequence[date],
    *,
    horizon: Span | str | None = None,
    as_of: date | str | None = None,
    period: str | None = None,
    discount: float | str = 0.1,
    margin: float | str | None = None,
    lifetime: Span | str | None = None,
    covariates: str | Sequence[str] = (),
    promotions: Any = None,
    zero_inactive: bool = False,
    report: bool = True,
    report_names: bool = False,
    **reading: Any,
) -> Result:
    settings = Settings.parse(horizon or "12m", discount, margin, lifetime)
    day = parse_as_of(as_of)
    names = column_list(covariates)
    clock = parse_unit(period or "month", "period", PERIODS)
    recipes = _recipes(models, Recipe("auto", clock, None, names, promotions))
    orders = read_purchases(source, time_unit="day", keep=names, **reading)
    if not isinstance(orders, Orders):
        raise InputError(
            f"{orders.name} is a summary, so it cannot be cut at a past date. Give the order log."
        )
    end = day or orders.last_day
    timing = schedule(orders, end, settings.horizon, cutoffs, strict=bool(horizon))
    study = Study(orders, recipes, timing, settings, clock, zero_inactive)
    findings = Findings.of(study)
    notes = list(_notes(orders, timing, findings))
    summary = {
        "kind": "backtest",
        "subject": "orders",
        "as_of": str(end),
        **findings.summary,
        "settings": study.value_settings.to_dict() | {"zero_inactive": zero_inactive},
        "input": statement(orders, notes),
        "notes": [note.to_dict() for note in notes],
        **({"report_names": True} if report_names else {}),
    }
    text = describe(summary)
    return Result(summary, findings.tables, text, pages={"report.html": render} if report else {})


def _recipes(models: Sequence[str], auto: Recipe) -> list[Recipe]:
    choices = [resolve(name) for name in models] or list(MODEL_NAMES)
    names = [choice for choice in choices if isinstance(choice, str)]
    if len(names) < len(choices):
        raise InputError("Give the names of models, which are fitted anew at each cut-off.")
    if auto.promotions is not None and "auto" not in names:
        raise InputError("Only --model auto uses a calendar of promotions.")
    return [
        auto if name == "auto" else replace(auto, model=name, promotions=None)
        for name in dict.fromkeys(names)
    ]


def _notes(orders: Orders, timing: Schedule, findings: Findings) -> Iterator[Note]:
    yield from orders.notes
    for note in findings.notes:
        if note.reason != "after_as_of":  # Those rows are the test.
            yield replace(note, message=f"Up to {timing.cutoffs[-1]}: {note.message}")
    if timing.end < orders.last_day:
        later = orders.engine.row(f"""
            SELECT count(*) AS n, sum(amount) AS money FROM {orders.table}
            WHERE day > {day_number(timing.end)}""")
        text = f"{counted(later['n'], 'row')} after {timing.end}, the last day tested, left out."
        money = tidy(later["money"]) if orders.has_amounts else None
        yield Note("after_as_of", text, later["n"], money, left_out=True)
