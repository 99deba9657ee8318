"""An order log by cohort and month, in one pass over its rows."""

import math
from datetime import date

import numpy as np

from patronage.arrays import Array
from patronage.dates import day_number, from_day_number
from patronage.decisions.base import Timeline, month_index, months_between, ratio
from patronage.forecasting.forecaster import Forecast
from patronage.reading.log import Orders
from patronage.summaries.summary import Summary

EXACT_UP_TO = 200_000
SAMPLE = 50_000
"""Customers who stand for a base larger than `EXACT_UP_TO`."""
BALANCING_ROUNDS = 50


def order_timeline(orders: Orders, summary: Summary, forecast: Forecast) -> Timeline:
    engine, as_of = orders.engine, summary.as_of
    assert as_of
    joined = engine.arrays(f"""
        SELECT first_day, count(*) AS customers, sum(revenue) AS revenue
        FROM {summary.table} AS customers GROUP BY first_day ORDER BY first_day""")
    start = from_day_number(joined["first_day"][0])
    months = months_between(start, as_of)
    sizes = _by_month(joined["first_day"], joined["customers"], months)
    exact = summary.customers <= EXACT_UP_TO
    among = "TRUE" if exact else summary.sample(SAMPLE)
    revenue, active, placed = _cells(orders, summary, among, start, len(months))
    seen = active.diagonal()
    weights = ratio(sizes, seen)[:, None]
    monthly = {"revenue": revenue.sum(axis=0), "orders": placed.sum(axis=0)}
    if not exact:
        monthly = _monthly_totals(orders, summary, months)
        by_cohort = _by_month(joined["first_day"], joined["revenue"], months)
        revenue = _balanced(revenue * np.nan_to_num(weights), monthly["revenue"], by_cohort)
    return Timeline(
        start,
        as_of,
        sizes,
        revenue,
        active * weights,
        monthly,
        forecast.cohorts["expected_revenue"],
        sampled_customers=None if exact else int(seen.sum()),
    )


def _is_order(orders: Orders) -> str:
    return "amount >= 0" if orders.count_free_orders else "amount > 0"


def _cells(orders: Orders, summary: Summary, among: str, start: date, months: int) -> Array:
    """Revenue, buyers and orders. A refund from before the first purchase counts on its day."""
    assert summary.as_of
    found = orders.engine.arrays(f"""
        SELECT cohort, month, sum(amount) AS revenue, count(DISTINCT buyer) AS buyers,
            count(buyer) AS orders
        FROM (
            SELECT cohort, greatest({month_index("day", start)}, cohort) AS month, amount,
                CASE WHEN {_is_order(orders)} THEN customer_id END AS buyer
            FROM {orders.table} AS orders JOIN (
                SELECT customer_id, {month_index("first_day", start)} AS cohort
                FROM {summary.table} AS customers WHERE {among}
            ) AS cohorts USING (customer_id)
            WHERE day <= {day_number(summary.as_of)}
        ) AS placed GROUP BY cohort, month""")
    cells = np.zeros((3, months, months))
    cells[:, found["cohort"], found["month"]] = found["revenue"], found["buyers"], found["orders"]
    return cells


def _monthly_totals(orders: Orders, summary: Summary, months: Array) -> dict[str, Array]:
    assert summary.as_of

    def by_day(among: str, until: date) -> dict[str, Array]:
        return orders.engine.arrays(f"""
            SELECT day, sum(amount) AS revenue,
                count(CASE WHEN {_is_order(orders)} THEN 1 END) AS orders
            FROM {orders.table} WHERE day <= {day_number(until)} AND {among}
            GROUP BY day ORDER BY day""")

    days = by_day("TRUE", summary.as_of)
    if not math.isclose(days["revenue"].sum(), summary.revenue):
        # Some rows belong to people who never bought. Only then is the costlier query needed.
        buyers = f"customer_id IN (SELECT customer_id FROM {summary.table} AS customers)"
        days = by_day(buyers, summary.as_of)
    return {name: _by_month(days["day"], days[name], months) for name in ("revenue", "orders")}


def _by_month(days: Array, values: Array, months: Array) -> Array:
    index = (days.astype("datetime64[D]").astype("datetime64[M]") - months[0]).astype(int)
    return np.bincount(index.clip(0), values, len(months))


def _balanced(cells: Array, by_month: Array, by_cohort: Array) -> Array:
    """Move a sample's cells, each in proportion to its size, until they fit the exact totals."""
    possible = np.triu(np.outer(np.abs(by_cohort), np.abs(by_month)))
    floor = 1e-6 * possible / max(np.abs(by_month).sum(), 1e-300)
    for _ in range(BALANCING_ROUNDS):
        for axis, totals in ((0, by_month), (1, by_cohort)):
            sizes = np.abs(cells) + floor
            shares = np.nan_to_num(ratio(sizes, sizes.sum(axis, keepdims=True)))
            cells = cells + shares * np.expand_dims(totals - cells.sum(axis), axis)
    return cells
