"""One absurd row: a stray date is left out, and a huge amount is kept. Both are named."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patronage.dates import YEAR, from_day_number
from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.account import Account, Reason, leave_out, stray_days

MAX_YEARS = 100
HUGE = 1000
"""Times the mean of the other rows."""


class Extent(NamedTuple):
    account: Account
    first_day: int
    last_day: int


def within_reason(engine: Engine, name: str, account: Account, money: str | None) -> Extent:
    size = f"abs({money or 1})"
    days = engine.arrays(f"""
        SELECT day, count(*) AS n, CAST(sum({size}) AS DOUBLE) AS size, max({size}) AS most
        FROM {account.kept} GROUP BY day ORDER BY day""")
    if not len(days["day"]):
        why = " ".join(note.message for note in account.notes)
        raise InputError(f"{name} has no usable rows. {why} Check the columns that were chosen.")
    first, last = stray_days(days["day"], days["n"])
    inside = (days["day"] >= first) & (days["day"] <= last)
    if not inside.any() or last - first > MAX_YEARS * YEAR:
        raise InputError(
            f"{name}: the dates are not within {MAX_YEARS} years of one another, between 1901 and "
            "2098. Check --date and --date-format."
        )
    notes = list(account.notes)
    if not inside.all():
        dates = ", ".join(days["day"][~inside][:5].astype("M8[D]").astype(str))
        stray = f"day NOT BETWEEN {first} AND {last}"
        reason = Reason("stray_date", stray, f"dated far from all others ({dates})")
        left = leave_out(engine, account.kept, [reason], money)
        account, notes = replace(account, kept=left.kept), [*notes, *left.notes]
    top, others = np.argmax(days["most"] * inside), days["n"][inside].sum() - 1
    most = float(days["most"][top])
    if most * others > HUGE * (days["size"][inside].sum() - most) > 0:
        text = (
            f"A row of {most:,.2f} on {from_day_number(days['day'][top])} is over {HUGE:,} times "
            "the others' mean. It was kept: check that it is real."
        )
        notes.append(Note("huge_amount", text, 1, most))
    return Extent(replace(account, notes=tuple(notes)), first, last)
