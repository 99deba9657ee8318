"""Customers by when they joined: what they paid and how many stayed, actual then forecast."""

from collections import defaultdict
from collections.abc import Iterator

from patronage.report import marks
from patronage.report.blocks import Row, Section
from patronage.report.chart import Chart
from patronage.report.facts import Facts
from patronage.report.phrases import join, month

OLD_TO_NEW = ["#d8b365", "#9dbb6b", "#4fb0a0", "#2b8cb0", "#3a5fa0", "#45306f", marks.INK]
REVENUE = "cumulative_revenue_per_customer"


def section(facts: Facts) -> Section:
    rows = facts.cohorts("cohorts")
    if not rows:
        return Section("Cohorts", facts.why_not("cohorts"))
    pools = _pools(sorted({row["cohort"] for row in rows}))
    cut = {row["month"] for row in facts.rows("history") if row.get("partial")}
    subscribed = facts.summary["kind"] == "subscriptions"
    if not subscribed:
        # Everyone buys in the month of joining, and a part of a month understates the rest.
        stayed = [row for row in rows if row["age"] and row["month"] not in cut]
    else:
        stayed = rows
    sample = (facts.summary.get("cohorts") or {}).get("sampled_customers")
    return Section(
        "Cohorts",
        join(
            "Customers are grouped by when they joined. Where a later line runs below an earlier "
            "one, newer customers are doing worse. Dashes mark the forecast.",
            sample and f"The curves come from a sample of {sample:,} customers.",
        ),
        _chart("cohort_revenue", "Revenue per customer, cumulative", rows, pools, REVENUE),
        _chart(
            "cohort_retention",
            "Share still subscribed" if subscribed else "Share who buy in the month",
            stayed,
            pools,
            "retention",
        ),
    )


def _pools(cohorts: list[str]) -> dict[str, list[str]]:
    """Months gathered into the shortest periods that leave few enough lines to tell apart."""
    for months, mark in ((1, ""), (3, "Q"), (6, "H"), (12, "")):
        pools = defaultdict(list)
        for cohort in cohorts:
            part = f"{mark}{(int(cohort[5:]) - 1) // months + 1} " * bool(mark)
            pools[month(cohort) if months == 1 else part + cohort[:4]].append(cohort)
        if len(pools) <= len(OLD_TO_NEW):
            break
    return dict(list(pools.items())[-len(OLD_TO_NEW) :])


def _curves(rows: list[Row], pools: dict[str, list[str]], key: str) -> Iterator[Row]:
    """Means weighted by customers, at the ages that every month of a pool has reached."""
    cells: dict[str, dict[int, Row]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row["kind"] == "forecast"):
        if row.get(key) is not None:
            cells[row["cohort"]][row["age"]] = row
    for name, cohorts in pools.items():
        last = None
        for age in sorted(set.intersection(*(set(cells[cohort]) for cohort in cohorts))):
            pooled = [cells[cohort][age] for cohort in cohorts]
            size = sum(row["customers"] for row in pooled)
            mean = sum(row[key] * row["customers"] for row in pooled) / size
            ahead = any(row["kind"] == "forecast" for row in pooled)
            if ahead and last and not last["ahead"]:
                yield last | {"ahead": True}
            last = {"joined": name, "age": age, "value": mean, "customers": size, "ahead": ahead}
            yield last


def _chart(
    name: str, title: str, rows: list[Row], pools: dict[str, list[str]], key: str
) -> Chart | None:
    curves = list(_curves(rows, pools, key))
    if not curves:
        return None
    step = (len(OLD_TO_NEW) - 1) / max(len(pools) - 1, 1)
    palette = {pool: OLD_TO_NEW[round(i * step)] for i, pool in enumerate(pools)}
    y, form = (marks.amount, marks.MONEY) if key == REVENUE else (marks.share, marks.SHARE)
    drawing = marks.lines(
        curves,
        marks.whole("age", "Months since joining"),
        y("value"),
        marks.colours("joined", palette, legend={"columns": 4}),
        marks.tips(
            ("joined", "Joined"),
            ("customers", "Customers", marks.COUNT),
            ("age", "Months since joining"),
            ("value", title, form),
        ),
    )
    return Chart(name, title, "", drawing, half=True)
