"""Who placed each order, where the id alone does not say."""

from patronage.engines.base import Engine
from patronage.reading.account import Reason
from patronage.reading.orders.columns import OrderColumns

PLACEHOLDERS = "('0', '-1')"
"""Ids that shops give to every guest, but which may also be one real customer's."""
LEAST_SHARED = 20


def with_buyer(engine: Engine, rows: str, columns: OrderColumns) -> str:
    """`rows` with `customer_id`. A guest goes by their email, or by the id known to have it."""
    shared = is_shared_id(engine, rows, "customer")
    buyer = f"CASE WHEN {shared} OR {columns.layout.says('customer', 'guest')} THEN NULL"
    if "payee" in columns:
        buyer += " WHEN stated < 0 THEN payee"
    if "email" not in columns:
        return f"(SELECT *, {buyer} ELSE customer END AS customer_id FROM {rows})"
    rows = f"(SELECT *, {buyer} ELSE customer END AS own_id FROM {rows})"
    return f"""(
        SELECT r.*, coalesce(own_id, known_id, email) AS customer_id FROM {rows} AS r LEFT JOIN (
            SELECT email AS known_email, min(own_id) AS known_id FROM {rows}
            WHERE email IN (SELECT email FROM {rows} WHERE own_id IS NULL)
            GROUP BY email HAVING min(own_id) = max(own_id)
        ) AS known ON email = known_email)"""


def is_shared_id(engine: Engine, rows: str, column: str) -> str:
    """A SQL condition for a placeholder that has far more rows than any real customer."""
    is_one = f"{column} IN {PLACEHOLDERS}"
    count = engine.row(f"SELECT count(*) AS n FROM {rows} WHERE {is_one}")["n"]
    if count < LEAST_SHARED:
        return "FALSE"
    most = engine.row(f"""SELECT max(n) AS n FROM (
        SELECT count(*) AS n FROM {rows} WHERE NOT {is_one} GROUP BY {column}) AS t""")["n"]
    return is_one if count > 3 * (most or count) else "FALSE"


def no_customer(shared: str = "FALSE") -> Reason:
    return Reason("no_customer", f"customer_id IS NULL OR {shared}", "with no customer")
