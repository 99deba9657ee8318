"""The report on a backtest by itself."""

from patronage.report.blocks import Document, Finding, Section
from patronage.report.facts import Facts
from patronage.report.sections import account, study, track_record


def document(facts: Facts) -> Document:
    headline, *rest = track_record.verdict(facts)
    return Document(
        "Backtest",
        account.dateline(facts),
        "How well would we have forecast our own past?",
        [Finding("Verdict", headline, " ".join(rest))],
        [
            Section("Methods compared", *track_record.charts(facts)),
            Section("In detail", *study.tables(facts, folded=False)),
            account.section(facts),
        ],
    )
