"""Read an order log."""

from collections.abc import Sequence
from typing import Any

from patronage.dates import from_day_number
from patronage.engines import open_engine
from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.progress import step
from patronage.reading.log import Orders
from patronage.reading.sources import Source, open_source


def read_orders(
    source: Any,
    *,
    customer: str | None = None,
    date: str | None = None,
    amount: str | None = None,
    keep: Sequence[str] = (),
    count_free_orders: bool = False,
    engine: Engine | str = "duckdb",
) -> Orders:
    """Read an order log from files or a frame."""
    opened = source if isinstance(source, Source) else open_source(source, open_engine(engine))
    step(f"Reading {opened.name}")

    def find(given: str | None, *names: str) -> str | None:
        return given or next((name for name in names if name in opened.header), None)

    customer, date = find(customer, "customer_id"), find(date, "date", "order_date")
    amount = find(amount, "amount")
    if not customer or not date:
        raise InputError(f"{opened.name}: name the columns with --customer and --date.")
    traits = "".join(
        f", coalesce(CAST({opened.column(name)} AS STRING), '') AS trait_{i}"
        for i, name in enumerate(keep)
    )
    table = opened.engine.keep_by_customer(f"""
        SELECT CAST({opened.column(customer)} AS STRING) AS customer_id,
            unix_date(CAST({opened.column(date)} AS DATE)) AS day,
            CAST({opened.column(amount) if amount else 1} AS DOUBLE) AS amount
            {", 0 AS moment" * bool(keep)}{traits}
        FROM {opened.sql}""")
    seen = opened.engine.row(
        f"SELECT min(day) AS low, max(day) AS high, count(*) AS n, sum(amount) AS m FROM {table}"
    )
    return Orders(
        opened.engine,
        table,
        opened.name,
        from_day_number(seen["low"]),
        from_day_number(seen["high"]),
        {"customer": customer, "date": date} | ({"amount": amount} if amount else {}),
        seen["n"],
        seen["m"] if amount else None,
        has_amounts=bool(amount),
        traits=tuple(keep),
        count_free_orders=count_free_orders,
    )
