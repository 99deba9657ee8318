"""Who holds the value, and who is slipping away."""

from patronage.notes import counted
from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import count, money, percent, sentence, span


def finding(facts: Facts) -> Finding | None:
    risk = facts.summary.get("at_risk") or {}
    if not risk.get("customers") or not risk.get("revenue_at_risk"):
        return None
    answer = (
        f"{money(risk['revenue_at_risk'])} of yearly revenue is at risk among "
        f"{counted(risk['customers'], 'customer')}."
    )
    return Finding("At risk", answer, _top_tenth(facts))


def section(facts: Facts) -> Section:
    return Section(
        "Customers",
        facts.why_not("segments") or _segments(facts),
        _concentration(facts),
        _recency_frequency(facts),
        facts.why_not("concentration"),
        facts.why_not("recency_frequency"),
        facts.why_not("at_risk") or _at_risk(facts),
    )


def _top_tenth(facts: Facts) -> str:
    top = (facts.summary.get("concentration") or {}).get("top_10_percent")
    return f"The best tenth of all customers hold {percent(top)} of the value." if top else ""


def _segments(facts: Facts) -> Listing | None:
    return Listing.of(
        "Segments by value and activity",
        [row | {"segment": sentence(row["segment"])} for row in facts.rows("segments")],
        [
            Column("segment", "Segment"),
            Column("customers", "Customers", count),
            Column("share_of_customers", "Share of customers", percent),
            Column("revenue", "Revenue to date", count),
            Column("expected_revenue", f"Next {span(facts.settings['horizon'])}", count),
            Column("clv", "Value", count),
            Column("share_of_value", "Share of value", percent),
        ],
    )


def _at_risk(facts: Facts) -> Listing | None:
    return Listing.of(
        "Most at risk",
        facts.people("at_risk"),
        [
            Column("customer_id", "Customer"),
            Column("revenue_at_risk", "Revenue at risk", money),
            Column("reason", "Why"),
        ],
    )


def _concentration(facts: Facts) -> Chart | None:
    curves = {"share_of_value": "Future value", "share_of_revenue": "Revenue to date"}
    rows = [
        {"top": row["top_share_of_customers"], "of": name, "share": row[key]}
        for key, name in curves.items()
        for row in facts.rows("concentration")
        if row.get(key) is not None
    ]
    if not rows:
        return None
    palette = dict(
        zip(dict.fromkeys(r["of"] for r in rows), (marks.TEAL, marks.PALE), strict=False)
    )
    start = [{"top": 0, "of": name, "share": 0} for name in palette]
    drawing = marks.lines(
        start + rows,
        marks.share("top", "Share of customers, best first"),
        marks.share("share", scale={"nice": False}),
        marks.colours("of", palette),
        marks.tips(("top", "Best customers", "~%"), ("share", "Hold", marks.SHARE), ("of", "Of")),
    )
    return Chart("concentration", "How concentrated value is", _top_tenth(facts), drawing, True)


def _recency_frequency(facts: Facts) -> Chart | None:
    cells = facts.rows("recency_frequency")
    if not cells:
        return None

    def bands(name: str) -> dict[int, str]:
        ends = dict(sorted({row[f"{name}_from"]: row[f"{name}_to"] for row in cells}.items()))
        return {low: _band(low, high) for low, high in ends.items()}

    purchases, silence = bands("purchases"), bands("days_silent")
    rows: list[Row] = [
        row | {"bought": purchases[row["purchases_from"]], "days": silence[row["days_silent_from"]]}
        for row in cells
    ]
    priced = [("clv", "Value each", marks.MONEY)] * (cells[0].get("clv") is not None)
    x = marks.category("days_silent_from", "Days since the last purchase, from", sort="ascending")
    grid = marks.mark(
        "rect",
        {"stroke": "white", "strokeWidth": 1.5},
        x=x | {"axis": {"domain": False, "ticks": False}},
        y=marks.category("bought", "Purchases so far", sort=list(purchases.values())[::-1]),
        color={
            "field": "p_active",
            "type": "quantitative",
            "scale": {"domain": [0, 1], "range": marks.RAMP},
            "legend": {"title": None, "format": "~%", "gradientLength": 160, "values": [0, 0.5, 1]},
        },
        tooltip=marks.tips(
            ("bought", "Purchases so far"),
            ("days", "Days silent"),
            ("customers", "Customers", marks.COUNT),
            ("p_active", "Chance still active", marks.SHARE),
            ("expected_purchases", "Expected purchases each", marks.DECIMAL),
            *priced,
        ),
    )
    caption = "By how often and how lately they bought. A blank cell has no customers."
    title = "Chance that a customer is still active"
    return Chart("recency_frequency", title, caption, marks.drawing(rows, grid, height=248), True)


def _band(low: int, high: int | None) -> str:
    if high is None:
        return f"{low:,}+"
    return f"{low:,}" if low == high else f"{low:,}\N{EN DASH}{high:,}"
