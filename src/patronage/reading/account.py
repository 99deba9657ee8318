"""Leave rows out, each for a stated reason, so that rows and money add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from patronage.arrays import Array, tidy
from patronage.dates import YEAR, day_number
from patronage.engines.base import Engine
from patronage.notes import Note, counted
from patronage.reading.log import Orders
from patronage.reading.subscriptions.data import Subscriptions

EARLIEST, LATEST = day_number(date(1901, 1, 1)), day_number(date(2099, 1, 1))
"""Beyond these lie only placeholders, such as 1900-01-01 and 9999-12-31."""


@dataclass(frozen=True)
class Reason:
    key: str
    where: str
    """A SQL condition."""
    words: str
    """Continues "3 rows", as in "with no customer"."""
    merged: bool = False
    """The rows go, but what they say is counted through other rows."""


@dataclass(frozen=True)
class Account:
    kept: str
    """A FROM clause."""
    rows: int
    amount: float | None
    """Rows and money before anything was left out."""
    notes: tuple[Note, ...]


def leave_out(
    engine: Engine, rows: str, reasons: Sequence[Reason], money: str | None = None
) -> Account:
    """A row goes for the first reason that it meets."""
    cases = "".join(f" WHEN {reason.where} THEN {i}" for i, reason in enumerate(reasons))
    why = f"CASE{cases} ELSE -1 END" if reasons else "-1"
    totals = engine.fetch(f"""
        SELECT why, count(*) AS n, coalesce(sum(money), 0) AS money
        FROM (SELECT {why} AS why, CAST({money or 0} AS DOUBLE) AS money FROM {rows}) AS t
        GROUP BY why ORDER BY why""").to_pylist()
    notes = []
    for total in totals:
        if total["why"] >= 0:
            reason = reasons[total["why"]]
            amount = total["money"] if money and not reason.merged else None
            words = reason.words + " left out" * (not reason.merged)
            notes.append(rows_note(reason.key, total["n"], amount, words, not reason.merged))
    return Account(
        f"(SELECT * FROM {rows} WHERE {why} = -1)" if notes else rows,
        sum(total["n"] for total in totals),
        tidy(sum(total["money"] for total in totals)) if money else None,
        tuple(notes),
    )


def rows_note(reason: str, rows: int, money: float | None, words: str, left_out: bool) -> Note:
    amount = None if money is None else tidy(money)
    worth = f" ({amount:,.2f})" if amount else ""
    return Note(reason, f"{counted(rows, 'row')}{worth} {words}.", rows, amount, left_out)


def statement(data: Orders | Subscriptions, notes: Sequence[Note]) -> dict[str, Any]:
    """For `summary.json`: the rows and money that came in, were used, and were left out."""
    left_out, read = [note for note in notes if note.left_out], data.amount_read
    rows, amount = sum(n.rows or 0 for n in left_out), sum(n.amount or 0 for n in left_out)
    money = {"amount": read or 0, "amount_used": (read or 0) - amount, "amount_left_out": amount}
    return {
        "source": data.name,
        "columns": data.columns,
        **({"first_day": str(data.first_day)} if isinstance(data, Orders) else {}),
        "last_day": data.last_day and str(data.last_day),
        "rows": data.rows_read,
        "rows_used": data.rows_read - rows,
        "rows_left_out": rows,
        **{name: None if read is None else tidy(value) for name, value in money.items()},
    }


def stray_days(days: Array, counts: Array) -> tuple[int, int]:
    """The first and last plausible day, given the rows on each.

    A stray is one of a few rows beyond a silence far longer than any within the log. A late one
    would move the end date and make everyone look lapsed, so a month's silence is enough there.
    """
    order = np.argsort(days)
    days, counts = np.asarray(days, np.int64)[order], np.asarray(counts)[order]
    real = (days >= EARLIEST) & (days < LATEST)
    if not (real & (np.abs(days) <= 1)).any() or not (real & (np.abs(days - 16) < 15)).any():
        real &= np.abs(days) > 1  # 1970-01-01 is a missing date, unless the log runs on from it.
    if not real.any():
        return EARLIEST, LATEST
    days, counts = days[real], counts[real]
    last = _last_of_body(days, counts, 30)
    body = days <= last
    return -_last_of_body(-days[body][::-1], counts[body][::-1], YEAR), last


def _last_of_body(days: Array, counts: Array, silence: int) -> int:
    total, gaps = counts.sum(), np.diff(days)
    few = max(1, min(5, total // 20), total // 1000)
    beyond = total - np.cumsum(counts)[:-1]
    for i in np.flatnonzero((beyond <= few) & (gaps > silence)):
        # Gaps of over a year are other strays, at the far end.
        earlier = gaps[:i][(gaps[:i] <= YEAR) | (total - beyond[:i] > few)]
        if len(earlier) < 3:
            continue
        if gaps[i] > max(2 * earlier[-YEAR:].max(), 20 * earlier[-20:].mean()):
            return int(days[i])
    return int(days[-1])
