"""Past days on which to try a forecast out, and a sample of customers that makes it cheap."""

from dataclasses import replace
from datetime import date, timedelta
from weakref import WeakKeyDictionary

from patronage.dates import UNIT_DAYS, Span, shift
from patronage.reading.log import Orders
from patronage.summaries.orders import summarise_orders

CUTOFFS = 3
SHORTEST = Span(4, "week")
"""The least history to fit on."""
SAMPLE_PURCHASES = 80_000

_SAMPLES: WeakKeyDictionary[Orders, dict[date, Orders]] = WeakKeyDictionary()


def rolling_cutoffs(first_day: date, as_of: date, horizon: Span) -> list[date]:
    """The last day whose horizon has been seen, and earlier ones with half its history or more.

    Oldest first. Empty unless a third of the horizon, and `SHORTEST`, is left to fit on.
    """
    days = _days(horizon)
    if days > (as_of - first_day).days:
        return []
    latest = horizon.before(as_of)
    while horizon.after(latest) > as_of:  # A month after 28 February is 31 March.
        latest -= timedelta(days=1)
    history = (latest - first_day).days + 1
    if history < max(days / 3, _days(SHORTEST)):
        return []
    step = _whole(min(days, history / 2 / (CUTOFFS - 1)))
    cutoffs = {shift(latest, -n * step.count, step.unit) for n in range(CUTOFFS)}
    return sorted(day for day in cutoffs if (day - first_day).days + 1 >= _days(SHORTEST))


def testable_horizon(first_day: date, as_of: date, horizon: Span) -> Span | None:
    """`horizon` if the log is twice as long, else half the log; None if that is too short."""
    half = ((as_of - first_day).days + 1) / 2
    # A log that misses two years by a few days still deserves a test of a whole year.
    if _days(horizon) > 1.05 * half:
        horizon = _whole(half)
    return horizon if rolling_cutoffs(first_day, as_of, horizon) else None


def local_sample(orders: Orders, as_of: date) -> Orders:
    """The rows of some customers, in this process. A small local log is its own sample."""
    made = (summary for summary in orders.summaries.values() if summary.as_of == as_of)
    everyone = next(made, None) or summarise_orders(orders, as_of)
    engine, local = orders.engine, orders.engine.local
    size = max(everyone.customers * SAMPLE_PURCHASES // everyone.purchases, 1000)
    if size >= everyone.customers and engine is local:
        return orders
    samples = _SAMPLES.setdefault(orders, {})
    if as_of not in samples:
        columns = ["customer_id", "day", "amount", *["profit"] * orders.has_profit]
        columns += ["moment"] * bool(orders.traits)
        columns += [f"trait_{i}" for i in range(len(orders.traits))]
        rows = engine.fetch(f"""
            SELECT {", ".join(columns)} FROM {orders.table} WHERE customer_id IN (
                SELECT customer_id FROM {everyone.table} WHERE {everyone.sample(size)})""")
        copy = local.upload(rows)
        table = local.keep_by_customer(f"SELECT * FROM {copy} ORDER BY customer_id, day, amount")
        local.drop(copy)
        read = len(rows) if size < everyone.customers else orders.rows_read
        samples[as_of] = replace(orders, engine=local, table=table, rows_read=read)
    return samples[as_of]


def _days(span: Span) -> float:
    return span.count * UNIT_DAYS[span.unit]


def _whole(days: float) -> Span:
    """In months if there are two or more, else in weeks; at least one."""
    unit = "month" if days >= 2 * UNIT_DAYS["month"] else "week"
    return Span(max(int(days / UNIT_DAYS[unit] + 0.05), 1), unit)
