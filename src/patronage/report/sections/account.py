"""What was read, what was left out, and how the figures were made."""

from patronage.report.blocks import Column, Listing, Points, Section
from patronage.report.facts import Facts
from patronage.report.phrases import count, day, decimal, join

METHODS = {
    "value": "From how often and how lately each customer bought, the model estimates their pace "
    "of buying and the chance that they have left. Expected purchases times expected spend, net "
    "of refunds, give revenue. Each purchase is discounted from its own date.",
    "subscriptions": "Subscribers differ in their chance of leaving at a renewal, and the quick "
    "leavers go first. The model learns that spread from past cohorts, then values each subscriber "
    "by how long they have stayed. Each payment is discounted from its own date.",
    "backtest": "The data was cut at past dates. Each method saw only what came before the cut, "
    "and its forecast was compared with what the same customers then did.",
}


def dateline(facts: Facts) -> str:
    as_of = facts.summary.get("as_of")
    return f"As of {day(as_of)}" if as_of else "As of the end of the data"


def section(facts: Facts) -> Section:
    summary = facts.summary
    model = [f"Model: {summary['model_title']}."] if summary.get("model_title") else []
    return Section(
        "Data and method",
        _source(facts),
        _rows(facts),
        notes(facts),
        Points(
            "What makes a difference",
            [facts.tell(e["in_words"]) for e in summary.get("effects", ())],
        ),
        Points("Method", [METHODS[summary["kind"]], *model, *_messages(facts, of_method=True)]),
        _parameters(facts),
    )


def notes(facts: Facts, title: str = "Notes") -> Points:
    return Points(title, _messages(facts, of_method=False))


def _messages(facts: Facts, of_method: bool) -> list[str]:
    return [
        facts.tell(note["message"])
        for note in facts.summary.get("notes", ())
        if note["reason"].startswith("auto_") == of_method
    ]


def _source(facts: Facts) -> str:
    source = facts.summary.get("input", {})
    first, last = source.get("first_day"), source.get("last_day")
    used = [f"\u201c{name}\u201d for {role}" for role, name in source.get("columns", {}).items()]
    return join(
        f"Source: {source.get('source')}." * facts.named,
        first and last and f"The data runs from {day(first)} to {day(last)}.",
        facts.tell(f"Columns used: {', '.join(used)}.") * bool(used),
    )


def _rows(facts: Facts) -> Listing | None:
    source = facts.summary.get("input", {})
    parts = {"": "Read", "_left_out": "Left out", "_used": "Used"}
    rows = [
        {"part": part, "rows": source[f"rows{key}"], "amount": source.get(f"amount{key}")}
        for key, part in parts.items()
        if f"rows{key}" in source
    ]
    columns = [
        Column("part", ""),
        Column("rows", "Rows", count),
        Column("amount", "Money", decimal),
    ]
    return Listing.of("Input account", rows, columns)


def _parameters(facts: Facts) -> Listing | None:
    errors = facts.summary.get("standard_errors") or {}
    rows = [
        {"name": name, "value": value, "error": errors.get(name)}
        for name, value in (facts.summary.get("parameters") or {}).items()
        if isinstance(value, int | float)
    ]
    figure = "{:.4g}".format
    columns = [
        Column("name", "Parameter"),
        Column("value", "Estimate", figure),
        Column("error", "Standard error", figure),
    ]
    return Listing.of("Fitted parameters", rows, columns, folded=True)
