"""How an earlier result's forecast has fared, by what a later result has seen."""

from datetime import date
from typing import Any

import numpy as np

from patronage.dates import month_end
from patronage.forecasting.plan import Plan
from patronage.results.result import Result
from patronage.settings import Settings


def expected_until(old: Result, day: date) -> float:
    """The revenue forecast up to a day. Within a month it is spread evenly."""
    start = date.fromisoformat(old.summary["as_of"])
    plan = Plan(start, Settings.parse(old.summary["settings"]["horizon"]))
    months = np.cumsum([row["expected_revenue"] for row in old.forecast.to_pylist()])
    return float(np.interp((day - start).days, [0, *plan.month_days], [0, *months]))


def check(old: Result, new: Result, paid: float | None) -> dict[str, Any] | None:
    """`paid` is what the old customers paid between the two dates, if that is known."""
    start, end, today = (
        date.fromisoformat(day)
        for day in (old.summary["as_of"], old.summary["horizon_end"], new.summary["as_of"])
    )
    actual = paid if today <= end else _paid_within(new, start, end)
    if actual is None or paid is None:
        return None
    until = min(today, end)
    expected = expected_until(old, until)
    return {
        "until": str(until),
        "expected_revenue": expected,
        "actual_revenue": actual,
        "error": expected / actual - 1 if actual > 0 else None,
    }


def _paid_within(new: Result, start: date, end: date) -> float | None:
    """From the monthly cohorts, which can only tell for a forecast of whole months."""
    if "history" not in new.tables or (start, end) != (month_end(start), month_end(end)):
        return None
    first, last = f"{start:%Y-%m}", f"{end:%Y-%m}"
    return float(
        sum(
            row["revenue"]
            for row in new.cohorts.to_pylist()
            if row["kind"] == "actual" and row["cohort"] <= first < row["month"] <= last
        )
    )
