"""The door for purchase data, which is either an order log or a ready summary."""

from collections.abc import Mapping
from datetime import date
from inspect import signature
from typing import Any, TypeAlias

from patronage.dates import PERIODS, parse_as_of, parse_unit
from patronage.errors import InputError
from patronage.reading.log import Orders
from patronage.reading.orders.reader import read_orders
from patronage.reading.sources.source import refuse_options, take_source
from patronage.summaries.orders import summarise_orders
from patronage.summaries.ready_table import ready_columns, summarise_ready_table
from patronage.summaries.summary import Summary

Purchases: TypeAlias = Orders | Summary


def read_purchases(
    source: Any, *, time_unit: str | None = None, as_of: date | None = None, **reading: Any
) -> Purchases:
    """Read `source` unless that is done. `reading` holds the options of `read_orders`."""
    if isinstance(source, Orders | Summary):
        _check_already_read(source, reading)
        return source
    opened, reading = take_source(source, reading)
    if ready_columns(opened) and not reading.get("date"):
        refuse_options(reading.keys() - signature(read_orders).parameters)
        unit = time_unit and parse_unit(time_unit, "time unit")
        return summarise_ready_table(opened, unit, as_of, reading.get("customer"))
    return read_orders(opened, **reading)


def _check_already_read(data: Purchases, reading: dict[str, Any]) -> None:
    if missing := [name for name in reading.pop("keep", ()) if name not in data.traits]:
        raise InputError(f"Read the orders with keep={missing!r} to use those columns.")
    if reading:
        raise InputError(
            f"Give {', '.join(reading)} to read_orders: these orders are already read."
        )


def summary_of(
    data: Purchases,
    as_of: date | None,
    *,
    period: str | None = None,
    gaps: bool = False,
    extras: Mapping[str, str] | None = None,
) -> Summary:
    """Summarise a log as a model needs it, or check that a ready summary will do."""
    if isinstance(data, Orders):
        return summarise_orders(data, as_of, period=period, gaps=gaps, extras=extras)
    if as_of and as_of != data.as_of:
        raise InputError(f"{data.name} is already summarised, so it cannot be cut at {as_of}.")
    if period and not (data.discrete and data.unit == period):
        raise InputError(
            f"This model counts whole {period}s, but {data.name} does not. Give it an order log, "
            f"or a table whose frequency, recency and T are whole {period}s."
        )
    if extras:
        raise InputError(f"This model needs the order log, and {data.name} is only a summary.")
    if gaps and not data.engine.row(f"SELECT max(abs(litt)) AS n FROM {data.table}")["n"]:
        raise InputError(
            f"This model needs the gaps between purchases, which {data.name} lacks. Give it the "
            "order log, or a litt column: the sum of the logs of each customer's gaps."
        )
    return data


def summarise(
    source: Any, *, as_of: date | str | None = None, period: str | None = None, **reading: Any
) -> Summary:
    """One row per customer, in days or in a `period`. `.histories` is the familiar table."""
    day = parse_as_of(as_of)
    clock = period and parse_unit(period, "period", PERIODS)
    return summary_of(read_purchases(source, as_of=day, **reading), day, period=clock)
