"""Simulated subscribers, whose true curve and whose future are known."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import patronage as pt

AS_OF = pd.Timestamp("2024-12-31")


def business(count=8000, seed=1, alpha=0.8, beta=6.0, c=1.0, months=1, label="a"):
    """Drawn without the product's simulator. `end_date` holds the future too."""
    rng = np.random.default_rng(seed)
    month, day = rng.integers(0, 60, count), rng.integers(0, 28, count)
    risk = np.log(rng.random(count)) / np.log1p(
        -np.clip(rng.beta(alpha, beta, count), 1e-12, 1 - 1e-12)
    )
    payments = np.minimum(np.floor(risk ** (1 / c)) + 1, 600 // months).astype(int)
    start, end = (
        (np.datetime64("2020-01") + month + n).astype("M8[D]") + day for n in (0, months * payments)
    )
    rows = {
        "customer_id": [f"{label}{n}" for n in range(count)],
        "start_date": start,
        "end_date": end,
    }
    return pd.DataFrame(
        rows | {"interval": f"{months} months", "price": 10.0 * months, "channel": label}
    )


def exported(rows):
    return rows.assign(end_date=rows["end_date"].where(rows["end_date"] <= AS_OF))


def value(rows, **options):
    return pt.subscriptions(exported(rows), **{"as_of": AS_OF, "report": False} | options)


def paid_in_2025(rows):
    def index(days):
        return days.dt.year * 12 + days.dt.month - 1

    months = rows["interval"].str.split().str[0].astype(int).to_numpy()[:, None]
    start, end = (index(rows[name]).to_numpy()[:, None] for name in ("start_date", "end_date"))
    ahead = 2025 * 12 + np.arange(12)
    return ((ahead - start) % months == 0) * (ahead < end) * rows["price"].to_numpy()[:, None]


@pytest.mark.parametrize(("model", "c"), [("sbg", 1.0), ("bdw", 1.6)])
def test_true_parameters_are_recovered_and_auto_picks_the_model(model, c):
    rows = business(20_000, c=c)
    fit, truth = pt.fit(exported(rows), model, as_of=AS_OF), {"alpha": 0.8, "beta": 6.0, "c": c}
    for name, estimate in fit.parameters.items():
        assert abs(estimate - truth[name]) < 3.5 * fit.standard_errors[name]
    assert pt.fit(exported(rows), as_of=AS_OF).title.lower() == f"auto ({model})"


def test_monthly_and_yearly_plans_each_follow_their_own_clock(engine):
    rows = pd.concat([business(), business(seed=2, alpha=1.0, beta=3.0, months=12, label="b")])
    result, came = value(rows, engine=engine), paid_in_2025(rows)
    facts, months = result.summary, result.forecast.to_pandas()
    assert set(facts["parameters"]) == {"monthly", "yearly"}
    assert facts["expected_revenue"] == pytest.approx(came.sum(), rel=0.02)
    assert months["expected_revenue"].to_numpy() == pytest.approx(came.sum(axis=0), rel=0.06)
    assert facts["mrr"] == pytest.approx(10 * (rows["end_date"] > AS_OF).sum())
    people = result.customers.to_pandas()
    for name in ("clv", "expected_revenue", "revenue"):
        assert people[name].sum() == pytest.approx(facts[name])
    assert result.history.to_pandas()["revenue"].sum() == pytest.approx(facts["revenue"])


def test_the_totals_range_holds_about_as_often_as_it_says():
    held = 0
    for seed in range(30):
        rows = business(600, seed)
        facts = value(rows, model="sbg").summary
        held += facts["revenue_low"] <= paid_in_2025(rows).sum() <= facts["revenue_high"]
    assert 20 <= held <= 29


def test_the_chance_of_leaving_is_calibrated():
    rows = business(30_000)
    people = value(rows).customers.to_pandas().merge(rows, on="customer_id").query("p_active == 1")
    left = people["end_date"] == people["next_renewal"]
    for _, group in people.groupby(pd.qcut(people["p_leave_next"], 3)):
        assert group["p_leave_next"].mean() == pytest.approx(left[group.index].mean(), abs=0.008)


def test_a_covariate_and_a_grouping_both_find_the_loyal(engine):
    rows = pd.concat([business(3000), business(3000, 2, alpha=0.4, beta=12.0, label="b")])
    came = paid_in_2025(rows).sum(axis=1)
    for options in ({"covariates": "channel"}, {"by": "channel"}):
        result = value(rows, model="sbg", engine=engine, **options)
        people = result.customers.to_pandas().set_index("customer_id").loc[rows["customer_id"]]
        for label in "ab":
            own = (rows["channel"] == label).to_numpy()
            assert people["expected_revenue"][own].sum() == pytest.approx(came[own].sum(), rel=0.03)


def test_a_few_leavers_cannot_send_bdw_to_infinity():
    rows = pt.simulate("bdw", customers=120, start="2023-07-01").to_pandas()
    rows["plan"] = ["plus" if who[-1] in "0123" else "basic" for who in rows["customer_id"]]
    facts = pt.subscriptions(rows, by="plan", report=False).summary
    assert 0 < facts["clv_low"] < facts["clv"] < facts["clv_high"] < 130 * facts["mrr"]


def test_a_price_rise_is_a_lower_discount():
    rows = business(2000)
    rising = value(rows, model="sbg", discount=0.155, price_rise=0.05).summary
    assert rising["clv"] == pytest.approx(value(rows, model="sbg").summary["clv"])


def test_an_infinite_value_is_explained():
    with pytest.raises(pt.InputError, match=r"infinite.*--lifetime"):
        value(business(2000), model="sbg", discount=0)
    assert value(business(2000), model="sbg", discount=0, lifetime="5y").summary["clv"] > 0


def test_a_saved_model_scores_alike(tmp_path):
    rows = business(2000)
    first = value(rows, by="channel")
    again = value(rows.sample(frac=1, random_state=1), model=first.save(tmp_path / "out"))
    assert again.summary["clv"] == pytest.approx(first.summary["clv"], rel=1e-12)
    assert not again.summary["drift"]["drifted"]


def test_a_backtest_counts_what_came_and_sees_no_future(engine):
    rows, options = (
        business(2000),
        {"cutoff": date(2024, 12, 31), "horizon": "12m", "report": False},
    )
    options["as_of"] = "2025-12-31"

    def backtest(rows):
        seen = rows.assign(end_date=rows["end_date"].where(rows["end_date"] < "2026"))
        return pt.backtest(seen, engine=engine, **options).backtest.to_pandas().set_index("model")

    scores = backtest(rows)
    assert scores["actual_revenue"].tolist() == pytest.approx([paid_in_2025(rows).sum()] * 5)
    assert abs(scores["total_error"]["sbg"]) < abs(scores["total_error"]["average-rate"])
    later = rows["end_date"].where(
        rows["end_date"] <= AS_OF, rows["end_date"] + pd.DateOffset(months=2)
    )
    changed = backtest(rows.assign(end_date=later))
    assert changed["expected_revenue"].tolist() == pytest.approx(
        scores["expected_revenue"].tolist()
    )
    assert changed["actual_revenue"]["sbg"] > scores["actual_revenue"]["sbg"]
