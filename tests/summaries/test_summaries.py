"""The SQL summary against a plain count in pandas, and ready tables."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.summaries.orders import calendar, summarise_orders


def random_log(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer_id": [f"c{n}" for n in rng.integers(0, 40, 900)],
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 200, 900), "D"),
            "amount": rng.choice([0.1, 0.2, -0.3, 0, 25.99, -10], 900),
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_histories_match_a_count_in_whole_cents(seed, engine):
    log, as_of = random_log(seed), pd.Timestamp("2023-06-15")
    seen = log[log["date"] <= as_of].assign(cents=lambda d: (d["amount"] * 100).round())
    days = seen.groupby(["customer_id", "date"])["cents"].sum().reset_index().query("cents > 0")
    summary = summarise_orders(pt.read_orders(log, engine=engine), as_of.date(), gaps=True)
    found = engine.fetch(f"SELECT * FROM {summary.table}").to_pandas().set_index("customer_id")
    assert set(found.index) == set(days["customer_id"])
    for who, own in days.groupby("customer_id"):
        row, first = found.loc[who], own["date"].min()
        assert (row["x"], row["t_x"]) == (len(own) - 1, (own["date"].max() - first).days)
        assert row["T"] == (as_of - first).days
        assert row["revenue"] == seen.loc[seen["customer_id"] == who, "cents"].sum() / 100
        assert row["spend"] == pytest.approx(own["cents"][1:].mean() / 100 if row["x"] else 0)
        assert row["litt"] == pytest.approx(np.log(own["date"].diff().dt.days[1:]).sum())


def test_periods_are_calendar_months_when_the_log_ends_with_one(engine):
    rows = [("a", "2024-01-31", 5), ("a", "2024-02-01", 7), ("a", "2024-02-29", 3)]
    log = pd.DataFrame([*rows, ("b", "2024-04-30", 1)], columns=["customer_id", "date", "amount"])
    found = pt.summarise(log, period="month", engine=engine).histories.to_pylist()
    assert [tuple(row.values()) for row in found] == [("a", 1, 1, 3, 10), ("b", 0, 0, 0, 0)]


def test_periods_end_on_the_as_of_day():
    table = calendar(date(2024, 1, 1), date(2024, 4, 30), date(2024, 3, 10), "month").to_pydict()
    assert np.unique(table["ago"], return_counts=True)[1].tolist() == [20, 31, 29, 31, 10]
    assert (table["ago"][0], table["ago"][-1]) == (2, -2)


@pytest.mark.parametrize(("unit", "days"), [("day", 1), ("weeks", 7)])
def test_a_ready_table_gives_the_logs_forecast(unit, days, engine):
    log = pt.simulate(customers=500)
    table = pt.summarise(log).histories.to_pandas()
    table[["recency", "T"]] /= days
    options = {"model": "bg-nbd", "report": False}
    ready = pt.value(table, time_unit=unit, engine=engine, **options)
    direct = pt.value(log, **options)
    for name in ("expected_purchases", "expected_revenue", "clv"):
        assert ready.summary[name] == pytest.approx(direct.summary[name], rel=1e-6)
    assert pt.value(table, time_unit=unit, model=direct.fit, report=False).summary[
        "clv"
    ] == pytest.approx(direct.summary["clv"])


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ((2, 5, 9), {}, "--time-unit"),
        ((2, 12, 9), {"time_unit": "day"}, "between 0 and T"),
        ((0, 3, 9), {"time_unit": "day"}, "recency must be 0"),
        ((1.5, 3, 9), {"time_unit": "day"}, "whole number"),
        ((2, 5.5, 9), {"time_unit": "month", "model": "bg-bb"}, "whole months"),
        ((2, 5, 9), {"time_unit": "day", "model": "bg-cnbd-k"}, "gaps between purchases"),
    ],
)
def test_a_ready_table_that_cannot_be_right_is_refused(row, options, message):
    table = pd.DataFrame([(1, 2, 8), row], columns=["frequency", "recency", "T"])
    with pytest.raises(pt.InputError, match=message):
        pt.fit(table, **options)
