"""The SQL that turns order rows into purchase days, and those into customers."""

from collections.abc import Mapping
from datetime import date

from patronage.dates import day_number
from patronage.reading.log import Orders

LOT = "substr(md5(customer_id), 1, 8) AS lot"
"""Each customer's place in a fixed shuffle, the same on every engine."""


def purchase_days(orders: Orders, rows: str, until: date, *, refunds: bool = True) -> str:
    """A row per customer and day: `customer_id`, `day`, `amount`, `bought`, perhaps `profit`.

    `rows` is `orders.table` or a part of it. A day is `bought` if it sums to more than rounding
    leaves of an order and its refund. `refunds=False` saves work when no amount is negative.
    """
    size = "sum(abs(amount))" if refunds else "sum(amount)"
    free = f" OR {size} = 0" * orders.count_free_orders
    return f"""
        SELECT customer_id, day, sum(amount) AS amount, sum(amount) > 1e-9 * {size}{free} AS bought
            {", sum(profit) AS profit" * orders.has_profit}
        FROM {rows} AS orders WHERE day <= {day_number(until)}
        GROUP BY customer_id, day"""


def linked_days(days: str) -> str:
    """Purchase days, each with the `previous` one."""
    previous = "lag(day) OVER (PARTITION BY customer_id, bought ORDER BY day)"
    return f"SELECT *, {previous} AS previous FROM ({days}) AS days"


def by_day(days: str, as_of: date, *, profit: bool, gaps: bool, extras: Mapping[str, str]) -> str:
    """Customers in continuous time, counted in days. `gaps` needs `linked_days`."""
    litt = "coalesce(sum(CASE WHEN bought THEN ln(day - previous) END), 0)" if gaps else "0e0"
    totals = f"""
        SELECT customer_id, count(*) AS days, count(CASE WHEN bought THEN 1 END) AS purchases,
            min(CASE WHEN bought THEN day END) AS first_day,
            max(CASE WHEN bought THEN day END) AS last_day,
            sum(amount) AS revenue, sum(CASE WHEN bought THEN amount END) AS gross,
            min_by(amount, CASE WHEN bought THEN day END) AS first_amount,
            {litt} AS litt
            {", sum(profit) AS profit" * profit}
            {"".join(f", {sql} AS {name}" for name, sql in extras.items())}
        FROM ({days}) AS days GROUP BY customer_id"""
    clock = "purchases - 1 AS x, last_day - first_day AS t_x, "
    return _finished(totals, f"{clock}{day_number(as_of)} - first_day AS T", profit, list(extras))


def by_period(days: str, calendar: str, *, profit: bool) -> str:
    """Customers in discrete time. `calendar` gives each `day` the whole periods `ago` it lies."""
    periods = f"""
        SELECT customer_id, ago, count(*) AS days, count(CASE WHEN bought THEN 1 END) AS purchases,
            min(CASE WHEN bought THEN day END) AS first_day,
            max(CASE WHEN bought THEN day END) AS last_day,
            sum(amount) AS revenue, sum(CASE WHEN bought THEN amount END) AS gross
            {", sum(profit) AS profit" * profit}
        FROM ({days}) AS days JOIN {calendar} USING (day) GROUP BY customer_id, ago"""
    totals = f"""
        SELECT customer_id, CAST(sum(days) AS BIGINT) AS days,
            CAST(sum(purchases) AS BIGINT) AS purchases,
            min(first_day) AS first_day, max(last_day) AS last_day,
            sum(revenue) AS revenue, sum(gross) AS gross, min_by(gross, first_day) AS first_amount,
            count(gross) AS periods, 0e0 AS litt,
            max(CASE WHEN purchases > 0 THEN ago END) AS first_ago,
            min(CASE WHEN purchases > 0 THEN ago END) AS last_ago
            {", sum(profit) AS profit" * profit}
        FROM ({periods}) AS periods GROUP BY customer_id"""
    return _finished(
        totals, "periods - 1 AS x, first_ago - last_ago AS t_x, first_ago AS T", profit, []
    )


def _finished(totals: str, clock: str, profit: bool, extras: list[str]) -> str:
    """Sums depend on row order in their last bits, so money keeps twelve significant digits."""
    money = ["revenue", "gross", "first_amount", *["profit"] * profit]
    scale = "power(10, 11 - floor(log10(greatest(gross, abs(revenue), 1e-100))))"
    rounded = f"""
        SELECT customer_id, days, purchases, first_day, last_day, {clock}, round(litt, 9) AS litt,
            {", ".join([*(f"round({name} * scale) / scale AS {name}" for name in money), *extras])}
        FROM (SELECT *, {scale} AS scale FROM ({totals}) AS totals) AS totals"""
    return f"""
        SELECT *, CASE WHEN x > 0 THEN (gross - first_amount) / x ELSE 0 END AS spend, {LOT},
            CASE WHEN gross > 0 THEN greatest(least(revenue / gross, 1), 0) ELSE 1 END AS kept
        FROM ({rounded}) AS customers"""


def with_traits(orders: Orders, customers: str) -> str:
    """Add each trait as it was on the customer's first order; ties go by the alphabet."""
    traits = [f"trait_{i}" for i in range(len(orders.traits))]
    firsts = ", ".join(f"min_by(o.{t}, (o.{t} = '', o.moment, o.{t})) AS {t}" for t in traits)
    return f"""
        SELECT * FROM {customers} JOIN (
            SELECT o.customer_id, {firsts}
            FROM {orders.table} AS o JOIN {customers} AS c
                ON o.customer_id = c.customer_id AND o.day = c.first_day
            WHERE o.amount >= 0 GROUP BY o.customer_id
        ) AS firsts USING (customer_id) ORDER BY customer_id"""
