"""The calls that take either kind of business: they look at the data and hand it on."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from patronage.contracts.calibration import NAMES
from patronage.dates import parse_date
from patronage.errors import InputError
from patronage.fitting.saved_model import Fit
from patronage.forecasting.training import fit_orders
from patronage.jobs.backtest_orders import backtest_orders
from patronage.jobs.backtest_subscriptions import backtest_subscriptions
from patronage.jobs.subscriptions import fit_subscriptions
from patronage.reading.log import Orders
from patronage.reading.sources.source import take_source
from patronage.reading.subscriptions.data import Subscriptions
from patronage.reading.subscriptions.reader import holds_subscriptions
from patronage.results.result import Result
from patronage.summaries.summary import Summary

_OF_SUBSCRIPTIONS = {"start", "end", "tenure", "ended", "interval", "price", "by"}
_OF_SUBSCRIPTIONS |= {"holdout", "project_from"}
_OF_ORDERS = {"date", "tax", "refund", "cost", "profit", "order", "count_free_orders"}
_OF_ORDERS |= {"promotions", "zero_inactive", "time_unit"}


def fit(source: Any, model: str = "auto", **options: Any) -> Fit:
    """Fit a model and value nothing.

    `source` is an order log, a frequency/recency/T table with its `time_unit`, a subscriber list
    or a cohort table. `options` are `as_of`, `period`, `covariates`, `promotions` or `by`, and
    those of `read_orders` or `read_subscriptions`.
    """
    subscribed, data, options = _opened(source, [model], options)
    return (fit_subscriptions if subscribed else fit_orders)(data, model, **options)


def backtest(
    source: Any,
    *,
    model: str | Sequence[str] = (),
    cutoff: date | str | Sequence[date | str] = (),
    **options: Any,
) -> Result:
    """How well each model and rule of thumb would have forecast the past.

    `model` and `cutoff` take one value or several. By default every model is tried at rolling
    cut-offs, over a `horizon` of 12 months or as many as the data allows. The other `options` are
    as for `value` or `subscriptions`. With `zero_inactive`, an activity rule forecasts nothing
    for the customers that it calls inactive.
    """
    days = [cutoff] if isinstance(cutoff, date | str) else cutoff or ()
    given = [model] if isinstance(model, str) else model or ()
    if not isinstance(given, Sequence) or not all(
        isinstance(name, str) and not name.endswith(".json") for name in given
    ):
        raise InputError(
            "A fitted model has seen what came after the cut-offs. Give the model's name, such as "
            "pareto-nbd, and it is fitted anew at each one."
        )
    models = [name.strip() for names in given for name in names.split(",") if name.strip()]
    subscribed, data, options = _opened(source, models, options)
    job = backtest_subscriptions if subscribed else backtest_orders
    return job(data, models, [parse_date(day, "the cut-off") for day in days], **options)


def _opened(
    source: Any, models: Sequence[object], options: Mapping[str, Any]
) -> tuple[bool, Any, dict[str, Any]]:
    """Whether the data is of subscriptions, the data, and the options that remain."""
    rest = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, Orders | Summary | Subscriptions):
        subscribed = isinstance(source, Subscriptions)
    else:
        source, rest = take_source(source, rest)
        asked = any(str(name).lower() in NAMES for name in models) or {"start", "end"} & set(rest)
        subscribed = bool(asked) or ("date" not in rest and holds_subscriptions(source))
    if foreign := sorted(set(rest) & (_OF_ORDERS if subscribed else _OF_SUBSCRIPTIONS)):
        raise InputError(
            f"{source.name} holds {'subscriptions' if subscribed else 'orders'}, for which "
            f"--{foreign[0].replace('_', '-')} has no meaning. Leave it out."
        )
    return subscribed, source, rest
