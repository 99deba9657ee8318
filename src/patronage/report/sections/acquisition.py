"""What a new customer is worth, and what may be paid for one."""

from patronage.notes import counted
from patronage.report import marks
from patronage.report.blocks import Column, Finding, Listing, Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import SMALLEST_GROUP, Facts
from patronage.report.phrases import count, decimal, join, money, month, percent

MOST_GROUPS = 15


def finding(facts: Facts) -> Finding | None:
    new = facts.summary.get("acquisition") or {}
    value = new.get("value", facts.summary.get("new_customer_value"))
    if value is None:
        return None
    worth = f"A new customer is worth {money(value)}"
    if not new.get("cost") or new.get("value_over_cost") is None:
        limit = new.get("most_worth_paying") is not None
        detail = "That is the most worth paying to win one." * limit

        return Finding("New customers", f"{worth}, first purchase included.", detail)
    returns = f"Each 1.00 spent returns {decimal(new['value_over_cost'])}"
    if (back := new["payback_month"]) is not None:
        returns += f", and the cost is earned back {_when(back)}"
    elif new["value_over_cost"] < 1:
        returns += ", so the cost is never earned back"
    answer = f"{worth} and costs {money(new['cost'])} to win."
    return Finding("New customers", answer, f"{returns}.")


def section(facts: Facts) -> Section:
    new = facts.summary.get("acquisition") or {}
    return Section(
        "New customers",
        facts.why_not("acquisition") or facts.tell(join(new.get("trend"), new.get("missing"))),
        _by_cohort(facts),
        _payback(facts, new),
        *_by_group(facts, new),
        facts.why_not("acquisition_by"),
    )


def _when(months: float) -> str:
    return f"in month {count(months)}" if months else "at once"


def _by_cohort(facts: Facts) -> Chart | None:
    cohorts = [row for row in facts.cohorts("acquisition") if row.get("value") is not None]
    newcomers = [row for row in cohorts if not row.get("existing")]
    if not newcomers:
        return None
    rows = [row | {"when": month(row["cohort"])} for row in newcomers]
    costed = any(row.get("cost") is not None for row in rows)
    x = marks.calendar("cohort", [row["cohort"] for row in rows])
    tooltip = marks.tips(
        ("when", "Joined"),
        ("customers", "Customers", marks.COUNT),
        ("value", "Value each", marks.MONEY),
        ("share_realised", "Already received", marks.SHARE),
        *[("cost", "Cost each", marks.MONEY)] * costed,
    )
    key = {"scale": {"domain": ["Value", "Cost"], "range": [marks.TEAL, marks.AMBER]}}
    colour = {"datum": "Value", **key} if costed else {"value": marks.TEAL}
    layers = [marks.mark("bar", x=x, y=marks.amount("value"), color=colour, tooltip=tooltip)]
    if costed:
        cost = {"x": x, "y": marks.amount("cost"), "color": {"datum": "Cost"}, "tooltip": tooltip}
        layers.append(marks.mark("line", {"point": True}, **cost))
    older = counted(len(cohorts) - len(newcomers), "month")
    caption = join(
        "By month of joining; received and forecast.",
        f"Left out: the opening {older}, when older customers looked new."
        * (len(newcomers) < len(cohorts)),
    )
    drawing = marks.drawing(rows, *layers)
    return Chart("acquisition", "Value of a new customer", caption, drawing, half=True)


def _payback(facts: Facts, new: Row) -> Chart | None:
    rows = facts.rows("payback")
    if not rows:
        return None
    drawing = marks.lines(
        rows,
        marks.whole("month", "Months since joining"),
        marks.amount("cumulative_value"),
        {"value": marks.TEAL},
        marks.tips(("month", "Month"), ("cumulative_value", "Value so far", marks.MONEY)),
    )
    if cost := new.get("cost"):
        drawing["layer"] += marks.threshold(cost, f"Cost to win: {money(cost)}")
    caption = "Cumulative and discounted, for a customer like the recent ones."
    title = "How fast that value comes in"
    return Chart("payback", title, caption, drawing, half=True)


def _by_group(facts: Facts, new: Row) -> list[Chart | Listing | str | None]:
    everyone = facts.rows("acquisition_by")
    shown = facts.groups("acquisition_by", "group", "customers")
    largest = sorted(shown, key=lambda row: -row["customers"])[:MOST_GROUPS]
    rows: list[Row] = [
        row | {"name": row["group"] or "(blank)"} for row in largest if row["value"] is not None
    ]
    rows.sort(key=lambda row: -row["value"])
    left_out = (
        f"The result files hold {counted(len(everyone) - len(rows), 'more group')}. This page "
        f"names at most {MOST_GROUPS}, and none that could be a person, such as one of under "
        f"{SMALLEST_GROUP} customers."
    ) * (len(rows) < len(everyone))
    if not rows:
        return [left_out]
    title = f"Value of a new customer by {facts.tell(new['by'])}"
    bars = marks.ranking(
        [row | {"label": money(row["value"])} for row in rows],
        {"value": marks.TEAL},
        marks.tips(("name", "Group"), ("customers", "Customers", marks.COUNT), ("label", "Value")),
    )
    columns = [
        Column("name", "Group"),
        Column("customers", "Customers", count),
        Column("first_order", "First purchase", money),
        Column("value", "Value each", money),
        Column("share_realised", "Already received", percent),
        Column("cost", "Cost each", money),
        Column("value_over_cost", "Value over cost", decimal),
        Column("payback_month", "Payback month", count),
    ]
    table = Listing.of("These groups in figures", rows, columns, folded=True)
    return [Chart("acquisition_by", title, left_out, bars), table]
