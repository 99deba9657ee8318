"""The value of the base, what it rests on, and how it moves with the assumptions."""

from patronage.report.blocks import MISSING, Controls, Finding, Section, Slider
from patronage.report.facts import Facts
from patronage.report.phrases import join, money, percent, rate, span

FIGURES = {
    "clv": "Value of today's customers",
    "company_value": "With customers still to be won",
    "recent_customer_value": "Value of one new customer",
}


def headline(facts: Facts, who: str) -> str:
    kind = "revenue" if facts.settings["basis"] == "revenue" else "profit"
    return f"Our {who} are worth {money(facts.summary['clv'])} in future {kind}."


def finding(facts: Facts) -> Finding | None:
    summary, settings = facts.summary, facts.settings
    if summary["clv"] is None:
        return Finding("Value", "The data has no amounts, so this report counts purchases.")
    if summary.get("clv_low") is None:
        each = summary["clv"] / summary.get("customers", summary["active_customers"])
        answer = f"That is {money(each)} each, on average."
    else:
        answer = (
            f"The value lies between {money(summary['clv_low'])} and {money(summary['clv_high'])}, "
            f"with {rate(settings['level'])} probability."
        )
    counts = {
        "revenue": "revenue before any costs",
        "margin": f"profit at a {rate(settings['margin'])} margin",
        "costs": f"profit at each customer's own margin ({percent(settings['margin'])} overall)",
    }[settings["basis"]]
    cap = f" for {span(settings['lifetime'])}" if settings.get("lifetime") else ""
    beyond = summary.get("share_beyond_five_years") or 0
    detail = join(
        f"It counts {counts}{cap}, discounted at {rate(settings['discount'])} a year.",
        f"{percent(beyond)} of it comes after year five." * (beyond >= 0.005),
    )
    return Finding("Value", answer, detail)


def section(facts: Facts) -> Section:
    rows = facts.rows("sensitivity")
    if not rows:
        return Section("Other assumptions", facts.why_not("sensitivity"))
    labels = {"margin": "Margin", "discount": "Discount rate, a year"}
    stops = {name: sorted({row[name] for row in rows}) for name in labels}
    sliders = [
        Slider(name, labels[name], [*map(rate, each)], _nearest(each, facts.settings[name]))
        for name, each in stops.items()
    ]
    shown = [key for key in FIGURES if any(row.get(key) is not None for row in rows)]
    known = {(row["margin"], row["discount"]): row for row in rows}
    cases = {
        f"{i},{j}": [
            MISSING if (figure := known.get((m, d), {}).get(key)) is None else money(figure)
            for key in shown
        ]
        for i, m in enumerate(stops["margin"])
        for j, d in enumerate(stops["discount"])
    }
    return Section(
        "Other assumptions",
        "The margin and the discount rate are choices, not findings. These figures follow the "
        "two settings beside them; the rest of the report keeps its own.",
        Controls(sliders, [FIGURES[key] for key in shown], cases),
    )


def _nearest(stops: list[float], value: float) -> int:
    return min(range(len(stops)), key=lambda i: abs(stops[i] - value))
