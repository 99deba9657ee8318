"""Decisions and comparisons in words, for an owner to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from patronage.notes import counted
from patronage.words import figures, money, notes_section, paragraph, section


def rows(summary: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """For `words.figures`."""
    if new := summary.get("acquisition"):
        most = ": the most worth paying" * (new["most_worth_paying"] is not None)
        yield "Value of a new customer", money(new["value"]), f"first payment included{most}"
        if new["cost"] is not None:
            yield "Cost of a new customer", money(new["cost"]), _payback(new)
    if (company := summary.get("company")) and company["new_customers_per_month"]:
        future = f"future customers add {money(company['future_value'])}"
        yield "Value of the whole company", money(company["value"]), future


def lines(summary: Mapping[str, Any]) -> list[str]:
    return section("What stands out", filter(None, _findings(summary)))


def describe_comparison(summary: Mapping[str, Any]) -> str:
    def line(row: Mapping[str, Any]) -> tuple[str, str, str]:
        sign = "+" * (row["step"] not in ("old", "new") and row["amount"] > 0)
        who = counted(row["customers"], "customer") if row["customers"] else ""
        return row["label"], sign + money(row["amount"]), who

    change, old = summary["change"], summary["old"]["clv"]
    share = f" ({abs(change) / old:.1%})" if old else ""
    moved = f"{'rose' if change > 0 else 'fell'} by {money(abs(change))}{share}"
    text = [f"The value {moved if change else 'is unchanged'}.", ""]
    text += figures(map(line, summary["bridge"]))
    if fared := summary["forecast_check"]:
        error = fared["error"]
        miss = f": {abs(error):.1%} too {'high' if error > 0 else 'low'}" if error else ""
        sentence = (
            f"Up to {fared['until']}, the old result forecast {money(fared['expected_revenue'])} "
            f"of revenue from its customers, and {money(fared['actual_revenue'])} came{miss}."
        )
        text += ["", paragraph(sentence)]
    return "\n".join([*text, *notes_section(summary)])


def _payback(new: Mapping[str, Any]) -> str:
    if new["most_worth_paying"] is None:
        return "give --margin to see the payback"
    month, times = new["payback_month"], new["value_over_cost"]
    when = {None: "never paid back", 0: "paid back at once"}.get(
        month, f"paid back in month {month}"
    )
    return when if times is None else f"{when}; value is {times:.2g}x cost"


def _findings(summary: Mapping[str, Any]) -> Iterator[str | None]:
    if (risk := summary.get("at_risk")) and risk["customers"]:
        stake = risk["revenue_at_risk"]
        worth = f", with {money(stake)} of yearly revenue likely to go" if stake else ""
        yield f"{counted(risk['customers'], 'customer')} at risk{worth}: see the at_risk table."
    if shares := summary.get("concentration"):
        yield f"The top 10% of customers hold {shares['top_10_percent']:.0%} of the value."
    if new := summary.get("acquisition"):
        yield new["trend"]
    if company := summary.get("company"):
        yield " ".join(filter(None, (company["assumption"], company["backtest"])))
