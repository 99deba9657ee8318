"""The report on an order log."""

from patronage.notes import counted
from patronage.report.blocks import Document
from patronage.report.facts import Facts
from patronage.report.phrases import count, span
from patronage.report.sections import (
    account,
    acquisition,
    cohorts,
    customers,
    outlook,
    track_record,
    worth,
)


def document(facts: Facts) -> Document:
    summary = facts.summary
    if summary["clv"] is None:
        headline = (
            f"Our {counted(summary['customers'], 'customer')} should make "
            f"{count(summary['expected_purchases'])} purchases in the next "
            f"{span(facts.settings['horizon'])}."
        )
    else:
        headline = worth.headline(facts, counted(summary["customers"], "customer"))
    return Document(
        "Customer value",
        account.dateline(facts),
        headline,
        [
            worth.finding(facts),
            outlook.finding(facts),
            track_record.finding(facts),
            customers.finding(facts),
            acquisition.finding(facts),
        ],
        [
            outlook.section(facts),
            track_record.section(facts),
            customers.section(facts),
            cohorts.section(facts),
            acquisition.section(facts),
            worth.section(facts),
            account.section(facts),
        ],
    )
