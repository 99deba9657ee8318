"""The summary of a valuation, for an owner to read."""

from collections.abc import Iterator
from typing import Any

from patronage.dates import Span
from patronage.jobs.text import decisions
from patronage.notes import counted
from patronage.settings import MAX_LIFETIME_YEARS
from patronage.words import figures, money, notes_section, paragraph, section


def describe(summary: dict[str, Any]) -> str:
    source, as_of = summary["input"], summary["as_of"]
    head = f"{counted(summary['customers'], 'customer')} in {source['source']}"
    lines = [paragraph(head + (f", as of {as_of}" if as_of else "")), "", *figures(_rows(summary))]
    lines += ["", paragraph(_basis(summary))]
    lines += decisions.lines(summary)
    lines += section("How far to trust it", summary.get("verdict", ()))
    lines += section("What makes a difference", (e["in_words"] for e in summary.get("effects", ())))
    return "\n".join([*lines, *section("Input", _account(source)), *notes_section(summary)])


def _words(span: str) -> str:
    return Span.parse(span, "span", MAX_LIFETIME_YEARS).words


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    settings, customers = summary["settings"], summary["customers"]
    ahead = f"next {_words(settings['horizon'])}"

    def spread(name: str) -> str:
        if f"{name}_low" not in summary:
            return ""
        low, high = money(summary[f"{name}_low"]), money(summary[f"{name}_high"])
        return f"{settings['level']:.0%} range {low} to {high}"

    if summary["clv"] is not None:
        each = f"{money(summary['clv'] / customers)} a customer"
        yield "Value of these customers", money(summary["clv"]), spread("clv") or each
        yield f"Their revenue, {ahead}", money(summary["expected_revenue"]), spread("revenue")
    buyers = f"by about {counted(summary['expected_buyers'], 'customer')}"
    yield f"Their purchases, {ahead}", f"{summary['expected_purchases']:,.0f}", buyers
    active = summary["active_customers"]
    yield "Still active", f"{active:,.0f}", f"{active / customers:.0%} of them"
    if summary["clv"] is not None and "acquisition" not in summary:
        new = money(summary["new_customer_value"])
        yield "Value of a new customer", new, "first order included"
    yield from decisions.rows(summary)


def _basis(summary: dict[str, Any]) -> str:
    settings, model = summary["settings"], f"Model: {summary['model_title']}."
    if summary["clv"] is None:
        return model
    counts = {
        "revenue": "revenue (give --margin for profit)",
        "margin": f"profit at a {settings['margin'] * 100:.3g}% margin",
        "costs": f"profit at each customer's own margin ({settings['margin']:.0%} overall)",
    }[settings["basis"]]
    cap = f" over {_words(settings['lifetime'])}" if settings["lifetime"] else ""
    beyond = summary["share_beyond_five_years"]
    late = f" {beyond:.0%} of it lies beyond year five." if beyond >= 0.005 else ""
    return (
        f"Value is future {counts}{cap}, net of refunds, with each purchase discounted from its "
        f"own date at {settings['discount'] * 100:.3g}% a year.{late} {model}"
    )


def _account(source: dict[str, Any]) -> Iterator[str]:
    if "columns" in source:
        used = ", ".join(f"{role} = {column}" for role, column in source["columns"].items())
        yield f"Columns: {used}."
        worth = "" if source["amount"] is None else f" ({source['amount']:,.2f})"
        yield (
            f"{counted(source['rows'], 'row')}{worth} read: {source['rows_used']:,} used, "
            f"{source['rows_left_out']:,} left out."
        )
