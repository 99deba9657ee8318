"""Whether today's data still looks like the data that a saved model was fitted to.

A model keeps a profile of its data: a few averages among customers of like age. The models take
customers of one age to behave alike whenever they joined, so those averages should hold still
as the log grows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from patronage.dates import UNIT_DAYS
from patronage.engines.base import Engine, number
from patronage.errors import InputError
from patronage.notes import Note
from patronage.summaries.summary import Summary

Profile: TypeAlias = dict[str, Any]
"""By measure: its `title`, whether it is `money`, and `groups` of customers by age."""

RECENT_DAYS = 90
MIN_GROUP = 20
"""Smaller groups say little, and would put something close to a customer's row in the model."""
LEAST_CHANGE = 0.1
STANDARD_ERRORS = 3.5


class Measure(NamedTuple):
    title: str
    sql: str
    """A customer's value, or NULL where there is none."""
    money: bool = False
    """Money is averaged in logs, so that one huge order is no drift, and over all ages."""


@dataclass(frozen=True)
class Drift:
    summary: dict[str, Any] | None = None
    """For `summary.json`. None if the model has no profile, as when made from parameters."""
    notes: tuple[Note, ...] = ()


def purchase_profile(summary: Summary) -> Profile:
    days = number(UNIT_DAYS[summary.unit])
    recent = f"x > 0 AND (T - t_x) * {days} < {RECENT_DAYS}"
    # A ready table does not know first purchases: its gross is of the repeat ones alone.
    newcomer = f"T * {days} < {RECENT_DAYS} AND gross > x * spend"
    measures = {
        "repeat_purchases": Measure("repeat purchases per customer", "x"),
        "recent_buyers": Measure(
            f"the share who bought again in the last {RECENT_DAYS} days",
            f"CASE WHEN {recent} THEN 1 ELSE 0 END",
        ),
    }
    if summary.has_amounts:
        first = f"CASE WHEN {newcomer} THEN first_amount END"
        measures["spend"] = Measure("the typical repeat purchase", "spend", money=True)
        measures["first_purchase"] = Measure("a new customer's first purchase", first, money=True)
    return profile(summary.engine, summary.table, f"T * {days}", measures)


def profile(
    engine: Engine, table: str, age: str, measures: Mapping[str, Measure], weight: str = "1"
) -> Profile:
    """`age` is SQL for the days since joining, and `weight` for the customers in a row."""
    values, sums = [], []
    for name, (_, sql, money) in measures.items():
        value = f"CASE WHEN {sql} > 0 THEN ln({sql}) END" if money else f"CAST({sql} AS DOUBLE)"
        values.append(f"{value} AS {name}")
        sums.append(f"""
            sum(CASE WHEN {name} IS NOT NULL THEN w ELSE 0 END) AS {name}_0,
            coalesce(sum(w * {name}), 0) AS {name}_1,
            coalesce(sum(w * {name} * {name}), 0) AS {name}_2""")
    found = engine.arrays(f"""
        SELECT floor(2 * log2(1 + age / 30.5e0)) AS band, sum(w * age) / sum(w) AS age,
            {", ".join(sums)}
        FROM (SELECT {age} AS age, CAST({weight} AS DOUBLE) AS w, {", ".join(values)} FROM {table})
        WHERE w > 0 AND age >= 0 GROUP BY 1 ORDER BY 1""")

    def groups(name: str, money: bool) -> list[dict[str, float]]:
        columns = [found[key] for key in ("band", "age", f"{name}_0", f"{name}_1", f"{name}_2")]
        rows = [[0, 0, *(column.sum() for column in columns[2:])]] if money else zip(*columns)  # noqa: B905
        return [_group(*row) for row in rows if row[2] >= MIN_GROUP]

    return {
        name: {"title": title, "money": money, "groups": groups(name, money)}
        for name, (title, _, money) in measures.items()
    }


def _group(band: float, age: float, count: float, total: float, squares: float) -> dict[str, float]:
    """Rounded, so that the order of rows and the engine leave no trace in a saved model."""
    mean = total / count
    variance = max(squares / count - mean**2, 0)
    figures = {"band": band, "age": age, "customers": count, "mean": mean, "variance": variance}
    return {name: round(float(value), 6) + 0.0 for name, value in figures.items()}


def drift(then: Profile | None, now: Profile) -> Drift:
    """Compare a saved model's profile with that of today's data."""
    if not then:
        return Drift()
    try:
        compared = {name: _change(then[name], now[name]) for name in now if name in then}
    except (KeyError, TypeError, ValueError):
        raise InputError("The saved model's profile has been damaged. Fit it anew.") from None
    changes = {name: change for name, change in compared.items() if change}
    moved = [
        f"{now[name]['title']} went from {change['then']:,.4g} to {change['now']:,.4g}"
        for name, change in changes.items()
        if change["drifted"]
    ]
    text = (
        f"The data has drifted from the saved model's: for like customers, {'; '.join(moved)}. "
        "Check that the data is complete, then fit the model anew."
    )
    notes = (Note("drift", text),) if moved else ()
    return Drift({"drifted": bool(moved), "measures": changes}, notes)


def _change(then: dict[str, Any], now: dict[str, Any]) -> dict[str, Any] | None:
    """Both sides are weighted as today's customers are. None if no ages can be matched."""
    pairs = [
        [[group[key] for key in ("customers", "mean", "variance")] for group in (old, new)]
        for old in then["groups"]
        for new in now["groups"]
        if old["band"] == new["band"] and abs(old["age"] - new["age"]) <= 3 + 0.05 * new["age"]
    ]
    if not pairs:
        return None
    counts, means, variances = np.array(pairs, dtype=float).T
    shares = counts[1] / counts[1].sum()
    before, after = means @ shares
    noise = np.sqrt((variances / counts).sum(axis=0) @ shares**2)
    beyond_chance = abs(after - before) > STANDARD_ERRORS * noise
    before, after = np.exp([before, after]) if now["money"] else (before, after)
    return {
        "then": float(before),
        "now": float(after),
        "customers": int(counts[1].sum()),
        "drifted": bool(beyond_chance and abs(after - before) > LEAST_CHANGE * before),
    }
