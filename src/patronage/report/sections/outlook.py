"""Revenue so far and to come, from today's customers and from new ones."""

from datetime import date

from patronage.dates import month_end
from patronage.notes import counted
from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import count, join, money, month, rate, span

MONTHS_OF_HISTORY = 48
ACTUAL, TODAYS, NEW = "Actual", "Today's customers", "New customers"
PALETTE = {ACTUAL: marks.PALE, TODAYS: marks.TEAL, NEW: marks.MINT}


def finding(facts: Facts) -> Finding:
    summary, topic = facts.summary, f"Next {span(facts.settings['horizon'])}"
    if summary.get("expected_revenue") is None:
        buyers = counted(summary["expected_buyers"], "customer")
        return Finding(topic, f"About {buyers} should buy again.")
    spread = whole = ""
    if summary.get("revenue_low") is not None:
        spread = (
            f"The {rate(facts.settings['level'])} range is {money(summary['revenue_low'])} to "
            f"{money(summary['revenue_high'])}."
        )
    if (company := summary.get("company") or {}).get("new_customer_revenue"):
        whole = (
            f"New customers should add {money(company['new_customer_revenue'])}, "
            f"making {money(company['revenue'])} in all."
        )
    answer = f"Today's customers should bring {money(summary['expected_revenue'])} in revenue."
    return Finding(topic, answer, join(spread, whole))


def section(facts: Facts) -> Section:
    company = facts.summary.get("company") or {}
    return Section(
        "Outlook",
        _chart(facts),
        _whole_company(facts, company),
        join(facts.tell(company.get("assumption")), facts.tell(company.get("backtest"))),
        facts.why_not("company"),
    )


def _chart(facts: Facts) -> Chart:
    priced = facts.summary.get("expected_revenue") is not None
    past, ahead = ("revenue", "expected_revenue") if priced else ("orders", "expected_purchases")
    history, forecast = facts.rows("history")[-MONTHS_OF_HISTORY:], facts.rows("forecast")

    so_far = {row["month"]: max(row[past], 0) for row in history}

    def bar(row: Row, part: str, value: float) -> Row:
        when = month(row["month"])
        return {"month": row["month"], "when": when, "part": part, "value": value}

    rows = [bar(row, ACTUAL, row[past]) for row in history]
    for row in forecast:
        rows.append(bar(row, TODAYS, row[ahead]))
        if row.get("revenue_low") is not None:
            # The month of the as-of date has its forecast stacked on what already came.
            base, low, high = so_far.get(row["month"], 0), row["revenue_low"], row["revenue_high"]
            rows[-1] |= {"low": base + low, "high": base + high}
            rows[-1]["range"] = f"{money(low)} to {money(high)}"
    new = [row for row in facts.rows("company") if row.get("new_customer_revenue")]
    rows += [bar(row, NEW, row["new_customer_revenue"]) for row in new]

    x = marks.calendar("month", list(dict.fromkeys(row["month"] for row in rows)))
    palette = {part: PALETTE[part] for part in dict.fromkeys(row["part"] for row in rows)}
    what, level = "Revenue" if priced else "Purchases", rate(facts.settings["level"])
    tips = [("when", "Month"), ("part", "Shows"), ("value", what, marks.COUNT)]
    bars = marks.mark(
        "bar",
        x=x,
        y=marks.amount("value"),
        color=marks.colours("part", palette),
        order={"field": "layer"},
        tooltip=marks.tips(*tips),
    )
    whiskers = marks.mark(
        "rule",
        {"color": marks.INK, "strokeWidth": 1.5},
        "datum.range",
        x=x,
        y=marks.amount("low"),
        y2={"field": "high"},
        tooltip=marks.tips(*tips, ("range", f"{level} range")),
    )
    ranged = any("range" in row for row in rows)
    caption = join(
        "Coloured bars are the forecast." * bool(history),
        f"The thin lines give the {level} range for today's customers." * ranged,
        "The last month is incomplete." * _ends_mid_month(facts),
    )
    rows = [row | {"layer": list(PALETTE).index(row["part"])} for row in rows]
    drawing = marks.drawing(rows, bars, *[whiskers] * ranged, height=280)
    return Chart("forecast", f"{what} by month", caption, drawing)


def _ends_mid_month(facts: Facts) -> bool:
    end = facts.summary.get("horizon_end")
    return end is not None and end != str(month_end(date.fromisoformat(end)))


def _whole_company(facts: Facts, company: Row) -> Listing | None:
    if not company.get("new_customer_revenue"):
        return None
    parts = [
        (TODAYS, "existing_revenue", "existing_value"),
        ("Customers still to be won", "new_customer_revenue", "future_value"),
        ("Together", "revenue", "value"),
    ]
    cost = company.get("future_cost")
    return Listing.of(
        "The whole company",
        [{"who": who, "revenue": company.get(a), "value": company.get(b)} for who, a, b in parts],
        [
            Column("who", ""),
            Column("revenue", f"Revenue, next {span(facts.settings['horizon'])}", count),
            Column("value", "Value today", count),
        ],
        f"New customers' value is net of {money(cost)} to win them." if cost else "",
    )
