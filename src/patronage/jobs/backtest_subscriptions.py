"""The `backtest` job for subscriptions."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from patronage.contracts.fit import MODEL_NAMES, resolve
from patronage.contracts.standing import stand
from patronage.contracts.terms import Terms, stacked
from patronage.contracts.trials import try_out, windows, with_dates
from patronage.contracts.validation import Validation
from patronage.dates import UNDATED, Span, parse_as_of
from patronage.errors import InputError
from patronage.jobs.text.subscriptions import describe_backtest
from patronage.reading.account import statement
from patronage.reading.headers import column_list
from patronage.reading.subscriptions.reader import read_subscriptions
from patronage.report.page import render
from patronage.results.result import Result


def backtest_subscriptions(
    source: Any,
    models: Sequence[str],
    cutoffs: Sequence[date],
    *,
    horizon: Span | str | None = None,
    as_of: date | str | None = None,
    discount: float | str = 0.1,
    margin: float | str | None = None,
    lifetime: Span | str | None = None,
    level: float | str = 0.8,
    by: str | None = None,
    covariates: str | Sequence[str] = (),
    holdout: int | None = None,
    project_from: str = "latest",
    report: bool = True,
    report_names: bool = False,
    **reading: Any,
) -> Result:
    """Without a `horizon`, given `cutoffs` are followed to the end of the data."""
    terms = Terms.parse(
        horizon=horizon or "12m", discount=discount, margin=margin, lifetime=lifetime, level=level
    )
    names, chosen = column_list(covariates), [resolve(m) for m in models or MODEL_NAMES]
    methods = list(dict.fromkeys(m if isinstance(m, str) else m.name for m in chosen))
    day = parse_as_of(as_of)
    read = read_subscriptions(source, keep=[*filter(None, [by]), *names], **reading)
    data = with_dates(read, day)
    if not data or (cutoffs and data.last_day == UNDATED):
        raise InputError(
            f"{read.name} has no dates to cut at. `patronage subscriptions --holdout N` "
            "forecasts its last N periods from the earlier ones."
        )
    whole = stand(data, day, by)
    tests = windows(whole, cutoffs, terms.settings.horizon, fixed=bool(horizon))
    found = try_out(whole, methods, tests, terms, names)
    validation = Validation.of(whole, holdout, project_from, terms.settings)
    notes = [*data.notes, *whole.notes]
    summary = {
        "kind": "backtest",
        "subject": "subscriptions",
        "as_of": None if whole.as_of == UNDATED else str(whole.as_of),
        **found.summary,
        "holdout": validation.to_dict(found.summary["backtest"]["model"])["holdout"],
        "report_names": report_names,
        "settings": terms.to_dict(),
        "input": statement(read, notes),
        "notes": [note.to_dict() for note in notes],
    }
    tables = dict(found.tables)
    if blocks := list(validation.blocks()):
        tables["holdout"] = stacked(blocks, data.engine)
    pages = {"report.html": render} if report else {}
    return Result(summary, tables, describe_backtest(summary), pages=pages)
