"""Apply an export's rules, and account for each row that they leave out."""

from collections.abc import Iterator
from dataclasses import replace

from patronage.engines.base import Engine
from patronage.notes import Note
from patronage.reading.account import (
    Account,
    Reason,
    leave_out,
)
from patronage.reading.cells.reader import Cells
from patronage.reading.currencies import currencies, one_currency
from patronage.reading.headers import NO, is_yes, listed
from patronage.reading.orders import money
from patronage.reading.orders.buyers import no_customer, with_buyer
from patronage.reading.orders.columns import OrderColumns
from patronage.reading.orders.repeats import find_repeats

NO_DATE = Reason("no_date", "day IS NULL", "with no date")


def no_amount(column: str) -> Reason:
    return Reason("no_amount", f"{column} IS NULL", "with no amount")


def clean(cells: Cells, columns: OrderColumns, currency: str | None) -> Account:
    """The kept rows have the roles' columns, `customer_id`, and those of `money.with_net`."""
    engine, unsold = cells.engine, list(_unsold(columns))
    is_unsold = " OR ".join(reason.where for reason in unsold) or "FALSE"
    sold = f"(SELECT * FROM {cells.sql} WHERE NOT ({is_unsold}))"
    converting, foreign = _currency(cells, sold, columns, currency)
    rows = with_buyer(engine, money.with_net(cells, columns, converting), columns)
    reasons: list[Reason] = []
    if "order" in columns:
        rows, reasons = find_repeats(cells, rows, columns)
    reasons += [*unsold, *foreign, no_customer(), NO_DATE, no_amount("stated")]
    if "amount" in columns and ("status" in columns or "refunded" in columns):
        rows, refunded = _refunded_whole(engine, rows, columns)
        reasons += refunded
    account = leave_out(engine, rows, reasons, "stated" if "amount" in columns else None)
    notes = list(account.notes)
    if converting:
        text = f"The orders are in several currencies, so {columns.names['converted']!r} was used."
        notes.append(Note("converted", text))
    if "status" in columns and not columns.layout.marks:
        notes += _statuses(engine, account.kept)
    return replace(account, notes=tuple(notes))


def _statuses(engine: Engine, rows: str) -> list[Note]:
    """Shops invent their own, so the user should see which were taken for sales."""
    found = engine.fetch(f"""
        SELECT lower(status) AS status FROM {rows} WHERE status IS NOT NULL
        GROUP BY lower(status) ORDER BY count(*) DESC, 1 LIMIT 13""")["status"].to_pylist()
    text = f"Orders marked {listed(found)} were counted. Remove any that were not sales."
    return [Note("statuses", text)] * (1 < len(found) < 13)


def _unsold(columns: OrderColumns) -> Iterator[Reason]:
    says = columns.layout.says
    if "status" in columns:
        yield Reason("failed", says("status", "failed"), "marked as failed, voided or cancelled")
    if "cancelled" in columns:
        yield Reason("cancelled", f"NOT {is_yes('cancelled', NO + '|')}", "of cancelled orders")
    if "kind" in columns:
        other = says("kind", "other_kind")
        if columns.layout.ledger and "amount" in columns:
            # The owner's own purchases, and refunds of them.
            other += f" OR coalesce((amount < 0) <> {says('kind', 'refund_kind')}, FALSE)"
        yield Reason("not_a_sale", f"({other})", "of neither a sale nor its refund")


def _currency(
    cells: Cells, sold: str, columns: OrderColumns, wanted: str | None
) -> tuple[bool, list[Reason]]:
    """Whether to use the converted amounts, and which rows are in an unwanted currency."""

    def codes(role: str) -> list[str]:
        return currencies(cells.engine, sold, role) if role in columns else []

    own = codes("currency")
    converting = not wanted and len(own) > 1 and "converted" in columns
    in_use = codes("converted_currency") if converting else own
    return converting, one_currency(cells.source.name, in_use, "currency", wanted)


def _refunded_whole(engine: Engine, rows: str, columns: OrderColumns) -> tuple[str, list[Reason]]:
    """Orders that are only marked as refunded: no column and no row gives the money."""
    marks = [columns.layout.says("status", "refunded")] * ("status" in columns)
    marks += [is_yes("refunded")] * ("refunded" in columns)
    marked = f"({' OR '.join(marks)}) AND net > 0 AND net = untaxed"
    if not engine.row(f"SELECT count(*) AS n FROM {rows} WHERE {marked}")["n"]:
        return rows, []
    refunds = f"(SELECT * FROM {rows} WHERE net < 0)"
    for i, key in enumerate(["round(abs(stated), 2)", *["order_id"] * ("order" in columns)]):
        rows = f"""(SELECT r.*, payer_{i} FROM {rows} AS r LEFT JOIN (
            SELECT DISTINCT customer_id AS payer_{i}, {key} AS repaid FROM {refunds}
        ) AS refunds ON customer_id = payer_{i} AND {key} = repaid)"""
        marked += f" AND payer_{i} IS NULL"
    return rows, [Reason("refunded", marked, "marked as refunded")]
