"""The backtests that docs/decisions.md publishes. Run with -s to print its rows."""

import pandas as pd
import pytest
from support import real_data

import patronage as pt

LOGS = [
    "cdnow_master",
    "online_retail_ii",
    "charity_purchases",
    "afisha",
    "edible_grocery_panel",
    "grocery_elog",
]


@pytest.fixture(scope="module", params=LOGS)
def replay(request):
    """A run that has not seen the last year, or the last third of a log under three years."""
    path = real_data(f"{request.param}.parquet")
    log = pd.read_parquet(path).assign(date=lambda t: pd.to_datetime(t["date"]).dt.normalize())
    log["amount"] = log.get("amount", 1)
    first, last = log["date"].agg(["min", "max"])
    days = min(365, (last - first).days // 3)
    cutoff = last - pd.Timedelta(days=days)
    result = pt.value(path, as_of=cutoff.date(), horizon=f"{days}d", report=False)
    return request.param, result, log[log["date"] <= cutoff], log[log["date"] > cutoff], cutoff


def test_the_at_risk_list_finds_more_lost_revenue_than_recency(replay):
    name, result, past, future, cutoff = replay
    year = past[past["date"] > cutoff - pd.Timedelta(days=365)]
    spent = year.groupby("customer_id")["amount"].sum()
    lost = spent.where(~spent.index.isin(future["customer_id"]), 0)
    listed = result.at_risk.to_pandas()["customer_id"][: result.summary["customers"] // 20]

    # Recency gets its best chance: only those with something to lose, or only repeat buyers.
    silent = year.groupby("customer_id")["date"].max().sort_values(kind="stable").index
    repeaters = past.groupby("customer_id")["date"].nunique()[silent] > 1
    lists = listed, silent, silent[repeaters], spent.sort_values(ascending=False).index
    ours, *by_recency, by_spend = (lost.reindex(ids[: len(listed)]).sum() for ids in lists)
    figures = (len(listed), lost.sum(), ours, *by_recency, by_spend)
    print(f"\n| {name} | {cutoff.date()} |", " | ".join(f"{n:,.0f}" for n in figures), "|")
    assert ours > by_recency[0]


def test_future_customers_are_of_the_right_size(replay):
    name, result, past, future, cutoff = replay
    if "company" not in result.tables:
        assert "no amounts" in result.summary["unavailable"]["company"]
        return
    new = future[~future["customer_id"].isin(past["customer_id"])]
    months = result.company.to_pandas()
    expected, came = months["new_customer_revenue"].sum(), new["amount"].sum()
    figures = (months["new_customers"].sum(), new["customer_id"].nunique(), expected, came)
    print(f"\n| {name} | {cutoff.date()} |", " | ".join(f"{n:,.0f}" for n in figures), "|")
    negligible = 0.001 * result.summary["expected_revenue"]
    assert came / 3 <= expected <= came * 3 + negligible
