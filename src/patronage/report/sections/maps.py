"""Where a business stands among all the businesses that it could be."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from patronage.report import contours, marks
from patronage.report.blocks import Row
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import percent, rate, short

AXES = {
    "map": {"mu": "Average chance of leaving at the first renewal", "phi": "How much they differ"},
    "retention_map": {"r1": "Retention at the first renewal", "r2": "At the second renewal"},
}
GAPS = {level: rate(level) for level in (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)}
GROWTH = {"growing": "Growing", "constant": "Steady intake", "shrinking": "Shrinking"}
TREND = {"rising": "Churn rising", "constant": "Churn steady", "falling": "Churn falling"}


class Map(NamedTuple):
    table: str
    measure: str
    title: str
    caption: str
    show: Callable[[float], str] = short


MAPS = {
    "gap_map": Map(
        "map",
        "underestimation",
        "How far a single rate falls short",
        "As a share of the value, for equal cohorts. It grows as subscribers differ more.",
    ),
    "churn_map": Map(
        "map", "churn", "Churn as usually reported", "The share who left last period.", rate
    ),
    "naive_value_map": Map(
        "map", "naive_value", "Value by a single rate", "As if everyone left at the reported rate."
    ),
    "value_map": Map("map", "value", "Value", "Allowing for the quick leavers going first."),
    "retention_gap_map": Map(
        "retention_map",
        "underestimation",
        "How far a single rate falls short",
        "From the first two retention rates.",
    ),
    "elasticity_map": Map(
        "retention_map",
        "retention_elasticity",
        "Retention elasticity",
        "The percent by which value rises when retention rises by one percent.",
    ),
}


def chart(facts: Facts, name: str) -> Chart | None:
    table, measure, title, caption, show = MAPS[name]
    grid = facts.columns(table)
    if measure not in grid:
        return None
    (x, y), z = AXES[table], grid[measure]
    levels = (
        GAPS if measure == "underestimation" else {v: show(v) for v in contours.round_levels(z)}
    )
    rows = [*contours.trace(grid[x], grid[y], z, levels), *_you(facts, x, y)]
    drawing = marks.drawing(
        rows, *contours.layers(AXES[table][x], AXES[table][y], title), height=320
    )
    return Chart(name, title, caption, drawing, half=True)


def scenarios(facts: Facts) -> Chart | None:
    grid = facts.columns("scenario_maps")
    if not grid:
        return None
    rows: list[Row] = []
    for growth, trend in product(GROWTH, TREND):
        panel = (grid["growth"] == growth) & (grid["churn_trend"] == trend)
        mu, phi, gap = (grid[name][panel] for name in ("mu", "phi", "underestimation"))
        drawn = contours.trace(mu, phi, gap, GAPS)
        names = {"growth": GROWTH[growth], "trend": TREND[trend]}
        rows += [row | names for row in (*drawn, *_you(facts, "mu", "phi"))]
    title = "How far a single rate falls short, in nine scenarios"
    drawing = {
        "data": {"values": rows},
        "facet": {
            "row": marks.category("growth", sort=list(GROWTH.values())),
            "column": marks.category("trend", sort=list(TREND.values())),
        },
        "spacing": 18,
        "spec": {"layer": contours.layers("Chance of leaving", "How much they differ", "Short by")},
    }
    caption = "Rows: the size of each new cohort. Columns: the churn of each new cohort."
    return Chart("scenarios", title, caption, drawing)


def _you(facts: Facts, x: str, y: str) -> list[Row]:
    at = facts.summary.get("position") or {}
    if at.get(x) is None or at.get(y) is None:
        return []
    return [{"x": at[x], "y": at[y], "you": "You", "yours": f"{percent(at[x])}, {percent(at[y])}"}]
