"""Apply an export's rules, and account for each row that they leave out."""

from collections.abc import Iterator
from dataclasses import replace

from patronage.engines.base import Engine
from patronage.notes import Note
from patronage.reading.account import (
    Account,
    Reason,
    currencies,
    leave_out,
    mixed_currencies,
    other_currency,
)
from patronage.reading.orders import money
from patronage.reading.orders.buyers import no_customer, with_buyer
from patronage.reading.orders.columns import OrderColumns
from patronage.reading.orders.repeats import find_repeats
from patronage.reading.sources.source import Source

NO_DATE = Reason("no_date", "day IS NULL", "with no date")


def no_amount(column: str) -> Reason:
    return Reason("no_amount", f"{column} IS NULL", "with no amount")


def clean(source: Source, cells: str, columns: OrderColumns, currency: str | None) -> Account:
    """The kept rows have the roles' columns, `customer_id`, and those of `money.with_net`."""
    engine = source.engine
    unsold = list(_unsold(columns))
    sold = f"(SELECT * FROM {cells} WHERE NOT ({' OR '.join(r.where for r in unsold) or 'FALSE'}))"
    converting, foreign = _one_currency(source, sold, columns, currency)
    rows = with_buyer(engine, money.with_net(cells, columns, converting), columns)
    reasons: list[Reason] = []
    if "order" in columns:
        tiebreak = ", ".join(engine.columns(f"SELECT * FROM {cells}"))
        files = [part.name for part in source.parts]
        rows, reasons = find_repeats(engine, rows, files, columns.itemised, tiebreak)
    reasons += [*unsold, *foreign, no_customer(), NO_DATE, no_amount("stated")]
    if "status" in columns and "amount" in columns:
        rows, refunded = _refunded_whole(engine, rows, columns)
        reasons += refunded
    account = leave_out(engine, rows, reasons, "stated" if "amount" in columns else None)
    if converting:
        text = f"The orders are in several currencies, so {columns.names['converted']!r} was used."
        return replace(account, notes=(Note("converted", text), *account.notes))
    return account


def _unsold(columns: OrderColumns) -> Iterator[Reason]:
    says = columns.layout.says
    if "status" in columns:
        yield Reason("failed", says("status", "failed"), "marked as failed, voided or cancelled")
    if "cancelled" in columns:
        yield Reason("cancelled", "cancelled IS NOT NULL", "of cancelled orders")
    if "kind" in columns:
        other = says("kind", "other_kind")
        if columns.layout.ledger and "amount" in columns:
            # The owner's own purchases, and refunds of them.
            other += f" OR coalesce((amount < 0) <> {says('kind', 'refund_kind')}, FALSE)"
        yield Reason("not_a_sale", f"({other})", "of neither a sale nor its refund")


def _one_currency(
    source: Source, sold: str, columns: OrderColumns, wanted: str | None
) -> tuple[bool, list[Reason]]:
    """Whether to use the converted amounts, and which rows are in an unwanted currency."""
    if wanted and wanted.strip().lower() == "any":
        return False, []
    codes = currencies(source.engine, sold) if "currency" in columns else []
    if wanted:
        return False, [other_currency(source.name, codes, wanted)]
    if len(codes) > 1 and "converted" in columns:
        if "converted_currency" not in columns:
            return True, []
        codes = currencies(source.engine, sold, "converted_currency")
        if len(codes) == 1:
            return True, []
    if len(codes) > 1:
        raise mixed_currencies(source.name, codes)
    return False, []


def _refunded_whole(engine: Engine, rows: str, columns: OrderColumns) -> tuple[str, list[Reason]]:
    """Orders whose status alone says that they were refunded: no column or row gives the money."""
    marked = f"{columns.layout.says('status', 'refunded')} AND net > 0 AND net = untaxed"
    if not engine.row(f"SELECT count(*) AS n FROM {rows} WHERE {marked}")["n"]:
        return rows, []
    rows = f"""(SELECT r.*, repaid_id FROM {rows} AS r LEFT JOIN (
        SELECT DISTINCT customer_id AS repaid_id FROM {rows} WHERE net < 0
    ) AS repaid ON customer_id = repaid_id)"""
    return rows, [Reason("refunded", f"{marked} AND repaid_id IS NULL", "marked as refunded")]
