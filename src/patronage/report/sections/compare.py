"""The report on why the value moved between two runs."""

from patronage.report import marks
from patronage.report.blocks import Column, Document, Finding, Listing, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import change, count, day, miss, money, percent
from patronage.report.sections import account

PALETTE = {"Value": marks.GREY, "Up": marks.TEAL, "Down": marks.RED}


def document(facts: Facts) -> Document:
    old, new, moved = (facts.summary[key] for key in ("old", "new", "change"))
    share = f" ({percent(abs(moved / old['clv']))})" if old["clv"] else ""
    way = f"{'rose' if moved > 0 else 'fell'} by {money(abs(moved))}{share} to"
    dated = old["as_of"] and new["as_of"]
    steps = [step | {"label": facts.tell(step["label"])} for step in facts.rows("bridge")]
    return Document(
        "Change in customer value",
        f"{day(old['as_of'])} to {day(new['as_of'])}" if dated else "Two results",
        f"The value of our customers {way if moved else 'stayed at'} {money(new['clv'])}.",
        [*_causes(steps[1:-1]), _check(facts.summary.get("forecast_check"))],
        [
            Section("Why the value moved", _bridge(steps), _steps(steps), _movers(facts)),
            Section("Notes", account.notes(facts, title="")),
        ],
    )


def _causes(steps: list[Row]) -> list[Finding]:
    findings = []
    for topic, sign in (("What added", 1), ("What took away", -1)):
        found = sorted(
            (s for s in steps if s["amount"] * sign > 0), key=lambda s: -abs(s["amount"])
        )
        said = [f"{step['label']}: {change(step['amount'])}." for step in found]
        findings += [Finding(topic, first, " ".join(said[1:])) for first in said[:1]]
    return findings


def _check(check: Row | None) -> Finding | None:
    if not check or check["error"] is None:
        return None
    return Finding(
        "The old forecast",
        f"So far it has been {miss(check['error'])}.",
        f"It expected {money(check['expected_revenue'])} from the customers of that time by "
        f"{day(check['until'])}, and {money(check['actual_revenue'])} came.",
    )


def _bridge(steps: list[Row]) -> Chart:
    rows, level = [], 0.0
    for step in steps:
        amount, total = step["amount"], step["step"] in ("old", "new")
        start, level = (0.0, amount) if total else (level, level + amount)
        rows.append(
            {
                "name": step["label"],
                "start": start,
                "value": level,
                "label": money(amount) if total else change(amount),
                "way": "Value" if total else "Up" if amount > 0 else "Down",
            }
        )
    colour = marks.colours("way", PALETTE, legend=None)
    bars = marks.ranking(rows, colour, marks.tips(("name", "Step"), ("label", "Amount")))
    return Chart("bridge", "From the old value to the new", "The steps add up exactly.", bars)


def _steps(steps: list[Row]) -> Listing | None:
    columns = [
        Column("label", "Step"),
        Column("customers", "Customers", count),
        Column("amount", "Amount", money),
    ]
    return Listing.of("The steps in figures", steps, columns)


def _movers(facts: Facts) -> Listing | None:
    columns = [
        Column("customer_id", "Customer"),
        Column("old_clv", "Old value", money),
        Column("new_clv", "New value", money),
        Column("change", "Revalued by", change),
    ]
    return Listing.of("Largest moves", facts.people("movers"), columns)
