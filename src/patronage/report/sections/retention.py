"""How subscribers stay, and what one average churn rate gets wrong."""

from collections.abc import Mapping

from patronage.notes import counted
from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Row
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import count, decimal, miss, money, percent, precise, sentence

MOST_POOLS = 4
METHODS = {
    "actual": ("Actual", marks.INK),
    "auto": ("Chosen model", marks.TEAL),
    "sbg": ("sBG model", marks.SERIES[3]),
    "bdw": ("BdW model", marks.SERIES[2]),
    "single-rate": ("Single churn rate", marks.AMBER),
    "average-rate": ("Average churn rate", marks.RED),
}


def gap_finding(facts: Facts) -> Finding | None:
    naive, gap = facts.summary.get("naive_value"), facts.summary.get("underestimation")
    if naive is None or gap is None:
        return None
    answer = f"One average churn rate would put the value at {money(naive)}, {miss(-gap)}."
    why = "Quick leavers go first, so those who remain stay longer than the average suggests."
    return Finding("Single rate", answer, why * (gap > 0))


def leverage_finding(facts: Facts) -> Finding | None:
    summary = facts.summary
    if summary.get("retention_point_value") is None:
        return None
    points = summary["retention_point"] * 100
    more = "One more point" if points == 1 else f"Another {points:g} of a point"
    answer = f"{more} of retention is worth {money(summary['retention_point_value'])}."
    rise = summary.get("retention_elasticity")
    detail = rise and f"Raising retention by 1% of itself raises the value by {decimal(rise)}%."
    return Finding("Retention", answer, detail or "")


def gap_chart(facts: Facts) -> Chart | None:
    summary = facts.summary
    if summary.get("naive_value") is None or summary.get("clv") is None:
        return None
    values = {
        "Allowing for differences": summary["clv"],
        "Single churn rate": summary["naive_value"],
    }
    bars = marks.ranking(
        [{"name": name, "value": v, "label": money(v)} for name, v in values.items()],
        marks.colours(
            "name", dict(zip(values, (marks.TEAL, marks.AMBER), strict=True)), legend=None
        ),
        marks.tips(("name", "Method"), ("label", "Value")),
    )
    return Chart("single_rate_gap", "Value of today's subscribers, both ways", "", bars)


def pools(facts: Facts) -> list[Row]:
    """Those that may be named, the largest first. Without --by, a name is only a billing period."""
    grouped = facts.settings.get("by")
    rows = facts.groups("pools", "pool", "subscribers") if grouped else facts.rows("pools")
    return sorted(rows, key=lambda row: -row["subscribers"])


def pool_table(facts: Facts) -> Listing | None:
    everyone, rows = facts.rows("pools"), pools(facts)
    if len(everyone) < 2:
        return None
    hidden = len(everyone) - len(rows)
    return Listing.of(
        "By plan",
        [row | {"pool": sentence(row["pool"])} for row in rows],
        [
            Column("pool", "Plan"),
            Column("subscribers", "Subscribers", count),
            Column("price", "Payment", money),
            Column("clv", "Value", count),
            Column("naive_value", "By a single rate", count),
            Column("underestimation", "Short by", percent),
            Column("new_customer_value", "A new subscriber", money),
        ],
        f"Not named here, as a name could be a person's: {counted(hidden, 'group')}."
        * (hidden > 0),
    )


def fit_charts(facts: Facts) -> list[Chart]:
    series = {"actual": METHODS["actual"], "fitted": ("Model", marks.TEAL)}
    series["single_rate"] = METHODS["single-rate"]
    charts = []
    for suffix, of, pool in _drawn(facts, "retention", "at_risk"):
        rows = [
            {"at": row["tenure"], "shows": name, "value": row[key]}
            for key, (name, _) in series.items()
            for row in facts.rows("retention")
            if row["pool"] == pool and row[key] is not None
        ]
        x = marks.whole("at", "Renewals since joining")
        drawing = _against_actual(rows, series, x, marks.share("value"), marks.SHARE)
        caption = "What happened, beside the model and one constant churn rate."
        charts.append(
            Chart(f"retention{suffix}", f"Share still subscribed{of}", caption, drawing, True)
        )
    return charts


def holdout_charts(facts: Facts) -> list[Chart]:
    charts = []
    for suffix, of, pool in _drawn(facts, "holdout", "actual"):
        tested = [row for row in facts.rows("holdout") if row["pool"] == pool]
        actual = {row["period"]: row["actual"] for row in tested if row["actual"] is not None}
        rows = [{"at": at, "shows": "Actual", "value": value} for at, value in actual.items()]
        rows += [
            {"at": row["period"], "shows": METHODS[row["model"]][0], "value": row["expected"]}
            for row in tested
            if row["period"] >= 0 and row["expected"] is not None
        ]
        x = marks.whole("at", "Renewals after the cut-off")
        drawing = _against_actual(rows, METHODS, x, marks.amount("value"), marks.COUNT)
        caption = "Each method saw the data up to the cut-off. Later joiners are not counted."
        title = f"Subscribers, forecast and actual{of}"
        charts.append(Chart(f"holdout{suffix}", title, caption, drawing, half=True))
    return charts


def holdout_table(facts: Facts) -> Listing | None:
    values = (facts.summary.get("holdout") or {}).get("values", {})
    actual = values.get("actual")
    return Listing.of(
        "Value of the held-out periods",
        [
            {"method": METHODS[name][0], "value": value}
            | ({"error": value / actual - 1} if actual and name != "actual" else {})
            for name, value in values.items()
            if value is not None
        ],
        [Column("method", ""), Column("value", "Value", count), Column("error", "Error", precise)],
    )


def _drawn(facts: Facts, table: str, size: str) -> list[tuple[str, str, str]]:
    """A table's largest pools, each after the endings of its chart's name and title."""
    sizes: dict[str, float] = {}
    for row in facts.rows(table):
        sizes[row["pool"]] = max(sizes.get(row["pool"], 0), row[size] or 0)
    named = [pool for pool in sizes if len(sizes) == 1 or facts.may_name(pool, sizes[pool])]
    largest = sorted(named, key=lambda pool: -sizes[pool])[:MOST_POOLS]
    return [
        (f"_{number}" * (number > 1), f": {pool}" * (len(sizes) > 1), pool)
        for number, pool in enumerate(largest, 1)
    ]


def _against_actual(
    rows: list[Row], series: Mapping[str, tuple[str, str]], x: Row, y: Row, form: str
) -> Row:
    present = {row["shows"] for row in rows}
    colour = marks.colours("shows", {name: c for name, c in series.values() if name in present})
    tooltip = marks.tips(("at", x["title"]), ("shows", "Shows"), ("value", "Figure", form))
    place = {"x": x, "y": y, "color": colour}
    return marks.drawing(
        rows,
        marks.mark("line", {}, "datum.shows != 'Actual'", **place),
        marks.mark("circle", {"opacity": 1, "size": 28}, "datum.shows == 'Actual'", **place),
        marks.hover(x, y, tooltip),
    )
