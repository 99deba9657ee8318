"""The report's charts, one by one."""

from patronage.errors import InputError
from patronage.report.chart import Chart
from patronage.report.outline import outline
from patronage.results.result import Result


def charts(result: Result) -> dict[str, Chart]:
    """Every chart of a result's report, by name. Each shows in a notebook and has `save`."""
    if not isinstance(result, Result):
        raise InputError("Charts are drawn from a result, such as that of pt.value(orders).")
    return {chart.name: chart for chart in outline(result).charts}
