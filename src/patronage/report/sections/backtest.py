"""The report on a backtest by itself."""

from patronage.report.blocks import Document, Finding, Points, Section
from patronage.report.facts import Facts
from patronage.report.phrases import precise
from patronage.report.sections import account, retention, study, track_record


def document(facts: Facts) -> Document:
    record, tested = facts.summary["backtest"], track_record.finding(facts)
    headline = "Our past is too thin to test a forecast on."
    if track_record.errors_of(facts):
        headline = tested.answer
        judged = record["methods"][record["model"]]["title"]
        tested = Finding("The test", f"The method judged is {judged}.", tested.detail)
    return Document(
        "Backtest",
        account.dateline(facts),
        headline,
        [
            tested,
            _closest(facts, "total_error", "The total"),
            _closest(facts, "monthly_error", "Single months"),
        ],
        [
            Section("Verdict", Points("", track_record.verdict(facts))),
            Section("Methods compared", *track_record.charts(facts)),
            Section(
                "Held-out periods", *retention.holdout_charts(facts), retention.holdout_table(facts)
            ),
            Section("In detail", *study.tables(facts, folded=False)),
            account.section(facts),
        ],
    )


def _closest(facts: Facts, score: str, topic: str) -> Finding | None:
    methods = facts.summary["backtest"]["methods"].values()
    scored = [m for m in methods if m.get(score) is not None and m.get("complete", True)]
    if len(scored) < 2:
        return None
    best, second, *_ = sorted(scored, key=lambda method: method[score])
    rule = ", a rule of thumb," * (best["kind"] == "rule")
    return Finding(
        topic,
        f"{best['title']}{rule} came closest, off by {precise(best[score])}.",
        f"Next was {second['title']}, off by {precise(second[score])}.",
    )
