"""Each subscription's billing period: as stated, as its plan is named, or as its dates show."""

from typing import Any

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.headers import Columns, plain
from patronage.reading.subscriptions.clock import Clock, renewal_sql, renewals_sql

MAX_PLANS = 20_000
ON_RENEWALS = 0.8
"""The share of ends that must fall on a clock's renewals for the dates to show that clock."""
_USUAL = (Clock(months=12), Clock(months=3), Clock(months=1), Clock(days=7))


def with_clocks(
    engine: Engine, name: str, rows: str, columns: Columns, default: Clock | None
) -> tuple[str, list[Note]]:
    """`rows` with the `months` and `days` of each one's `Clock`."""
    parts = {
        "stated": "coalesce(interval_cell, '')" if "interval" in columns else "''",
        "times": "coalesce(interval_count_cell, 1)" if "interval_count" in columns else "1",
        "named": "coalesce(plan_cell, '')" if "plan" in columns else "''",
    }
    rows = f"(SELECT *, {', '.join(f'{sql} AS {key}' for key, sql in parts.items())} FROM {rows})"
    termed = "period_start" in columns and "period_end" in columns
    plans = engine.fetch(f"""
        SELECT stated, times, named, count(*) AS n,
            {"max(period_end_cell - period_start_cell)" if termed else "0"} AS length
        FROM {rows} GROUP BY stated, times, named ORDER BY 1, 2, 3 LIMIT {MAX_PLANS}""")
    if len(plans) == MAX_PLANS:
        raise InputError(f"{name} has over {MAX_PLANS:,} plans. Give --interval none and --period.")
    clocks, notes = [_clock(name, plan, default) for plan in plans.to_pylist()], []
    if None in clocks:
        known = [clock for clock in clocks if clock]
        default = _implied(columns) or (None if known else _shown(engine, rows, columns))
        if not default:
            plan = plans["named"][clocks.index(None)].as_py()
            raise InputError(
                f"{name} does not say how often {f'the plan {plan!r}' if plan else 'each one'} is "
                "billed. Give --period month (or week, quarter, year), or name a column with "
                "--interval."
            )
        text = f"Billing was taken to be {default.adjective}. If it is not, give --period."
        clocks, notes = [clock or default for clock in clocks], [Note("period_inferred", text)]
    table = pa.table(
        [*plans.columns[:3], *([getattr(c, unit) for c in clocks] for unit in ("months", "days"))],
        ["plan_stated", "plan_times", "plan_named", "months", "days"],
    )
    same = " AND ".join(f"{key} = plan_{key}" for key in parts)
    return f"(SELECT * FROM {rows} AS r JOIN {engine.upload(table)} ON {same})", notes


def _clock(name: str, plan: dict[str, Any], default: Clock | None) -> Clock | None:
    if not plan["stated"]:
        return Clock.within(plan["named"]) or Clock.near(plan["length"] or 0) or default
    clock = Clock.of(plan["stated"]) or Clock.within(plan["stated"])
    if not clock or not (clock := clock.times(int(plan["times"]))):
        raise InputError(
            f"{name}: cannot read the billing period {plan['stated']!r}. Write it like month, "
            "year or 6 months, or give --interval none and --period."
        )
    return clock


def _implied(columns: Columns) -> Clock | None:
    """By a header such as `tenure_months` or `monthly_fee`."""
    amount = plain(columns.names.get("amount", ""))
    monthly = Clock(months=1) if amount.startswith(("monthly", "mrr")) else None
    return Clock.within(columns.names.get("tenure", "")) or monthly


def _shown(engine: Engine, rows: str, columns: Columns) -> Clock | None:
    """The longest period on whose renewals, give or take a day, subscriptions end."""
    if "start" not in columns:
        return None
    renewal = renewal_sql("start_day", renewals_sql("start_day", "(end_day + 1)"))
    for clock in _USUAL:
        share = engine.row(f"""
            SELECT avg(CASE WHEN abs({renewal} - end_day) <= 1 THEN 1e0 ELSE 0e0 END) AS share
            FROM (SELECT start_day, end_day, {clock.months} AS months, {clock.days} AS days
                FROM {rows} WHERE end_day > start_day + 1) AS ends""")["share"]
        if share is None or share >= ON_RENEWALS:  # With no ends, a later check says what is wrong.
            return clock
    return None
