"""What must hold for any log."""

import json

import numpy as np
import pandas as pd
import pytest
from auto_logs import AS_OF, DATES, shop

import patronage as pt
from patronage.forecasting.auto import history

MONEY = ["expected_revenue", "revenue_low", "revenue_high", "clv"]


@pytest.fixture(scope="module")
def small():
    return shop(700, busy=1 + (DATES.month == 12), drift=0.05)


@pytest.fixture(scope="module")
def result(small):
    return small.value()


def assert_sound(result):
    customers, summary = result.customers.to_pandas(), result.summary
    months = result.tables["forecast"].to_pandas()
    forecasts = customers[["p_active", "p_buy", "expected_purchases", *MONEY]]
    for table in (forecasts, months.drop(columns="month")):
        assert (np.isfinite(table) & (table >= 0)).all(axis=None)
        assert table.expected_revenue.sum() == pytest.approx(summary["expected_revenue"])
        assert (table.revenue_low <= table.expected_revenue).all()
        assert (table.expected_revenue <= table.revenue_high).all()
    assert (customers.p_buy <= np.minimum(customers.p_active, customers.expected_purchases)).all()
    assert customers.p_active.max() <= 1
    json.dumps(summary, allow_nan=False)
    result.fit.to_json()


def test_row_order_changes_nothing(small, result):
    shuffled = small.value(small.past.sample(frac=1, random_state=1))
    assert shuffled.customers.to_pandas().equals(result.customers.to_pandas())


@pytest.mark.parametrize("factor", [100, 1 / 7.3])
def test_another_currency_scales_the_money(small, result, factor):
    scaled = small.value(small.past.assign(amount=small.past.amount * factor))
    ours, theirs = result.customers.to_pandas(), scaled.customers.to_pandas()
    np.testing.assert_allclose(theirs[MONEY], ours[MONEY] * factor, rtol=1e-7)
    np.testing.assert_allclose(theirs.p_buy, ours.p_buy, rtol=1e-9)
    assert scaled.summary["revenue_high"] == pytest.approx(result.summary["revenue_high"] * factor)


def test_a_sampled_log_gives_the_same_answer_on_each_engine(small, engine, monkeypatch):
    monkeypatch.setattr(history, "SAMPLE_CUSTOMERS", (400, 400))
    here, there = (
        small.value(pt.read_orders(small.past, engine=where)).customers.to_pandas()
        for where in ("duckdb", engine)
    )
    np.testing.assert_allclose(there[MONEY], here[MONEY], rtol=1e-7)


def test_the_engines_sums_are_those_of_the_sample(small, engine):
    orders = pt.read_orders(small.past, engine=engine)
    fit = pt.fit(orders, as_of=AS_OF)
    summary, coding = fit.summary(orders, AS_OF), fit.buying.covariates
    rows = engine.arrays(f"SELECT * FROM {summary.table} AS t ORDER BY customer_id")
    log = history.sample_log(orders, summary, summary.table, coding)
    for name, column in log.customers((AS_OF - pd.Timestamp(0).date()).days).items():
        np.testing.assert_allclose(rows[name], column, rtol=1e-9, err_msg=name)


def test_a_saved_model_repeats_the_forecast_and_scores_a_newer_log(small, result, tmp_path):
    result.fit.save(tmp_path / "model.json")
    assert "c000" not in (tmp_path / "model.json").read_text()
    again = small.value(model=tmp_path / "model.json")
    assert again.customers.to_pandas().equals(result.customers.to_pandas())
    newer = pt.value(small.orders, model=tmp_path / "model.json", report=False)
    assert_sound(newer)
    assert newer.summary["parameters"] == result.summary["parameters"]


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [("calendar", "season", [1.0]), ("buying", "doubt", 2), ("spending", "memory", "x")],
)
def test_a_damaged_model_is_refused(result, tmp_path, part, name, value):
    saved = json.loads(result.fit.to_json())
    saved[part][name] = value
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(pt.InputError, match="not a whole saved model"):
        pt.load_model(tmp_path / "model.json")


def test_horizons_and_lifetimes_agree(small, result):
    longer = small.value(horizon="3y", discount=0, lifetime="3y")
    months = longer.tables["forecast"].to_pandas().expected_revenue
    assert months[:12].sum() == pytest.approx(result.summary["expected_revenue"])
    assert months.sum() == pytest.approx(longer.summary["clv"])
    assert (longer.customers.to_pandas().p_buy >= result.customers.to_pandas().p_buy - 1e-3).all()


def test_lifetime_value_is_the_discounted_sum_of_the_months(small):
    result = small.value(horizon="50y", lifetime="50y")
    months = result.tables["forecast"].to_pandas().expected_revenue
    discounted = months @ 1.1 ** -((np.arange(600) + 0.5) / 12)
    assert small.value(lifetime="50y").summary["clv"] == pytest.approx(discounted, rel=0.003)


def test_an_endless_value_is_refused(small):
    with pytest.raises(pt.InputError, match="infinite"):
        small.value(discount=0)


def test_fewer_are_active_later(small):
    customers = small.value(active_on="2024-12-31").customers.to_pandas()
    assert (customers.p_active_later / customers.p_active).between(0.3, 0.9).all()


def test_a_new_customer_is_worth_what_the_textbook_says_where_it_is_right():
    plain = shop()
    ours, textbook = (plain.value(model=model).summary for model in ("auto", "pareto-nbd"))
    assert ours["new_customer_value"] == pytest.approx(textbook["new_customer_value"], rel=0.05)
    assert ours["clv"] == pytest.approx(textbook["clv"], rel=0.05)


def test_one_absurd_amount_changes_nobody_elses_value(small, result):
    orders = small.past.copy()
    orders.loc[orders.index[-1], "amount"] = 1e9
    ours, theirs = (r.customers.to_pandas() for r in (result, small.value(orders)))
    others = ours.customer_id != orders.customer_id.iloc[-1]
    assert theirs.clv[others].sum() == pytest.approx(ours.clv[others].sum(), rel=0.03)


def test_refunds_lower_a_customers_value(small, result):
    best = result.customers.to_pandas().nlargest(1, "clv").iloc[0]
    theirs = small.past[small.past.customer_id == best.customer_id]
    free_day = next(
        d for d in DATES[::-1] if d <= pd.Timestamp(AS_OF) and d not in set(theirs.date)
    )
    refund = theirs[:1].assign(date=free_day, amount=-best.revenue / 2)
    after = small.judged(small.value(pd.concat([small.past, refund])))
    assert after.clv[best.customer_id] == pytest.approx(best.clv / 2, rel=1e-6)


def test_without_amounts_purchases_are_still_forecast(small, result):
    summary = small.value(small.past.drop(columns="amount")).summary
    assert summary["expected_purchases"] == pytest.approx(result.summary["expected_purchases"])
    assert "revenue_low" not in summary


def test_a_ready_summary_falls_back_on_the_textbook(small):
    table = pt.summarise(small.past).histories.to_pandas()
    assert pt.value(table, time_unit="day", report=False).summary["model"] == "pareto-nbd"


def test_a_fit_simulates_a_log_like_its_own(small, result):
    orders = pt.simulate(result.fit, customers=3000, seed=1).to_pandas()
    assert orders.amount.mean() == pytest.approx(small.past.amount.mean(), rel=0.2)


@pytest.mark.parametrize("seed", range(24))
def test_tiny_and_odd_logs_get_a_sound_forecast(seed):
    rng = np.random.default_rng(seed)
    rows, days = rng.choice([2, 5, 30, 400]), rng.choice([2, 20, 400, 9000])
    amounts = [np.ones(rows), rng.lognormal(0, 3, rows), rng.integers(0, 3, rows)][seed % 3]
    orders = pd.DataFrame(
        {
            "customer_id": [0, 0, *rng.integers(0, rng.choice([1, 10, 1000]), rows - 2)],
            "date": pd.Timestamp("2000-01-01")
            + pd.to_timedelta([0, 1, *rng.integers(0, days, rows - 2)], "D"),
            "amount": [1.0, 1.0, *amounts[2:]],
        }
    )
    as_of = orders.date.max() + pd.Timedelta(days=rng.choice([0, 0, 45, 3000]))
    options = {"horizon": rng.choice(["1d", "12m", "10y"]), "count_free_orders": seed % 2 == 0}
    assert_sound(pt.value(orders, as_of=as_of, report=False, **options))
