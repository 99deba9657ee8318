"""The `subscriptions` job: read, fit, forecast and value, in one call."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from patronage.backtesting.findings import Findings
from patronage.contracts.fit import ModelChoice, SubscriptionFit, resolve
from patronage.contracts.maps import Business
from patronage.contracts.standing import Standing, stand
from patronage.contracts.terms import Terms, stacked
from patronage.contracts.training import train
from patronage.contracts.trials import track_record
from patronage.contracts.validation import Validation, cohort_counts, retention
from patronage.contracts.worth import Worth
from patronage.dates import Span, parse_as_of
from patronage.decisions.job import Decisions, decide
from patronage.decisions.questions import Questions
from patronage.decisions.sensitivity import other_rates
from patronage.decisions.subscribers import subscribers
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.forecasting.drift import Drift, Measure, Profile, drift, profile
from patronage.forecasting.plan import Plan
from patronage.jobs.text import subscriptions as text
from patronage.progress import step
from patronage.reading.account import statement
from patronage.reading.headers import column_list
from patronage.reading.subscriptions.reader import read_subscriptions
from patronage.report.page import render
from patronage.results.result import Result

MAP_GRID = 40
UNTESTED = "The data has too few periods, or too many gaps, to test a forecast on its past."


def subscriptions(
    source: Any,
    *,
    model: ModelChoice = "auto",
    as_of: date | str | None = None,
    horizon: Span | str = "12m",
    discount: float | str = 0.1,
    margin: float | str | None = None,
    lifetime: Span | str | None = None,
    level: float | str = 0.8,
    price_rise: float | str = 0.0,
    by: str | None = None,
    covariates: str | Sequence[str] = (),
    cac: float | str | None = None,
    marketing_spend: Any = None,
    new_customers: float | str | None = None,
    growth: float | str | None = None,
    acquire_for: Span | str | None = None,
    holdout: int | None = None,
    project_from: str = "latest",
    report: bool = True,
    report_names: bool = False,
    **reading: Any,
) -> Result:
    """What each subscriber and the whole base are worth, beside what a single churn rate says.

    `source` is anything that `read_subscriptions` takes (`reading` holds its options) or returns.
    `model` is a name, a fit, or the path of a saved one, which is then used without refitting.
    `by` names a column whose values each get their own curve. The last `holdout` periods are
    forecast from the earlier ones as a test, from the `latest` counts or from cohort `sizes`.
    The options about winning customers are those of `value`.
    """
    terms = Terms.parse(
        price_rise,
        horizon=horizon,
        discount=discount,
        margin=margin,
        lifetime=lifetime,
        level=level,
    )
    questions = Questions.parse(by, cac, marketing_spend, new_customers, growth, acquire_for)
    choice, settings = resolve(model), terms.settings
    standing, fit = prepared(source, choice, as_of, by, covariates, reading)
    drifted = Drift() if isinstance(choice, str) else drift(fit.profile, _profile(standing))
    step("Forecasting each subscriber")
    plan = Plan(standing.as_of, settings, other_rates(settings) if report else ())
    worth = Worth(standing, fit, plan, terms)
    figures, reasons = worth.to_dict()
    validation = Validation.of(standing, holdout, project_from, settings)
    deciding = report or fit.name == "auto" or questions.asked
    found = decide(subscribers(worth, standing.by), questions) if deciding else Decisions()
    record = track_record(standing, fit, terms) if report else Findings({}, {})
    notes = [*standing.data.notes, *standing.notes, *fit.notes, *drifted.notes, *reasons]
    notes += found.notes
    tested, pools = validation.to_dict(fit.name), [outlook.to_row() for outlook in worth.outlooks]
    summary = {
        "kind": "subscriptions",
        "shape": "list" if standing.table else "cohorts",
        "as_of": worth.as_of and str(worth.as_of),
        "horizon_end": worth.as_of and str(worth.plan.end),
        "model": fit.name,
        "model_title": fit.title,
        "parameters": fit.parameters,
        "standard_errors": fit.standard_errors,
        "log_likelihood": fit.log_likelihood,
        **figures,
        "pools": pools,
        **found.summary,
        **record.summary,
        "holdout": tested["holdout"],
        "verdict": [*record.summary.get("verdict", ()), *tested["verdict"]] or [UNTESTED],
        "effects": fit.effects(settings.level),
        "drift": drifted.summary,
        "report_names": report_names,
        "settings": terms.to_dict() | {"by": standing.by},
        "input": statement(standing.data, notes),
        "notes": [note.to_dict() for note in notes],
    }
    blocks = {
        "forecast": [worth.months],
        "pools": pools,
        "retention": [retention(outlook) for outlook in worth.outlooks],
        "tenures": [outlook.tenures for outlook in worth.outlooks],
        "holdout": list(validation.blocks()),
        "cohort_counts": [] if standing.table else [cohort_counts(o) for o in worth.outlooks],
        "effects": summary["effects"],
    }
    if report and (d := terms.rate(worth.largest.pool.clock)) > 0:
        blocks["map"] = [Business(d).churn_map(MAP_GRID)]
    tables: dict[str, Table] = {"customers": worth.customers(found.customers)}
    tables |= {name: stacked(parts, worth.engine) for name, parts in blocks.items() if parts}
    tables |= found.tables | record.tables
    pages = {"report.html": render} if report else {}
    return Result(summary, tables, text.describe(summary), fit, pages)


def fit_subscriptions(
    source: Any,
    model: str = "auto",
    *,
    as_of: date | str | None = None,
    by: str | None = None,
    covariates: str | Sequence[str] = (),
    **reading: Any,
) -> SubscriptionFit:
    """Fit retention to a subscriber list or cohort table, and value nothing."""
    if not isinstance(name := resolve(model), str):
        raise InputError("That model is already fitted. Use it: subscriptions(data, model=...).")
    return prepared(source, name, as_of, by, covariates, reading)[1]


def prepared(
    source: Any,
    choice: str | SubscriptionFit,
    as_of: date | str | None,
    by: str | None,
    covariates: str | Sequence[str],
    reading: dict[str, Any],
) -> tuple[Standing, SubscriptionFit]:
    """The data as of a day, and a model of it: the one given, or a new one of that name."""
    names = column_list(covariates)
    if isinstance(choice, SubscriptionFit):
        if (by and by != choice.by) or (names and names != choice.covariates.names):
            raise InputError(
                "A saved model keeps its own --by and --covariate. Fit anew to change them."
            )
        by, names = choice.by, choice.covariates.names
    day = parse_as_of(as_of)
    data = read_subscriptions(source, keep=[*filter(None, [by]), *names], **reading)
    standing = stand(data, day, by)
    if isinstance(choice, str):
        return standing, train(standing, choice, names).with_profile(_profile(standing))
    return standing, choice


def _profile(standing: Standing) -> Profile:
    if not (standing.table and standing.on_calendar):
        return {}
    measures = {
        "leavers": Measure("the share who have left", "1 - active"),
        "payment": Measure("the typical payment", "price", money=True),
    }
    return profile(standing.data.engine, standing.table, f"{standing.day} - start_day", measures)
