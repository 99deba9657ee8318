"""`auto` finds what was planted, and invents nothing."""

import numpy as np
import pandas as pd
import pytest
from auto_logs import AS_OF, DATES, SEEN, Shop, day, shop
from support import real_data

import patronage as pt

SEASON = np.array([0.6, 0.7, 0.9, 1.0, 1.0, 0.9, 0.7, 0.7, 1.0, 1.1, 1.5, 1.9])


def rmse(forecast, actual):
    return np.sqrt(((forecast - actual) ** 2).mean())


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_plain_pareto_nbd_is_forecast_as_well_as_by_the_true_model(seed):
    plain = shop(6000, seed)
    result = plain.value()
    customers = plain.judged(result)
    best = rmse(plain.true_forecast(), customers.actual)
    assert rmse(customers.expected_revenue, customers.actual) < 1.01 * best
    assert result.summary["parameters"]["season"] == pytest.approx(np.ones(12), abs=0.05)
    assert result.summary["parameters"]["spend_drift"] == pytest.approx(0, abs=0.015)


def test_a_planted_season_is_recovered():
    seasonal = shop(busy=SEASON[DATES.month - 1])
    result = seasonal.value()
    assert result.summary["parameters"]["season"] == pytest.approx(SEASON, rel=0.12)
    assert seasonal.monthly_error(result) < 0.35 * seasonal.monthly_error(
        seasonal.value(model="pareto-nbd")
    )
    assert any("peaks in December" in note["message"] for note in result.summary["notes"])


def test_a_month_with_five_trading_days_gets_a_quarter_more_than_one_with_four():
    mondays = shop(busy=7.0 * (DATES.day_of_week == 0))
    orders = mondays.past
    orders = orders.assign(date=orders.date - pd.to_timedelta(orders.date.dt.day_of_week, "D"))
    months = mondays.value(orders).tables["forecast"].to_pandas().set_index("month")
    april, may, june = months.expected_purchases[["2023-04", "2023-05", "2023-06"]]
    assert may / np.sqrt(april * june) == pytest.approx(5 / 4, rel=0.06)


def test_price_drift_is_recovered_and_does_not_compound():
    rising = shop(drift=0.12)
    result = rising.value(horizon="20y")
    assert result.summary["parameters"]["spend_drift"] == pytest.approx(0.12, abs=0.03)
    months = result.tables["forecast"].to_pandas()
    price = (months.expected_revenue / months.expected_purchases).to_numpy()
    assert price[:12].mean() == pytest.approx(rising.future.amount.mean(), rel=0.04)
    assert price[-1] / price[-61] == pytest.approx(1, abs=0.01)


def test_covariates_are_recovered_and_tell_new_customers_apart():
    mixed = shop(premium=(2.0, 1.5))
    result = mixed.value(covariates="plan")
    ratios = {effect["acts_on"]: effect["ratio"] for effect in result.summary["effects"]}
    assert ratios == pytest.approx({"purchasing": 2.0, "dropout": 1.0, "spend": 1.5}, rel=0.2)
    customers = mixed.judged(result).join(mixed.past.groupby("customer_id").plan.first())
    new = customers[pd.to_datetime(customers.first_purchase) > "2022-12-01"]
    means = new.groupby("plan").expected_revenue.mean()
    assert means["premium"] / means["basic"] == pytest.approx(3, rel=0.25)


def test_yearly_givers_come_due():
    rng = np.random.default_rng(1)
    first, years = rng.integers(0, SEEN, 3000), rng.geometric(0.25, 3000)
    gifts = [
        (f"c{who}", day(first[who] + 365 * year + rng.integers(-10, 10) * (year > 0)), 20.0)
        for who in range(3000)
        for year in range(years[who])
    ]
    orders = pd.DataFrame(gifts, columns=["customer_id", "date", "amount"])
    givers = Shop(orders.assign(date=pd.to_datetime(orders.date)))
    customers = givers.judged(givers.value(horizon="3m"))
    silent = (pd.Timestamp(AS_OF) - pd.to_datetime(customers.last_purchase)).dt.days
    due, just_gave, lapsed = (
        customers.p_buy[silent.between(*days)].mean() for days in [(300, 340), (0, 90), (600, 9999)]
    )
    assert due > 0.5 > 0.1 > max(just_gave, lapsed)


def test_a_one_time_buyer_from_years_ago_is_not_certainly_active():
    result = pt.value(real_data("charity_purchases.parquet"), as_of="2009-12-31", report=False)
    customers = result.customers.to_pandas()
    old = customers[(customers.purchases == 1) & (pd.to_datetime(customers.last_purchase) < "2006")]
    assert old.p_active.max() < 0.7
    assert old.p_buy.max() < 0.15


def test_real_donations_are_forecast_month_by_month_better_than_by_the_textbook():
    orders = pd.read_parquet(real_data("charity_purchases.parquet"))
    orders["date"] = pd.to_datetime(orders.date) + pd.DateOffset(years=8)
    known = orders.customer_id[orders.date <= str(AS_OF)]
    charity = Shop(orders[orders.customer_id.isin(known)])
    textbook = charity.monthly_error(charity.value(model="pareto-nbd"))
    assert charity.monthly_error(charity.value()) < 0.65 * textbook
