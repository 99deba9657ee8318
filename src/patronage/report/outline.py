"""Which document each kind of result gets."""

from typing import TYPE_CHECKING

from patronage.report.blocks import Document
from patronage.report.facts import Facts
from patronage.report.sections import backtest, compare, subscriptions, value, whatif

if TYPE_CHECKING:
    from patronage.results.result import Result

DOCUMENTS = {
    "value": value.document,
    "subscriptions": subscriptions.document,
    "backtest": backtest.document,
    "whatif": whatif.document,
    "compare": compare.document,
}


def outline(result: "Result") -> Document:
    return DOCUMENTS[result.summary["kind"]](Facts(result))
