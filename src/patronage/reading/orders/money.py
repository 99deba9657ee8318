"""From an export's money columns to one amount: in one currency, less tax and refunds."""

import re
from collections.abc import Iterator

from patronage.arrays import tidy
from patronage.engines.base import Engine, number
from patronage.notes import Note
from patronage.reading.cells.reader import Cells
from patronage.reading.orders.columns import OrderColumns


def stated(columns: OrderColumns) -> str:
    """SQL for a row's money as the export gives it, negative for a refund."""
    if "amount" not in columns:
        return "1e0"
    # A return may have a minus on both.
    product = "(CASE WHEN amount < 0 THEN amount * abs(quantity) ELSE amount * quantity END)"
    return product if "quantity" in columns else "amount"


def with_net(cells: Cells, columns: OrderColumns, converting: bool) -> str:
    """The rows with `stated`, `untaxed` and `net`, which is also less any refund column."""
    rows = cells.sql
    whole = "total" if "total" in columns else stated(columns)

    def share(part: str) -> str:
        return f"least(coalesce(abs({part}) / nullif(abs({whole}), 0), 0), 1)"

    money = "converted" if converting else stated(columns)
    if "kind" in columns and not columns.layout.ledger:
        refund = columns.layout.says("kind", "refund_kind")
        money = f"CASE WHEN {refund} THEN -abs({money}) ELSE {money} END"
    untaxed, net = f"stated * (1 - {share('tax')})" if "tax" in columns else "stated", "untaxed"
    if cells.units.get("tax") == "%" or re.fullmatch(r"\D*%\D*", columns.names.get("tax", "")):
        untaxed = "stated / (1 + coalesce(CASE WHEN tax > 1 THEN tax / 100 ELSE tax END, 0))"
    if "refund" in columns and _is_flag(cells):
        net = "CASE WHEN refund = 1 AND stated > 0 THEN 0 ELSE untaxed END"
    elif "refund" in columns:
        net = f"""CASE WHEN stated > 0 THEN untaxed * (1 - {share("refund")})
            WHEN stated = 0 THEN -abs(coalesce(refund, 0)) ELSE untaxed END"""
    for name, sql in {"stated": money, "untaxed": untaxed, "net": net}.items():
        rows = f"(SELECT *, {sql} AS {name} FROM {rows})"
    return rows


def _is_flag(cells: Cells) -> bool:
    """Whether the refund column holds only 1 and 0."""
    sums = cells.engine.row(f"SELECT count(*) AS n FROM {cells.sql} WHERE refund NOT IN (0, 1)")
    return not sums["n"]


def deductions(engine: Engine, rows: str, columns: OrderColumns) -> Iterator[Note]:
    """The money that `with_net` took off these rows."""
    if "tax" not in columns and "refund" not in columns:
        return
    sums = engine.row(
        f"SELECT sum(stated - untaxed) AS tax, sum(untaxed - net) AS refund FROM {rows}"
    )
    for role, words in {"tax": "Sales tax", "refund": "Refunds"}.items():
        if amount := tidy(sums[role] or 0):
            text = f"{words} of {amount:,.2f} in {columns.names[role]!r} taken off the orders."
            yield Note(f"{role}_column", text, amount=amount, left_out=True)


def profit(engine: Engine, rows: str, columns: OrderColumns, unit: str | None) -> str | None:
    """SQL for a row's profit. A row that does not say gets the margin of those that do."""
    if "cost" in columns or "unit_cost" in columns:
        cost = "cost" if "cost" in columns else "unit_cost * units"
        # Refunded goods give their cost back.
        own = f"net - abs({cost}) * coalesce(net / nullif(abs(untaxed), 0), 1)"
    elif "profit" in columns:
        own = _from_margin(engine, rows, columns.names["profit"], unit)
    else:
        return None
    known = engine.row(f"""
        SELECT sum(own) / nullif(sum(net), 0) AS margin
        FROM (SELECT {own} AS own, net FROM {rows}) AS t WHERE own IS NOT NULL""")["margin"]
    return None if known is None else f"coalesce({own}, net * {number(tidy(known))})"


def _from_margin(engine: Engine, rows: str, name: str, unit: str | None) -> str:
    """The column holds money, a share or a percentage."""
    seen = engine.row(f"""
        SELECT max(profit) AS most, avg(abs(stated)) AS typical,
            avg(CASE WHEN profit > stated AND stated > 0 THEN 1e0 ELSE 0e0 END) AS over
        FROM {rows} WHERE profit IS NOT NULL""")
    most, named = seen["most"] or 0, re.search(r"(?i)%|pct|percent|rate", name)
    if unit == "%" or (most <= 1 and (named or (seen["typical"] or 0) > 2)):
        return "net * profit"
    # No sale brings more profit than money.
    if named or (most <= 100 and (seen["over"] or 0) > 0.05):
        return "net * profit / 100"
    return "profit * coalesce(net / nullif(untaxed, 0), 1)"
