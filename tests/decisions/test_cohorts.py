import numpy as np
import pandas as pd
import pytest

from patronage.decisions import order_history


def counted(log, until):
    rows = log[log["date"] <= until].assign(month=lambda t: t["date"].dt.strftime("%Y-%m"))
    return rows.assign(cohort=rows.groupby("customer_id")["month"].transform("min"))


def test_history_and_cohorts_equal_a_count_then_follow_the_forecast(log, value, engine):
    result, rows = value(log, as_of="2024-06-10", engine=engine), counted(log, "2024-06-10")
    history, months = result.history.to_pandas(), rows.groupby("month")
    np.testing.assert_allclose(history["revenue"], months["amount"].sum())
    assert history["active_customers"].tolist() == months["customer_id"].nunique().tolist()
    assert history["orders"].tolist() == months.size().tolist()
    assert history["partial"].tolist() == [False] * 29 + [True]

    curves = result.cohorts.to_pandas()
    actual = curves[curves["kind"] == "actual"].set_index(["cohort", "month"])
    cells = rows.groupby(["cohort", "month"])
    for column, found in (
        ("revenue", cells["amount"].sum()),
        ("active_customers", cells["customer_id"].nunique()),
    ):
        np.testing.assert_allclose(actual[column], found.reindex(actual.index, fill_value=0))
    assert (actual.loc[actual["age"] == 0, "retention"] == 1).all()

    customers = result.customers.to_pandas()
    joined = customers.groupby(customers["first_purchase"].dt.strftime("%Y-%m"))
    whole = joined["revenue"].mean() + joined["expected_revenue"].mean()
    ends = curves.groupby("cohort")["cumulative_revenue_per_customer"].last()
    np.testing.assert_allclose(ends, whole)


def test_a_sample_keeps_month_and_cohort_totals_exact(log, value, engine, monkeypatch):
    never_bought = pd.DataFrame(
        [("x", pd.Timestamp("2023-05-05"), -999.0, "")], columns=log.columns
    )
    exact = value(log).cohorts.to_pandas()
    monkeypatch.setattr(order_history, "EXACT_UP_TO", 1000)
    monkeypatch.setattr(order_history, "SAMPLE", 1500)
    result, rows = value(pd.concat([log, never_bought]), engine=engine), counted(log, "2025")
    assert result.summary["cohorts"]["sampled_customers"] == pytest.approx(1500, rel=0.1)
    by_month = rows.groupby("month")["amount"].sum()
    np.testing.assert_allclose(result.history.to_pandas()["revenue"], by_month)

    curves = result.cohorts.to_pandas()
    actual = curves[curves["kind"] == "actual"]
    by_cohort = rows.groupby("cohort")["amount"].sum()
    np.testing.assert_allclose(actual.groupby("cohort")["revenue"].sum(), by_cohort)
    np.testing.assert_allclose(actual.groupby("month")["revenue"].sum(), by_month, rtol=0.01)
    second_month = [table.loc[table["age"] == 1, "retention"].mean() for table in (curves, exact)]
    assert second_month[0] == pytest.approx(second_month[1], abs=0.03)


def test_a_refund_before_the_first_purchase_stays_in_the_totals(log, value):
    rows = [
        ("x", pd.Timestamp(day), amount, "")
        for day, amount in (("2022-01-01", -5.0), ("2023-03-03", 20.0))
    ]
    result = value(pd.concat([log, pd.DataFrame(rows, columns=log.columns)]))
    assert result.history.to_pandas()["revenue"].sum() == pytest.approx(log["amount"].sum() + 15)
