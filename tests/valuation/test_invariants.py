"""Rules that hold for any log and any model."""

import json

import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.forecasting.training import MODEL_NAMES

models = pytest.mark.parametrize("model", MODEL_NAMES)
MONEY = ["revenue", "expected_revenue", "clv"]


@pytest.fixture(scope="module")
def log():
    orders = pt.simulate("bg-cnbd-k", customers=700, seed=5).to_pandas()
    refunds = orders.sample(60, random_state=1).assign(date=lambda d: d["date"].shift(1).bfill())
    return pd.concat([orders, refunds.assign(amount=-0.3 * refunds["amount"])], ignore_index=True)


def customers(source, model, **options):
    return pt.value(source, model=model, report=False, **options).customers.to_pandas()


@models
def test_row_order_changes_nothing(log, model):
    shuffled = log.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        customers(shuffled, model), customers(log, model), check_exact=True
    )


@models
@pytest.mark.parametrize("rate", [100, 1 / 7300])
def test_another_currency_scales_the_money(log, model, rate):
    plain, other = customers(log, model), customers(log.assign(amount=log["amount"] * rate), model)
    np.testing.assert_allclose(other[MONEY], plain[MONEY] * rate, rtol=1e-6)
    np.testing.assert_allclose(other["expected_purchases"], plain["expected_purchases"], rtol=1e-6)


@models
def test_customers_months_and_summary_add_up(log, model, engine):
    options = {"horizon": "100d", "as_of": "2024-11-20", "margin": "40%", "engine": engine}
    result = pt.value(log, model=model, report=False, **options)
    each, months = result.customers.to_pandas(), result.forecast.to_pandas()
    assert months["month"].tolist() == ["2024-11", "2024-12", "2025-01", "2025-02"]
    for name in ("expected_purchases", "expected_revenue"):
        assert [each[name].sum(), months[name].sum()] == pytest.approx([result.summary[name]] * 2)
    assert each["clv"].sum() == pytest.approx(result.summary["clv"])
    assert (each["p_buy"] <= each["expected_purchases"] + 1e-9).all()
    account = result.summary["input"]
    assert account["rows"] == len(log) == account["rows_used"] + account["rows_left_out"]
    assert account["amount_used"] + account["amount_left_out"] == pytest.approx(log["amount"].sum())


@models
def test_a_saved_model_scores_a_newer_log_without_refitting(log, model, tmp_path):
    fit = pt.fit(log, model, as_of="2024-06-30")
    fit.save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text()
    assert json.loads(saved)["format_version"] == 1
    assert log["customer_id"][0] not in saved
    scored = pt.value(log, model=tmp_path / "model.json", report=False)
    assert scored.summary["parameters"] == fit.parameters
    assert scored.summary["as_of"] == "2024-12-31"
    pd.testing.assert_frame_equal(scored.customers.to_pandas(), customers(log, fit))


@models
def test_one_absurd_amount_moves_nobody_else(log, model):
    heavy = log["customer_id"].value_counts().index[5]
    row = log.index[(log["customer_id"] == heavy) & (log["amount"] > 0)][3]
    absurd = log.assign(amount=log["amount"].mask(log.index == row, 1e9))
    plain, moved = (customers(d, model).set_index("customer_id").drop(heavy) for d in (log, absurd))
    np.testing.assert_allclose(moved["clv"], plain["clv"], rtol=0.03)


@models
def test_a_log_without_amounts_forecasts_purchases(log, model):
    result = pt.value(log[["customer_id", "date"]], model=model, report=False)
    assert result.summary["clv"] is None
    assert result.summary["expected_purchases"] > 0
    assert not set(MONEY) & set(result.customers.columns)
    assert "discounted_purchases" in result.customers.columns


@models
def test_the_chance_of_being_active_falls_with_time(log, model):
    each = customers(log, model, active_on="2026-12-31")
    assert (each["p_active_later"] <= each["p_active"]).all()
    assert 0 < each["p_active_later"].sum() < 0.95 * each["p_active"].sum()


def test_a_cost_column_gives_each_customer_their_own_margin():
    log = pt.simulate(customers=600).to_pandas()
    cheap = log["customer_id"] < "C300"
    costed = log.assign(cost=log["amount"] * np.where(cheap, 0.2, 0.8))
    share = customers(costed, "bg-nbd", cost="cost")["clv"] / customers(log, "bg-nbd")["clv"]
    regular = customers(log, "bg-nbd")["purchases"] > 15
    assert share[:299][regular].to_numpy() == pytest.approx(0.8, abs=0.05)
    assert share[299:][regular].to_numpy() == pytest.approx(0.2, abs=0.05)


def test_a_new_customers_value_matches_a_simulation():
    true = pt.from_parameters("pareto-nbd")
    dates = {"start": "2020-01-01", "last_join": "2020-01-01", "end": "2021-12-31"}
    log = pt.simulate(true, customers=30_000, **dates).to_pandas()
    years = (pd.to_datetime(log["date"]) - pd.Timestamp("2020-01-01")).dt.days / 365
    summary = pt.value(log, model=true, lifetime="2y", margin=0.5, report=False).summary
    simulated = 0.5 * (log["amount"] / 1.1**years).sum() / 30_000
    assert summary["new_customer_value"] == pytest.approx(simulated, rel=0.025)


def test_an_infinite_value_is_explained():
    with pytest.raises(pt.InputError, match=r"infinite.*--lifetime"):
        pt.value(pt.simulate(customers=300), model=pt.from_parameters("pareto-nbd"), discount=0)
