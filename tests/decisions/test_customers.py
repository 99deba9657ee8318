"""Segments, the at-risk list, concentration and the recency map, against counts in pandas."""

import numpy as np
import pandas as pd
import pytest

import patronage as pt

END = pd.Timestamp("2024-12-31")


def with_buyers(log, **buyers):
    """Each is (days silent, days between purchases, purchases, amount)."""
    rows = [
        (name, END - pd.Timedelta(days=silent + gap * i), amount, "Social")
        for name, (silent, gap, count, amount) in buyers.items()
        for i in range(count)
    ]
    return pd.concat([log, pd.DataFrame(rows, columns=log.columns)])


def test_tables_agree_with_the_customers(log, value, engine):
    result = value(log, engine=engine, margin=0.4)
    customers = result.customers.to_pandas()

    segments = result.segments.to_pandas().set_index("segment").sort_index()
    grouped = customers.groupby("segment")
    assert segments["customers"].to_dict() == grouped.size().to_dict()
    for name in ("revenue", "expected_revenue", "clv"):
        np.testing.assert_allclose(segments[name], grouped[name].sum())
    tiers = segments.groupby("value")["share_of_customers"].sum()
    assert tiers.to_dict() == pytest.approx({"high": 0.2, "middle": 0.3, "low": 0.5}, abs=0.005)

    curve = result.concentration.to_pandas()
    for column, name in (("clv", "share_of_value"), ("revenue", "share_of_revenue")):
        held = np.sort(customers[column])[::-1].cumsum() / customers[column].sum()
        tops = (curve["top_share_of_customers"] * len(customers)).round().astype(int)
        np.testing.assert_allclose(curve[name], held[tops - 1], atol=1e-4)

    silent = (END - customers["last_purchase"]).dt.days
    cells = result.recency_frequency.to_pylist()
    assert sum(cell["customers"] for cell in cells) == len(customers)
    for cell in cells:
        inside = customers[
            customers["purchases"].between(cell["purchases_from"], cell["purchases_to"])
            & silent.between(cell["days_silent_from"], cell["days_silent_to"])
        ]
        assert (len(inside), inside["clv"].mean()) == pytest.approx(
            (cell["customers"], cell["clv"])
        )


def test_at_risk_holds_those_who_are_slipping_away(log, value, engine):
    orders = with_buyers(
        log,
        slipping=(150, 50, 8, 9000.0),
        twice=(200, 1, 2, 500.0),
        regular=(20, 50, 8, 9000.0),
        once_long_ago=(900, 0, 1, 90000.0),
        left_long_ago=(600, 20, 10, 9000.0),
    )
    result = value(orders, engine=engine)
    listed = result.at_risk.to_pandas().set_index("customer_id")
    assert listed.index[0] == "slipping"
    assert not {"regular", "once_long_ago", "left_long_ago"} & set(listed.index)
    top = listed.iloc[0]
    assert top["reason"] == "Bought 8 times, about every 50 days, but has been silent for 150 days."
    assert top["yearly_revenue"] == pytest.approx(9000 * 365 / 50)
    assert listed["revenue_at_risk"].is_monotonic_decreasing
    assert listed["reason"].str.startswith("Bought twice, ").any()
    assert result.summary["at_risk"] == pytest.approx(
        {"customers": len(listed), "revenue_at_risk": listed["revenue_at_risk"].sum()}
    )
    segments = result.customers.to_pandas().set_index("customer_id")["segment"]
    assert set(segments[segments.str.endswith("at risk")].index) == set(listed.index)
    assert segments["left_long_ago"] == "high value, lapsed"


def test_row_order_changes_nothing_and_currency_scales_the_money(log, value):
    plain = value(log, margin=0.4, by="channel")
    other = log.sample(frac=1, random_state=1).assign(amount=lambda t: t["amount"] * 1000)
    scaled = value(other, margin=0.4, by="channel", cac=40_000)
    for table, same, money in (
        ("segments", "customers", "clv"),
        ("at_risk", "chance_of_loss", "revenue_at_risk"),
        ("acquisition_by", "payback_month", "value"),
        ("company", "new_customers", "total_revenue"),
    ):
        a, b = plain.tables[table].to_pandas(), scaled.tables[table].to_pandas()
        np.testing.assert_allclose(b[same], a[same], rtol=1e-6)
        np.testing.assert_allclose(b[money], a[money] * 1000, rtol=1e-5)


def test_without_amounts_no_money_is_made_up(log, value):
    result = value(log[["customer_id", "date"]])
    assert set(result.summary["unavailable"]) == {"concentration", "acquisition", "company"}
    assert "no amounts" in result.summary["unavailable"]["company"]
    assert "had no effect" in result.text
    columns = [column for table in result.tables.values() for column in table.columns]
    assert not [column for column in columns if "revenue" in column or column == "clv"]
    assert result.at_risk.to_pandas()["orders_at_risk"].is_monotonic_decreasing


def test_a_ready_table_gives_the_same_list_and_no_cohorts(log, value):
    table = pt.summarise(log).histories.to_pandas()
    table[["recency", "T"]] /= 7
    result = value(table, time_unit="week")
    assert set(result.summary["unavailable"]) == {"history", "cohorts", "acquisition", "company"}
    assert result.summary["acquisition"]["value"] == pytest.approx(
        result.summary["new_customer_value"]
    )
    reasons = [
        r.at_risk.to_pandas().set_index("customer_id")["days_silent"] for r in (result, value(log))
    ]
    shared = reasons[0].index.intersection(reasons[1].index)
    assert len(shared) > 0.97 * len(reasons[1]) > 0
    assert reasons[0][shared].tolist() == reasons[1][shared].tolist()


def test_what_each_kind_of_run_holds(log):
    bare = pt.value(log, model="bg-nbd", report=False)
    assert (set(bare.tables), bare.pages) == ({"customers", "forecast"}, {})
    quiet, full = pt.value(log, report=False), pt.value(log)
    assert {"segments", "at_risk", "cohorts", "acquisition", "company"} <= set(quiet.tables)
    assert not quiet.pages
    assert "verdict" not in quiet.summary
    assert {"sensitivity", "backtest"} <= set(full.tables) - set(quiet.tables)
    assert full.summary["verdict"]
    assert "report.html" in full.pages
    assert full.summary["company"] == pytest.approx(quiet.summary["company"])
