"""Read an order log, as exported."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from patronage.dates import from_day_number
from patronage.errors import InputError
from patronage.progress import step
from patronage.reading.account import leave_out
from patronage.reading.cells.reader import Cells
from patronage.reading.cells.typed import store_cells
from patronage.reading.headers import column_list
from patronage.reading.log import Orders
from patronage.reading.orders import money
from patronage.reading.orders.buyers import is_shared_id, no_customer
from patronage.reading.orders.cleaning import NO_DATE, clean, no_amount
from patronage.reading.orders.columns import OrderColumns, find_columns
from patronage.reading.orders.extremes import Extent, within_reason
from patronage.reading.sources.source import Source, open_source

_HINTS = {"item", "unit_price"}
_PLAIN = {"customer", "date", "amount", "quantity", "item"}


def read_orders(
    source: Any,
    *,
    customer: str | None = None,
    date: str | None = None,
    amount: str | None = None,
    quantity: str | None = None,
    tax: str | None = None,
    refund: str | None = None,
    cost: str | None = None,
    profit: str | None = None,
    status: str | None = None,
    order: str | None = None,
    currency: str | None = None,
    keep: str | Sequence[str] = (),
    count_free_orders: bool = False,
    **opening: Any,
) -> Orders:
    """Read files, a frame or a database, and account for every row.

    Columns are recognised from the header. Name one to overrule that, or say "none" to ignore it.
    `currency` takes only the orders in one currency. `keep` names further columns, to group by or
    to use as covariates. `opening` holds `engine`, `sheet`, `table`, `query`, `encoding`,
    `date_format`, `time_zone` and `decimal`.
    """
    opened = open_source(source, **opening)
    step(f"Reading {opened.name}")
    given = {"customer": customer, "date": date, "amount": amount, "quantity": quantity, "tax": tax}
    given |= {"refund": refund, "cost": cost, "profit": profit, "status": status, "order": order}
    columns = find_columns(opened, given)
    traits = column_list(keep)
    names = [opened.find(name) for name in traits]
    if set(columns.names) <= _PLAIN and not currency:
        cells, extent, has_profit = *_plain(opened, columns, names), False
    else:
        cells, extent, has_profit = _export(opened, columns, names, currency)
    account, notes = extent.account, [*cells.notes, *columns.layout.notes]
    return Orders(
        opened.engine,
        account.kept,
        opened.name,
        from_day_number(extent.first_day),
        from_day_number(extent.last_day),
        {role: name for role, name in columns.names.items() if role not in _HINTS},
        account.rows + cells.skipped,
        account.amount,
        (*notes, *account.notes),
        has_amounts="amount" in columns,
        has_profit=has_profit,
        traits=tuple(traits),
        count_free_orders=count_free_orders,
    )


def _plain(source: Source, columns: OrderColumns, traits: list[str]) -> tuple[Cells, Extent]:
    """No row depends on another, so the rows go straight to their final place."""
    engine, amount = source.engine, "amount" if "amount" in columns else None
    select = f"customer AS customer_id, day, {money.stated(columns)} AS amount{_traits(traits)}"
    cells, table = store_cells(
        source,
        columns.wanted(traits),
        lambda cells: (cells, engine.keep_by_customer(f"SELECT {select} FROM {cells.sql}")),
    )
    _check_unit(cells, columns)
    nobody = no_customer(is_shared_id(engine, table, "customer_id"))
    account = leave_out(engine, table, [nobody, NO_DATE, no_amount("amount")], amount)
    return cells, within_reason(engine, source.name, account, amount)


def _export(
    source: Source, columns: OrderColumns, traits: list[str], currency: str | None
) -> tuple[Cells, Extent, bool]:
    engine, wanted = source.engine, columns.wanted(traits)
    roles = ", ".join(["part", *wanted.columns, *["day_moment"] * bool(traits)])
    cells, staged = store_cells(
        source, wanted, lambda cells: (cells, engine.keep(f"SELECT {roles} FROM {cells.sql}"))
    )
    _check_unit(cells, columns)
    account = clean(replace(cells, sql=staged), columns, currency)
    finals = ["customer_id", "day", "stated", "untaxed", "net", *wanted.numbers]
    finals += [name for name in roles.split(", ") if name.startswith(("trait", "day_"))]
    cleaned = engine.keep(f"SELECT {', '.join(finals)} FROM {account.kept}")
    engine.drop(staged)
    account = replace(account, kept=cleaned)
    extent = within_reason(engine, source.name, account, "stated" if "amount" in columns else None)
    kept = extent.account.kept
    notes = (*extent.account.notes, *money.deductions(engine, kept, columns))
    profit = money.profit(engine, kept, columns, cells.units.get("profit"))
    table = engine.keep_by_customer(f"""
        SELECT customer_id, day, net AS amount{f", {profit} AS profit" * bool(profit)}
            {_traits(traits)}
        FROM {kept}""")
    engine.drop(cleaned)
    account = replace(extent.account, kept=table, notes=notes)
    return cells, extent._replace(account=account), bool(profit)


def _traits(names: list[str]) -> str:
    each = [f", coalesce(trait_{i}, '') AS trait_{i}" for i in range(len(names))]
    return ", coalesce(day_moment, 0) AS moment" * bool(names) + "".join(each)


def _check_unit(cells: Cells, columns: OrderColumns) -> None:
    if cells.units.get("amount") == "%":
        raise InputError(
            f"{cells.source.name}: {columns.names['amount']!r} holds percentages, not money. "
            "Name the right column with --amount."
        )
