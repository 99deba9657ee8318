"""A backtest's result, for an owner to read."""

from collections.abc import Iterator
from typing import Any

from patronage.backtesting.verdict import span_words
from patronage.notes import counted
from patronage.words import money, notes_section, paragraph, section

SCORES = {
    "total_error": "Total off by",
    "monthly_error": "Months off by",
    "rmse": "Customer RMSE",
    "top_decile": "Top tenth",
}


def describe(summary: dict[str, Any]) -> str:
    facts = summary["backtest"]
    head = (
        f"Backtest of {summary['input']['source']}: {facts['measure']} over "
        f"{span_words(facts['horizon'])} from {', '.join(facts['cutoffs'])}. The latest cut-off "
        f"scores {counted(facts['customers'], 'customer')}."
    )
    if facts["joiners"]:
        head += f" Those who joined after it ({facts['joiners']:,}) are counted apart."
    rows = [["", *SCORES.values()], *_rows(facts)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = [
        "  ".join(["", title.ljust(first), *map(str.rjust, cells, widths)])
        for title, *cells in rows
    ]
    verdict = section("Verdict", summary["verdict"])
    return "\n".join([paragraph(head), "", *table, *verdict, *notes_section(summary)])


def _rows(facts: dict[str, Any]) -> Iterator[list[str]]:
    def cell(score: str, value: float | None) -> str:
        if value is None:
            return "-"
        return money(value) if score == "rmse" else f"{value:.1%}"

    for method in facts["methods"].values():
        other_count = facts["measure"] == "purchases" and method["counts"] != "purchases"
        title = method["title"] + f" (in {method['counts']})" * other_count
        yield [title, *(cell(score, method[score]) for score in SCORES)]
