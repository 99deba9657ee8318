"""Rows that say again what another row says, as far as order ids can tell."""

from collections.abc import Sequence

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.reading.account import Reason
from patronage.reading.cells.reader import Cells
from patronage.reading.orders.columns import OrderColumns

# Two shops may both have an order 1001.
_ORDER = "order_id, customer_id, day, sign(stated)"
FILLED_DOWN = 0.9
"""If this share of the orders with several rows repeat one amount, it is the order's total."""


def find_repeats(cells: Cells, rows: str, columns: OrderColumns) -> tuple[str, list[Reason]]:
    """`rows` with the columns that the reasons need."""
    engine, files, reasons = cells.engine, [part.name for part in cells.source.parts], []
    tiebreak = ", ".join(engine.columns(f"SELECT * FROM {cells.sql}"))
    own_total = "abs(stated - unit_price * units) < 1e-2" if "unit_price" in columns else "FALSE"
    if engine.row(f"SELECT count(*) AS n FROM {rows} WHERE stated IS NULL")["n"]:
        rows = f"""(SELECT r.*, priced_id FROM {rows} AS r LEFT JOIN (
            SELECT DISTINCT order_id AS priced_id FROM {rows} WHERE stated IS NOT NULL
        ) AS priced ON order_id = priced_id)"""
        further = "stated IS NULL AND priced_id IS NOT NULL"
        words = "merged into their orders, whose totals are on another line"
        reasons.append(Reason("line_item", further, words, merged=True))
    several, alike = (1, 0) if columns.itemised else _several_rows(engine, rows, own_total)
    totals = alike > FILLED_DOWN * several
    if totals or (several and len(files) > 1):
        nth = f"row_number() OVER (PARTITION BY part, {_ORDER}, stated ORDER BY {tiebreak})"
        rows = f"(SELECT *, {nth} AS nth FROM {rows})"
    if len(files) > 1:
        # One order's lines may be split between two files.
        key = _ORDER + ", stated, nth" * (several and not totals)
        rows = f"""(SELECT *, min(age) OVER (PARTITION BY {key}) AS least_age
            FROM {rows} AS r JOIN {_ages(engine, rows, files)} ON part = aged_part)"""
        older = "order_id IS NOT NULL AND age > least_age"
        reasons.append(Reason("in_two_files", older, "of orders that a newer file has too"))
    if totals:
        again = "order_id IS NOT NULL AND stated IS NOT NULL AND nth > 1"
        reasons.append(Reason("repeated_total", again, "repeating an order's total"))
    return rows, reasons


def _several_rows(engine: Engine, rows: str, own_total: str) -> tuple[int, int]:
    """How many orders have several, and how many of those repeat an amount that is no line's."""
    seen = engine.row(f"""
        SELECT count(*) AS several, count(CASE WHEN alike THEN 1 END) AS alike FROM (
            SELECT min(stated) = max(stated)
                AND count(CASE WHEN {own_total} THEN 1 END) = 0 AS alike
            FROM {rows}
            WHERE stated > 0 AND order_id IS NOT NULL
            GROUP BY part, order_id, customer_id, day HAVING count(*) > 1) AS t""")
    return seen["several"], seen["alike"]


def _ages(engine: Engine, rows: str, files: Sequence[str]) -> str:
    """The file that reaches furthest is the newest, and knows best what became of an order."""
    found = engine.fetch(f"SELECT part, max(day) AS last FROM {rows} GROUP BY part").to_pylist()
    found.sort(key=lambda row: (row["last"] or 0, files[row["part"]]), reverse=True)
    parts = [row["part"] for row in found]
    return engine.upload(pa.table({"aged_part": parts, "age": range(len(parts))}))
