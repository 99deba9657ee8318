"""The report on a subscription business."""

from patronage.notes import counted
from patronage.report.blocks import Document, Points, Section
from patronage.report.facts import Facts
from patronage.report.sections import (
    account,
    acquisition,
    cohorts,
    customers,
    maps,
    outlook,
    retention,
    track_record,
    worth,
)


def document(facts: Facts) -> Document:
    return Document(
        "Subscriber value",
        account.dateline(facts),
        worth.headline(facts, counted(facts.summary["active_customers"], "subscriber")),
        [
            worth.finding(facts),
            outlook.finding(facts),
            track_record.finding(facts),
            retention.gap_finding(facts),
            retention.leverage_finding(facts),
            acquisition.finding(facts),
        ],
        [
            outlook.section(facts),
            Section(
                "Track record",
                Points("", track_record.verdict(facts)),
                *retention.holdout_charts(facts),
                retention.holdout_table(facts),
            ),
            Section(
                "Retention",
                retention.gap_chart(facts),
                *retention.fit_charts(facts),
                maps.chart(facts, "gap_map"),
                retention.pool_table(facts),
            ),
            customers.section(facts),
            cohorts.section(facts),
            acquisition.section(facts),
            worth.section(facts),
            account.section(facts),
        ],
    )
