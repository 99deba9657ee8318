"""How the method, and the rules of thumb, would have forecast this business's own past."""

from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Points, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import count, day, join, miss, month, percent, precise, signed, span
from patronage.report.sections import study

JUDGED, MODEL, RULE = "This forecast", "Model", "Rule of thumb"
TESTED = "Tested on our own past, this method was"
PALETTE = {JUDGED: marks.TEAL, MODEL: marks.MINT, RULE: marks.AMBER}


def verdict(facts: Facts) -> list[str]:
    return [facts.tell(sentence) for sentence in facts.summary.get("verdict") or ()]


def finding(facts: Facts) -> Finding:
    record, held_out = facts.summary.get("backtest"), facts.summary.get("holdout")
    if record and (errors := errors_of(facts)):
        tested = f"{record['measure']} over {span(record['horizon'])}"
        tests = f"That is a single test, of {tested}."
        if len(errors) > 1:
            worst = miss(max(errors, key=abs))
            tests = f"The worst of {len(errors)} tests, each of {tested}, was {worst}."
        return Finding("Track record", f"{TESTED} {outcome(facts)}.", join(tests, _rival(record)))
    if held_out and held_out.get("error") is not None:
        detail = (
            f"That is a single test, of the value of the last {held_out['span']}. "
            f"One average churn rate was {miss(held_out['single_rate_error'])}."
        )
        return Finding("Track record", f"{TESTED} {miss(held_out['error'])}.", detail)
    first, *rest = verdict(facts) or ["This forecast was not tested on the past."]
    return Finding("Track record", first, join(*rest))


def errors_of(facts: Facts) -> list[float]:
    """The judged model's error of the total, at each cut-off where it has one."""
    return [row["total_error"] for row in _judged(facts) if row["total_error"] is not None]


def outcome(facts: Facts) -> str:
    record, errors = facts.summary["backtest"], errors_of(facts)
    mean = record["methods"][record["model"]]["total_error"]
    return miss(errors[0]) if len(errors) == 1 else f"off by {percent(mean)} on average"


def _judged(facts: Facts) -> list[Row]:
    model = facts.summary["backtest"]["model"]
    return [row for row in facts.rows("backtest") if row["model"] == model]


def _best_rule(record: Row) -> str | None:
    rules = {
        name: method["total_error"]
        for name, method in record["methods"].items()
        if method["kind"] == "rule" and method["total_error"] is not None
    }
    return min(rules, key=rules.__getitem__, default=None)


def _rival(record: Row) -> str:
    if not (rule := _best_rule(record)):
        return ""
    theirs, ours = (record["methods"][name]["total_error"] for name in (rule, record["model"]))
    return (
        f"The best rule of thumb {'did better: it ' * (theirs < ours)}was off by {percent(theirs)}."
    )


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
    total = (
        f"Average miss of total {what} over {ahead}. Shorter is better. Rules of thumb are orange."
    )
    top = f"Share of {what} from the tenth that each method ranked highest. Longer is better."
    return [
        _ranking(facts, record, "total_error", "Error of the total", total),
        _ranking(facts, record, "top_decile", "Finding the best customers", top),
        _months(facts, record),
        _cutoffs(facts, record),
    ]


def _ranking(facts: Facts, record: Row, score: str, title: str, caption: str) -> Chart | None:
    rows = [
        {
            "name": study.titles(facts)[name],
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
    tooltip = marks.tips(("name", "Method"), ("kind", "Kind"), ("label", title))
    bars = marks.ranking(rows, marks.colours("kind", PALETTE, legend=None), tooltip)
    return Chart(f"backtest_{score}", title, caption, bars, half=True)


def _months(facts: Facts, record: Row) -> Chart | None:
    what, cutoff = record["measure"], record["cutoffs"][-1]
    shown = {record["model"]: marks.TEAL, _best_rule(record): marks.AMBER}
    titles = {name: study.titles(facts)[name] for name in shown if name}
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
    drawing = marks.lines(
        [row | {"when": month(row["month"])} for row in rows],
        marks.calendar("month", list(actual)),
        marks.amount("value"),
        marks.colours("method", palette),
        marks.tips(("when", "Month"), ("method", "Shows"), ("value", what.title(), marks.COUNT)),
    )
    return Chart(
        "backtest_months",
        f"Forecast and actual {what}, month by month",
        f"Cut-off: {day(cutoff)}. Later joiners are not counted, and the first and last month may "
        "be incomplete.",
        drawing,
    )


def _cutoffs(facts: Facts, record: Row) -> Listing | None:
    what = record["measure"]
    return Listing.of(
        "Each test",
        [row | {"cutoff": day(row["cutoff"])} for row in _judged(facts)],
        [
            Column("cutoff", "Forecast made on"),
            Column("customers", "Customers", count),
            Column(f"expected_{what}", f"Forecast {what}", count),
            Column(f"actual_{what}", f"Actual {what}", count),
            Column("total_error", "Error", signed),
        ],
    )
