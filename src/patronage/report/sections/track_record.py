"""How the method, and the rules of thumb, would have forecast this business's own past."""

from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Points, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import count, day, join, month, precise, signed, span
from patronage.report.sections import study

JUDGED, MODEL, RULE = "This forecast", "Model", "Rule of thumb"
PALETTE = {JUDGED: marks.TEAL, MODEL: marks.MINT, RULE: marks.AMBER}


def verdict(facts: Facts) -> list[str]:
    return [facts.tell(sentence) for sentence in facts.summary.get("verdict") or ()]


def finding(facts: Facts) -> Finding:
    first, *rest = verdict(facts) or ["This forecast was not tested on the past."]
    return Finding("Track record", first, join(*rest[:1]))


def section(facts: Facts) -> Section:
    return Section(
        "Track record",
        Points("", verdict(facts)),
        *charts(facts),
        *study.tables(facts, folded=True),
    )


def charts(facts: Facts) -> list[Chart | Listing | None]:
    record = facts.summary.get("backtest")
    if not record:
        return []
    what, ahead = record["measure"], span(record["horizon"])
    total = f"Average miss of total {what} over {ahead}. Shorter is better."
    top = f"Share of {what} that came from the tenth it ranked highest. Longer is better."
    return [
        _ranking(record, "total_error", "Error of the total", total),
        _ranking(record, "top_decile", "Finding the best customers", top),
        _months(facts, record),
        _cutoffs(facts, record),
    ]


def _ranking(record: Row, score: str, title: str, caption: str) -> Chart | None:
    rows = [
        {
            "name": method["title"],
            "value": method[score],
            "label": precise(method[score]),
            "kind": JUDGED
            if name == record["model"]
            else RULE
            if method["kind"] == "rule"
            else MODEL,
        }
        for name, method in record["methods"].items()
        if method.get(score) is not None
    ]
    if not rows:
        return None
    rows.sort(key=lambda row: row["value"], reverse=score == "top_decile")
    palette = {kind: PALETTE[kind] for kind in PALETTE if any(r["kind"] == kind for r in rows)}
    tooltip = marks.tips(("name", "Method"), ("label", title))
    bars = marks.ranking(rows, marks.colours("kind", palette), tooltip)
    return Chart(f"backtest_{score}", title, caption, bars, half=True)


def _months(facts: Facts, record: Row) -> Chart | None:
    what, cutoff = record["measure"], max(record["cutoffs"])
    shown = {record["model"]: marks.TEAL, record.get("best_rule"): marks.AMBER}
    titles = {name: record["methods"][name]["title"] for name in shown if name}
    latest = [row for row in facts.rows("backtest_months") if str(row["cutoff"]) == cutoff]
    actual = {
        row["month"]: row[f"actual_{what}"] for row in latest if row["model"] == record["model"]
    }
    rows = [{"month": m, "method": "Actual", "value": value} for m, value in actual.items()]
    rows += [
        {"month": row["month"], "method": titles[row["model"]], "value": row[f"expected_{what}"]}
        for row in latest
        if row["model"] in titles and row[f"expected_{what}"] is not None
    ]
    if not actual:
        return None
    palette = {"Actual": marks.INK} | {title: shown[name] for name, title in titles.items()}
    layers = marks.lines(
        marks.calendar("month", list(actual)),
        marks.amount("value"),
        marks.colours("method", palette),
        marks.tips(("when", "Month"), ("method", "Shows"), ("value", what.title(), marks.COUNT)),
        dots=True,
    )
    return Chart(
        "backtest_months",
        f"Forecast and actual {what}, month by month",
        f"For the customers of {day(cutoff)}, forecast with nothing later than that day.",
        marks.drawing([row | {"when": month(row["month"])} for row in rows], *layers, height=220),
    )


def _cutoffs(facts: Facts, record: Row) -> Listing | None:
    what = record["measure"]
    return Listing.of(
        "Each test",
        [
            row | {"cutoff": day(row["cutoff"])}
            for row in facts.rows("backtest")
            if row["model"] == record["model"]
        ],
        [
            Column("cutoff", "Forecast made on"),
            Column("customers", "Customers", count),
            Column(f"expected_{what}", f"Forecast {what}", count),
            Column(f"actual_{what}", f"Actual {what}", count),
            Column("total_error", "Error", signed),
            Column("problem", "Problem", facts.tell),
        ],
    )
