"""What your customers are worth, from an order log or a subscription list.

Names load on first use, so that `patronage --help` does not wait for SciPy.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "FitError": "errors",
    "InputError": "errors",
    "PatronageError": "errors",
    "read_orders": "reading.orders.reader",
    "Orders": "reading.log",
    "summarise": "summaries.inputs",
    "fit": "jobs.either_kind",
    "value": "jobs.value",
    "backtest": "jobs.either_kind",
    "read_subscriptions": "reading.subscriptions.reader",
    "subscriptions": "jobs.subscriptions",
    "whatif": "jobs.whatif",
    "compare": "jobs.compare.bridge",
    "charts": "report.gallery",
    "DuckDB": "engines.duck",
    "Spark": "engines.spark",
    "load_result": "jobs.loading",
    "load_model": "fitting.saved_model",
    "from_parameters": "jobs.simulate",
    "simulate": "jobs.simulate",
    "Result": "results.result",
    "Table": "engines.table",
}
__all__ = sorted([*_HOMES, "rules"])


def __getattr__(name: str) -> Any:
    if name == "rules":
        return import_module("patronage.backtesting.rules")
    if name not in _HOMES:
        raise AttributeError(f"module 'patronage' has no attribute {name!r}")
    return getattr(import_module(f"patronage.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
