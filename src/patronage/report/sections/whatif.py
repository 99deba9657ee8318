"""The report on retention rates alone."""

from patronage.notes import counted
from patronage.report.blocks import Column, Document, Finding, Listing, Section
from patronage.report.facts import Facts
from patronage.report.phrases import count, money, percent, precise
from patronage.report.sections import account, acquisition, maps, retention, worth


def document(facts: Facts) -> Document:
    summary = facts.summary
    at, who = summary["position"], counted(summary["active_customers"], "subscriber")
    assumed = Finding(
        "Assumed",
        f"{percent(at['r1'])} of subscribers stay at their first renewal, and {percent(at['r2'])} "
        "of those at their second.",
        f"They renew each {at['period']}. These rates were given, not measured from data.",
    )
    return Document(
        "Subscriber value",
        "What if",
        f"On these rates, {who} would be worth {money(summary['clv'])}.",
        [
            assumed,
            worth.finding(facts),
            retention.gap_finding(facts),
            retention.leverage_finding(facts),
            acquisition.finding(facts),
        ],
        [
            Section(
                "If churn were different",
                "Every point on a map is a business like this one, with another level of churn "
                "(across) and another spread of it between subscribers (up).",
                *(maps.chart(facts, n) for n, m in maps.MAPS.items() if m.table == "map"),
            ),
            Section(
                "By retention rates",
                *(maps.chart(facts, n) for n, m in maps.MAPS.items() if m.table != "map"),
            ),
            Section("If the business were changing", maps.scenarios(facts), _scenarios(facts)),
            Section("Notes", account.notes(facts, title="")),
        ],
    )


def _scenarios(facts: Facts) -> Listing | None:
    return Listing.of(
        "The nine scenarios at these rates",
        [
            row
            | {"name": f"{maps.GROWTH[row['growth']]}, {maps.TREND[row['churn_trend']].lower()}"}
            for row in facts.rows("scenarios")
        ],
        [
            Column("name", "Scenario"),
            Column("value", "Value", count),
            Column("naive_value", "By a single rate", count),
            Column("underestimation", "Short by", precise),
        ],
    )
