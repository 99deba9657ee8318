"""One small shop and one small subscription business, for tests to write out in many ways."""

import csv
import io
from datetime import date, timedelta
from functools import cache

import numpy as np

import patronage as pt

PAPER_CURVE = [10000, 6309, 4679, 3816, 3264, 2891, 2621, 2407, 2230, 2072, 1944, 1834, 1733]
"""Survivors by tenure, from Fader and Hardie (2008), Table 1."""


@cache
def shop():
    """(order, email, day, amount) for 60 customers, each with at most one order a day."""
    rng, rows = np.random.default_rng(5), []
    for customer in range(60):
        days = np.unique(rng.integers(4 * customer, 420, rng.integers(1, 7)))
        for day in days:
            amount = round(float(rng.gamma(3, 500 if customer % 7 == 0 else 20)) + 1, 2)
            rows.append(
                (f"c{customer}@example.com", date(2023, 1, 1) + timedelta(int(day)), amount)
            )
    return [(1001 + i, *row) for i, row in enumerate(sorted(rows, key=lambda row: row[1]))]


def table(header, rows, delimiter=",", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, **{"lineterminator": "\n"} | dialect)
    writer.writerows([header.split(","), *rows])
    return text.getvalue()


def clean_log():
    return table("customer_id,date,amount", [row[1:] for row in shop()])


def expected_customers(rows=None):
    """Each customer's first day, last day, purchases and revenue, by plain counting."""
    found = {}
    for _, who, day, amount in rows or shop():
        first, _, count, total = found.get(who, (day, day, 0, 0))
        found[who] = (first, day, count + 1, round(total + amount, 2))
    return found


def customers_of(orders):
    summary = pt.summarise(orders)
    rows = summary.engine.fetch(f"""
        SELECT customer_id, date_from_unix_date(first_day) AS a, date_from_unix_date(last_day) AS b,
            purchases, revenue FROM {summary.table} AS t""").to_pylist()
    return {
        r["customer_id"]: (r["a"], r["b"], r["purchases"], round(r["revenue"], 2)) for r in rows
    }


def notes_of(data):
    return {note.reason: note for note in data.notes}


def add_months(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year=year, month=month + 1)


@cache
def subscribers():
    """(id, start, end or None, interval, price), as of 2024-12-28."""
    rng, rows, last = np.random.default_rng(3), [], date(2024, 12, 28)
    for number in range(400):
        start = last if not number else add_months(last, -int(rng.integers(1, 48)))
        start = start.replace(day=int(rng.integers(1, 29))) if number else start
        months = 12 if number % 4 == 3 else 1
        end = add_months(
            start, months * min(int(rng.geometric(rng.beta(1.2, 6 if months == 1 else 2))), 99)
        )
        interval, price = ("year", 200.0) if months == 12 else ("month", 20.0)
        rows.append(
            (f"s{number:03}@example.com", start, end if end <= last else None, interval, price)
        )
    return rows


def clean_list():
    return table("customer_id,start_date,end_date,interval,price", subscribers())


def paper_table(years=7):
    """The paper's seven cohorts as (cohort, tenure, active), seen for so many years."""
    return [(2001 + c, t, PAPER_CURVE[t]) for c in range(7) for t in range(years - c)]
