"""Each subscription's billing period: as stated, as its plan is named, or as its dates show."""

from typing import Any

import numpy as np
import pyarrow as pa

from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.headers import Columns
from patronage.reading.subscriptions.clock import Clock, renewal_sql, renewals_sql
from patronage.reading.subscriptions.columns import price_months

MAX_PLANS = 20_000
FEW_PRICES = 30
FEWEST_ENDS = 6
_KEYS = "stated, times, named, priced"
ON_RENEWALS = 0.8
"""The share of ends that must fall on a clock's renewals for the dates to show that clock."""
_USUAL = (Clock(months=12), Clock(months=3), Clock(months=1), Clock(days=7))


def with_clocks(
    engine: Engine, name: str, rows: str, columns: Columns, default: Clock | None
) -> tuple[str, list[Note]]:
    """`rows` with the `months` and `days` of each one's `Clock`."""
    keys = {
        "stated": "coalesce(interval_cell, '')" if "interval" in columns else "''",
        "times": "coalesce(interval_count_cell, 1)" if "interval_count" in columns else "1",
        "named": "coalesce(plan_cell, '')" if "plan" in columns else "''",
        "priced": "0",
    }
    keyed, plans = _plans(engine, name, rows, keys, columns)
    clocks, notes = [_clock(name, plan, default) for plan in plans.to_pylist()], []
    if None in clocks:
        # A yearly plan may differ from a monthly one in nothing but its price.
        if engine.row(f"SELECT count(DISTINCT stated_price) AS n FROM {rows}")["n"] <= FEW_PRICES:
            keyed, plans = _plans(engine, name, rows, keys | {"priced": "stated_price"}, columns)
        clocks = [_clock(name, plan, default) for plan in plans.to_pylist()]
        clocks, taken = _inferred(engine, name, keyed, plans, clocks, columns)
        text = f"Billing was taken to be {taken}. If it is not, give --period or --interval."
        notes = [Note("period_inferred", text)]
    table = pa.table(
        [*plans.columns[:4], *([getattr(c, unit) for c in clocks] for unit in ("months", "days"))],
        [*(f"plan_{key}" for key in keys), "months", "days"],
    )
    same = " AND ".join(f"{key} = plan_{key}" for key in keys)
    return f"(SELECT * FROM {keyed} AS r JOIN {engine.upload(table)} ON {same})", notes


def _plans(
    engine: Engine, name: str, rows: str, keys: dict[str, str], columns: Columns
) -> tuple[str, pa.Table]:
    rows = f"(SELECT *, {', '.join(f'{sql} AS {key}' for key, sql in keys.items())} FROM {rows})"
    termed = "period_start" in columns and "period_end" in columns
    length = "max(period_end_cell - period_start_cell)" if termed else "0"
    plans = engine.fetch(f"""
        SELECT {_KEYS}, {length} AS length FROM {rows}
        GROUP BY {_KEYS} ORDER BY {_KEYS} LIMIT {MAX_PLANS}""")
    if len(plans) == MAX_PLANS:
        raise InputError(f"{name} has over {MAX_PLANS:,} plans. Give --interval none and --period.")
    return rows, plans


def _clock(name: str, plan: dict[str, Any], default: Clock | None) -> Clock | None:
    if not plan["stated"]:
        return Clock.near(plan["length"] or 0) or Clock.billed(plan["named"]) or default
    clock = Clock.of(plan["stated"]) or Clock.within(plan["stated"])
    if not clock or not (clock := clock.times(int(plan["times"]))):
        raise InputError(
            f"{name}: cannot read the billing period {plan['stated']!r}. Write it like month, "
            "year or 6 months, or give --interval none and --period."
        )
    return clock


def _inferred(
    engine: Engine,
    name: str,
    rows: str,
    plans: pa.Table,
    stated: list[Clock | None],
    columns: Columns,
) -> tuple[list[Clock | None], str]:
    """Fill in the clocks that are not stated, and say which were taken."""
    implied = _implied(columns)
    shown = [implied] * len(plans) if implied or "start" not in columns else _shown(engine, rows)
    clocks = [own or found for own, found in zip(stated, shown, strict=True)]
    # A plan that nobody has left yet goes with the others, if those agree.
    known = {clock for clock in clocks if clock}
    if None in clocks and len(known) != 1:
        plan = plans["named"][clocks.index(None)].as_py()
        raise InputError(
            f"{name} does not say how often {f'the plan {plan!r}' if plan else 'each one'} is "
            "billed. Give --period month (or week, quarter, year), or name a column with "
            "--interval."
        )
    filled = [clock or min(known) for clock in clocks]
    taken = {clock for clock, own in zip(filled, stated, strict=True) if not own}
    return [*filled], " or ".join(clock.adjective for clock in sorted(taken))


def _implied(columns: Columns) -> Clock | None:
    """By a header such as `tenure_months` or `monthly_fee`."""
    monthly = Clock(months=1) if price_months(columns) == 1 else None
    return Clock.billed(columns.names.get("tenure", "")) or monthly


def _shown(engine: Engine, rows: str) -> list[Clock | None]:
    """For each plan, the longest period on whose renewals, give or take a day, it ends."""
    renewal = renewal_sql("start_day", renewals_sql("start_day", "(end_day + 1)"))
    ended, shares = "end_day > start_day + 1", []
    for clock in _USUAL:
        seen = engine.arrays(f"""
            SELECT count(CASE WHEN {ended} THEN 1 END) AS ends,
                count(CASE WHEN {ended} AND abs({renewal} - end_day) <= 1 THEN 1 END) AS on_time
            FROM (SELECT *, {clock.months} AS months, {clock.days} AS days FROM {rows}) AS ends
            GROUP BY {_KEYS} ORDER BY {_KEYS}""")
        shares.append(seen["on_time"] / np.maximum(seen["ends"], FEWEST_ENDS))
    if not seen["ends"].any():  # A later check says what is wrong with such a list.
        return [_USUAL[0]] * len(seen["ends"])
    fits = np.transpose(shares) >= ON_RENEWALS
    return [_USUAL[row.argmax()] if row.any() else None for row in fits]
