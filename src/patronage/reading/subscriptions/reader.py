"""Read a subscriber list, a cohort table or a retention curve, whichever it is."""

from collections.abc import Sequence
from typing import Any

from patronage.errors import InputError
from patronage.progress import step
from patronage.reading.headers import column_list, listed
from patronage.reading.sources.source import Source, open_source
from patronage.reading.subscriptions.clock import Clock
from patronage.reading.subscriptions.cohort_tables import read_cohort_tables
from patronage.reading.subscriptions.columns import is_list, list_columns
from patronage.reading.subscriptions.data import Subscriptions, parse_price
from patronage.reading.subscriptions.grids import grid_shape
from patronage.reading.subscriptions.lists import read_list


def read_subscriptions(
    source: Any,
    *,
    period: str | None = None,
    price: float | None = None,
    customer: str | None = None,
    start: str | None = None,
    end: str | None = None,
    tenure: str | None = None,
    ended: str | None = None,
    status: str | None = None,
    amount: str | None = None,
    quantity: str | None = None,
    interval: str | None = None,
    currency: str | None = None,
    keep: str | Sequence[str] = (),
    **opening: Any,
) -> Subscriptions:
    """Read files, a frame or a database, and account for every row.

    `period` is the billing period where the data lacks one, and `price` one payment for all. The
    other options are as for `read_orders`.
    """
    given = {"customer": customer, "start": start, "end": end, "tenure": tenure, "ended": ended}
    given |= {"status": status, "amount": amount, "quantity": quantity, "interval": interval}
    traits = column_list(keep)
    if isinstance(source, Subscriptions):
        if period or price or currency or opening or any(given.values()):
            raise InputError(
                "Give options for reading to read_subscriptions: this is read already."
            )
        if missing := [name for name in traits if name not in source.traits]:
            raise InputError(f"Read the data with keep={missing!r} to use those columns.")
        return source
    clock = Clock.parse(period) if period else None
    price = None if price is None else parse_price(price)
    opened = open_source(source, **opening)
    step(f"Reading {opened.name}")
    if start or end or ended or is_list(opened):
        columns = list_columns(opened, given | ({"amount": "none"} if price else {}))
        return read_list(opened, columns, traits, clock, price or 1.0, currency)
    if shape := grid_shape(opened, traits):
        return read_cohort_tables(opened, shape, clock, price)
    raise InputError(
        f"{opened.name} is not laid out in a known way. A subscriber list needs start and end "
        "dates (--start, --end) or a tenure and an ended flag (--tenure, --ended); a cohort table "
        f"needs cohort, tenure and active, or a column per period. It has {listed(opened.header)}."
    )


def holds_subscriptions(source: Source) -> bool:
    """As opposed to orders."""
    return is_list(source, strictly=True) or grid_shape(source, []) is not None
