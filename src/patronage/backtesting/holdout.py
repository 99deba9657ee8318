"""What each customer known at a cut-off had done by then, and went on to do."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array
from patronage.dates import day_number
from patronage.forecasting.plan import Plan
from patronage.reading.log import Orders
from patronage.summaries.orders import calendar, summarise_orders
from patronage.summaries.summary import Summary


@dataclass(frozen=True)
class Holdout:
    """`table` has a row for each customer of `past`:

    - `customer_id`, and `x`, `t_x`, `T` and `spend` as in `past`;
    - `next_purchases`, `next_periods` (those with a purchase) and `next_revenue`, over the horizon;
    - `last_purchases`, `last_periods` and `last_revenue`, over the `window` before the cut-off,
      without the period of the first purchase;
    - `silence_then` and `bought_since`: the same experiment in small, wholly before the cut-off.
    """

    plan: Plan
    past: Summary
    """In whole periods."""
    table: str
    periods_ahead: float
    months: dict[str, Array]
    """`purchases`, `periods` and `revenue` in each of the plan's months."""
    joiners: dict[str, Any]
    """`customers`, `purchases` and `revenue` of those who first bought after the cut-off."""

    @property
    def window(self) -> int:
        return _window(self.periods_ahead)

    @property
    def measure(self) -> str:
        """What forecasts are judged on."""
        return "revenue" if self.past.has_amounts else "purchases"

    @property
    def typical_amount(self) -> float:
        return self.past.purchase


def hold_out(orders: Orders, plan: Plan, period: str) -> Holdout:
    """`orders` must come from `with_ledger`."""
    engine, past = orders.engine, summarise_orders(orders, plan.start, period=period)
    ahead = plan.on_clock(plan.horizon, period, discrete=True)
    days = _days(orders.first_day, plan, period)
    split = max(min(_window(ahead), int(days["ago"].max()) // 2), 1)
    dated = engine.upload(pa.table(days))
    rows = f"""(
        SELECT *, bought AND coalesce(previous < period_start, TRUE) AS opens_period
        FROM {orders.ledger} JOIN {dated} USING (day)) AS days"""

    def flows(prefix: str, when: str) -> str:
        return f"""count(CASE WHEN {when} AND bought THEN 1 END) AS {prefix}purchases,
            count(CASE WHEN {when} AND opens_period THEN 1 END) AS {prefix}periods,
            sum(CASE WHEN {when} THEN amount ELSE 0 END) AS {prefix}revenue"""

    customers = f"(SELECT customer_id, x, t_x, T, spend FROM {past.table}) AS past"
    table = engine.keep(f"""
        SELECT customer_id, x, t_x, T, spend, {flows("next_", "ago < 0")},
            {flows("last_", f"ago >= 0 AND ago < least(T, {_window(ahead)})")},
            coalesce(min(CASE WHEN bought AND ago >= {split} THEN ago END) - {split}, -1)
                AS silence_then,
            T - t_x < {split} AS bought_since
        FROM {rows} JOIN {customers} USING (customer_id)
        GROUP BY customer_id, x, t_x, T, spend""")
    later = engine.arrays(f"""
        SELECT CASE WHEN x IS NULL THEN -1 ELSE month END AS place, {flows("", "TRUE")},
            count(CASE WHEN bought AND previous IS NULL THEN 1 END) AS customers
        FROM {rows} LEFT JOIN {customers} USING (customer_id) WHERE ago < 0 GROUP BY 1""")
    engine.drop(dated)
    place = later.pop("place") + 1
    sums = {k: np.bincount(place, v, len(plan.months) + 1) for k, v in later.items()}
    months = {name: sums[name][1:] for name in ("purchases", "periods", "revenue")}
    joiners = {name: int(sums[name][0]) for name in ("customers", "purchases")}
    return Holdout(plan, past, table, ahead, months, joiners | {"revenue": sums["revenue"][0]})


def _window(periods_ahead: float) -> int:
    return max(round(periods_ahead), 1)


def _days(first: date, plan: Plan, period: str) -> dict[str, Array]:
    """Each `day` up to the horizon's end: periods `ago`, that period's start, the plan's month."""
    periods = calendar(first, plan.end, plan.start, period)
    day, ago = periods["day"].to_numpy(), periods["ago"].to_numpy()
    return {
        "day": day,
        "ago": ago,
        "period_start": day[np.searchsorted(-ago, -ago)],
        "month": np.searchsorted([day_number(end) for end in plan.month_ends], day),
    }
