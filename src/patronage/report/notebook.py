"""A result in a notebook: the report's first screen, and where to find the rest."""

from typing import TYPE_CHECKING

from patronage.report.outline import outline
from patronage.report.page import fill

if TYPE_CHECKING:
    from patronage.results.result import Result


def result_html(result: "Result") -> str:
    """Plain markup with no script or colours of its own, so it suits any notebook's theme."""
    return fill("notebook.html", document=outline(result), tables=list(result.tables))
