"""Write benchmark inputs in other shapes and formats, from a plain order log.

python inputs.py SHAPE ORDERS.csv OUT
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import duckdb

from patronage import Table
from patronage.results.formats import write_table

PLAIN = "SELECT * FROM log"
# A number from 0 to 1 that stays the same for each customer.
LUCK = "(hash(customer_id) % 1000003 / 1000003)"
SHAPES = {
    "mostly one-time buyers": f"""SELECT * FROM log
        QUALIFY {LUCK} < 0.1
            OR row_number() OVER (PARTITION BY customer_id ORDER BY order_date) = 1""",
    "very heavy buyers": "SELECT * REPLACE (customer_id[:-2] AS customer_id) FROM log",
    "ten years": """SELECT * REPLACE (to_timestamp(1.4e9 + (epoch(order_date) - 1.64e9) * 10 / 3)
        ::TIMESTAMP_S AS order_date) FROM log""",
    "long text ids": """SELECT * REPLACE (md5(customer_id) || '@example.com' AS customer_id)
        FROM log""",
    "shuffled rows": "SELECT * FROM log ORDER BY hash(customer_id, order_date)",
    "many levels": f"SELECT *, 'place ' || floor(500 * {LUCK} ** 3)::INT AS place FROM log",
    "European": """SELECT customer_id AS Kunde, strftime(order_date, '%d.%m.%Y %H:%M') AS Datum,
        replace(amount::VARCHAR, '.', ',') || ' €' AS Betrag FROM log""",
    "first million": "SELECT * FROM log LIMIT 1000000",
    "Shopify": f"""
        SELECT '#' || n AS Name, customer_id || '@example.com' AS Email,
            if(line = 1, 'paid', NULL) AS "Financial Status", if(line = 1, 'USD', NULL) AS Currency,
            if(line = 1, round(amount / 11, 2), NULL) AS Taxes, if(line = 1, amount, NULL) AS Total,
            order_date || ' +0100' AS "Created at", 'Product ' || n % 97 AS "Lineitem name",
            NULL AS "Cancelled at", if(line = 1, 0, NULL) AS "Refunded Amount",
            {", ".join(f"if(line = 1, 'detail {i}', NULL) AS other_{i}" for i in range(69))}
        FROM (SELECT *, unnest(range(1, 2 + n % 3)) AS line
            FROM (SELECT *, row_number() OVER () AS n FROM log LIMIT 1000000))""",
}


def main() -> None:
    shape, orders, out = sys.argv[1:]
    duckdb.read_csv(orders).create_view("log")
    rows, suffix = duckdb.sql(SHAPES.get(shape, PLAIN)), Path(out).suffix
    if suffix == ".db":
        with closing(sqlite3.connect(out)) as database, database:
            database.execute("CREATE TABLE orders (customer_id, order_date, amount)")
            cells = rows.select("customer_id, order_date::VARCHAR, amount").fetchall()
            database.executemany("INSERT INTO orders VALUES (?, ?, ?)", cells)
    elif suffix == ".xlsx":
        write_table(Table.of(rows.to_arrow_table()), Path(out))
    else:
        separator = " (DELIMITER ';')" * (shape == "European")
        duckdb.sql(f"COPY rows TO '{out}'{separator}")


if __name__ == "__main__":
    main()
