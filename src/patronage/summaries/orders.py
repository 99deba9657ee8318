"""Summarise an order log as it stood on a given day, and account for its rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, tidy
from patronage.dates import UNIT_DAYS, YEAR, day_number, shift
from patronage.engines.base import Engine, number
from patronage.errors import InputError
from patronage.notes import Note, counted
from patronage.progress import step
from patronage.reading.account import rows_note
from patronage.reading.log import Orders
from patronage.summaries import queries
from patronage.summaries.outliers import ordinary_ceiling
from patronage.summaries.summary import Summary

MAX_SILENT_YEARS = 20


def summarise_orders(
    orders: Orders,
    as_of: date | None = None,
    *,
    period: str | None = None,
    gaps: bool = False,
    extras: Mapping[str, str] | None = None,
) -> Summary:
    """One row per customer, in days or, for discrete-time models, in a `period`.

    `gaps` computes `litt`. `extras` are further SQL aggregates, by name, over the columns of
    `queries.purchase_days`. A summary that already has what is asked for is used again.
    """
    as_of, extras = as_of or orders.last_day, extras or {}
    wanted = frozenset([*extras.items(), *["gaps"] * gaps])
    for (day, clock, holds), made in list(orders.summaries.items()):
        if (day, clock) == (as_of, period) and wanted <= holds:
            return made  # type: ignore[no-any-return]
    _check_end(orders, as_of)
    step(f"Summarising each customer's purchases up to {as_of}")
    engine, rows = orders.engine, _row_counts(orders, as_of)
    periods = period and engine.upload(calendar(orders.first_day, as_of, as_of, period))

    def query(part: str) -> str:
        if orders.ledger:
            days = f"SELECT * FROM {part} AS ledger WHERE day <= {day_number(as_of)}"
        else:
            days = queries.purchase_days(orders, part, as_of, refunds=rows["refunds"] > 0)
            days = queries.linked_days(days) if gaps else days
        if periods:
            return queries.by_period(days, periods, profit=orders.has_profit)
        return queries.by_day(days, as_of, profit=orders.has_profit, gaps=gaps, extras=extras)

    everyone = engine.per_customer(orders.ledger or orders.table, query)
    buyers = f"(SELECT * FROM {everyone} WHERE purchases > 0)"
    totals = customer_totals(engine, buyers, profit=orders.has_profit)
    if not totals["customers"]:
        raise InputError(
            f"{orders.name}: nobody made a purchase by {as_of}; every amount is zero or a refund. "
            "Check --amount. If sales are written as negative numbers, change their sign."
        )
    notes = tuple(_notes(orders, as_of, rows, everyone))
    if orders.traits:
        plain, everyone = everyone, engine.keep(queries.with_traits(orders, everyone))
        buyers = everyone
        engine.drop(plain)
    summary = Summary(
        engine,
        buyers,
        orders.name,
        as_of,
        period or "day",
        discrete=bool(period),
        has_amounts=orders.has_amounts,
        traits=orders.traits,
        notes=notes,
        stored=everyone,
        **totals,
    )
    orders.summaries[as_of, period, wanted] = summary
    return summary


@contextmanager
def with_ledger(orders: Orders, until: date) -> Iterator[Orders]:
    """The same orders, quicker to summarise many times as of `until` or before."""
    ledger = orders.engine.per_customer(
        orders.table,
        lambda part: queries.linked_days(queries.purchase_days(orders, part, until)),
        again=True,
    )
    try:
        yield replace(orders, ledger=ledger)
    finally:
        orders.engine.drop(ledger)


def forget(orders: Orders, as_of: date) -> None:
    """Free the summaries made as of that day. They cannot be used afterwards."""
    for key in [key for key in list(orders.summaries) if key[0] == as_of]:
        orders.engine.drop(orders.summaries.pop(key).stored)


def customer_totals(engine: Engine, table: str, *, profit: bool = False) -> dict[str, Any]:
    """The figures of a `Summary`."""
    ceiling, _ = ordinary_ceiling(engine, table, "gross")

    def usual(column: str) -> str:
        return f"sum(CASE WHEN gross <= {number(ceiling)} THEN {column} END)"

    def share(part: str, whole: str) -> str:
        return f"greatest(0, least(1, coalesce({usual(part)} / nullif({usual(whole)}, 0), 1)))"

    totals = engine.row(f"""
        SELECT count(*) AS customers, CAST(sum(purchases) AS BIGINT) AS purchases,
            count(CASE WHEN x > 0 THEN 1 END) AS repeaters, sum(revenue) AS revenue,
            {usual("first_amount")} / {usual("1")} AS first_amount,
            {usual("gross")} / {usual("purchases")} AS purchase,
            {share("revenue", "gross")} AS kept,
            {share("profit", "revenue") if profit else "CAST(NULL AS DOUBLE)"} AS margin
        FROM {table}""")
    return {
        name: tidy(value) if isinstance(value, float) else value for name, value in totals.items()
    } | {"ceiling": ceiling}


def _check_end(orders: Orders, as_of: date) -> None:
    if as_of < orders.first_day or (as_of - orders.last_day).days > MAX_SILENT_YEARS * YEAR:
        raise InputError(
            f"{orders.name} runs from {orders.first_day} to {orders.last_day}, so it says nothing "
            f"about {as_of}. Give --as-of a day within it or soon after."
        )


def calendar(first: date, last: date, anchor: date, period: str) -> pa.Table:
    """Each `day` from `first` to `last`, and how many periods `ago` it lies; -1 is the next."""
    days = np.arange(day_number(first), day_number(last) + 1, dtype=np.int32)
    return pa.table({"day": days, "ago": periods_ago(days, anchor, period)})


def periods_ago(days: Array, anchor: date, period: str) -> Array:
    """Periods end on `anchor`, whatever day it is, so that the last one seen is complete."""
    reach = int(np.abs(days - day_number(anchor)).max() / UNIT_DAYS[period]) + 2
    ends = [day_number(shift(anchor, n, period)) for n in range(-reach, reach + 1)]
    return (reach - np.searchsorted(ends, days)).astype(np.int32)


def _row_counts(orders: Orders, as_of: date) -> dict[str, Any]:
    past = f"day <= {day_number(as_of)}"
    return orders.engine.row(f"""
        SELECT count(CASE WHEN {past} THEN 1 END) AS seen,
            count(CASE WHEN NOT {past} THEN 1 END) AS later,
            sum(CASE WHEN NOT {past} THEN amount END) AS later_money,
            count(CASE WHEN {past} AND amount < 0 THEN 1 END) AS refunds,
            sum(CASE WHEN {past} AND amount < 0 THEN amount END) AS refunded,
            count(CASE WHEN {past} AND amount = 0 THEN 1 END) AS free
        FROM {orders.table}""")


def _notes(orders: Orders, as_of: date, rows: dict[str, Any], everyone: str) -> Iterator[Note]:
    def note(reason: str, text: str, count: int, money: float | None, out: bool = False) -> Note:
        return rows_note(reason, count, money if orders.has_amounts else None, text, out)

    people = orders.engine.row(f"""
        SELECT CAST(sum(days) AS BIGINT) AS days, count(CASE WHEN purchases = 0 THEN 1 END) AS idle
        FROM {everyone}""")
    if rows["later"]:
        yield note(
            "after_as_of", f"after {as_of} left out", rows["later"], rows["later_money"], True
        )
    if people["idle"]:
        idle = orders.engine.row(f"""
            SELECT count(*) AS n, sum(amount) AS money FROM {orders.table}
            WHERE day <= {day_number(as_of)}
                AND customer_id IN (SELECT customer_id FROM {everyone} WHERE purchases = 0)""")
        text = f"of {counted(people['idle'], 'customer')} with only refunds or free orders left out"
        yield note("no_purchase", text, idle["n"], idle["money"], True)
    if merged := rows["seen"] - people["days"]:
        text = "merged with another of the same customer and day: one day is one purchase"
        yield note("merged_same_day", text, merged, None)
    if rows["refunds"]:
        text = "counted as refunds, not purchases; money is net of them"
        yield note("refund", text, rows["refunds"], rows["refunded"])
    if rows["free"]:
        text = "" if orders.count_free_orders else "not "
        yield note("zero_amount", f"of zero {text}counted as purchases", rows["free"], 0.0)
