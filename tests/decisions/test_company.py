import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.decisions.arrivals import Arrivals


def arrivals(counts, partial=(), contractual=False):
    months = np.datetime64("2020-01") + np.arange(len(counts))
    return Arrivals(months, np.array(counts), np.isin(range(len(counts)), partial), contractual)


@pytest.mark.parametrize(
    ("counts", "partial", "existing", "rate"),
    [
        ([100] * 6, (), 0, 100),
        ([900, 400, 110, 100, 90, 100, 100], (), 2, 100),
        ([40, 900, 100, 100, 100, 7], (0, 5), 2, 100),
        ([*range(10, 250, 10)], (), 0, 185),
        ([800, 850, 700, 0, 0, 0], (), 0, 0),
        ([120] * 3 + [0] * 9 + [120] * 3 + [0] * 5, (), 0, 30),
        ([100, 100], (), 0, None),
    ],
    ids=["steady", "mid-life", "part months", "growing", "closed", "seasonal", "short"],
)
def test_the_rate_of_joining(counts, partial, existing, rate):
    found = arrivals(counts, partial)
    assert (found.existing.sum(), found.rate) == (existing, rate)


def test_a_subscriber_list_has_real_joining_days():
    assert not arrivals([900, 100, 100, 100, 100], contractual=True).existing.any()


def test_the_backtest_sees_only_the_past():
    tested = arrivals([100] * 12 + [200] * 12 + [160] * 12).backtest()
    assert tested["cutoff"].astype(str).tolist() == ["2020-12-31", "2021-12-31"]
    assert tested["expected_new_customers"].tolist() == [1200, 2400]
    assert tested["error"].tolist() == [-0.5, 0.25]


@pytest.mark.parametrize("first_day", ["2019-01-01", "2021-07-01"], ids=["whole", "mid-life"])
def test_future_customers_bring_what_they_do_in_a_simulation(value, first_day):
    log = pt.simulate("bg-nbd", customers=30_000, seed=2, start="2019-01-01").to_pandas()
    log.columns = ["customer_id", "date", "amount"]
    log = log[pd.to_datetime(log["date"]) >= first_day].assign(
        date=lambda t: pd.to_datetime(t["date"])
    )
    result = value(log, as_of="2023-12-31")
    later = log[log.groupby("customer_id")["date"].transform("min") >= "2024"]
    months = result.company.to_pandas()
    assert months["new_customers"].sum() == pytest.approx(later["customer_id"].nunique(), rel=0.08)
    assert months["new_customer_revenue"].sum() == pytest.approx(later["amount"].sum(), rel=0.08)
    assert months["existing_revenue"].sum() == pytest.approx(result.summary["expected_revenue"])
    assert ("mid-life" in result.text) == (first_day > "2020")


def test_the_assumption_can_be_set(log, value):
    result = value(log, margin=0.4, new_customers=50, growth="-20%", acquire_for="3y", cac=40)
    company, each = result.summary["company"], result.summary["acquisition"]["value"]
    decay = np.log(1.1 / 0.8)
    customers = 600 * (1 - np.exp(-3 * decay)) / decay
    assert company["future_cost"] == pytest.approx(customers * 40, rel=1e-5)
    assert company["value"] == pytest.approx(
        result.summary["clv"] + customers * (each - 40), rel=1e-5
    )
    assert "50 a month (as given), changing by -20% a year, for 3 years" in company["assumption"]


def test_a_closed_cohort_has_no_future_customers(value):
    result = value(pt.simulate(customers=1000, last_join="2022-03-31"))
    company = result.summary["company"]
    assert (company["future_value"], company["value"]) == (0, result.summary["clv"])
    assert "nobody has joined since 2022-03" in company["assumption"]


@pytest.mark.parametrize("model", ["auto", "pareto-nbd", "bg-bb"])
def test_the_controls_give_what_a_run_at_their_settings_gives(log, model):
    orders = pt.read_orders(log)
    first = pt.value(orders, model=model, discount=0.11, cac=40)
    grid = first.sensitivity.to_pandas().set_index(["discount", "margin"])
    runs = {(0.11, 1.0): first}
    for discount, margin in ((0.05, 0.35), (0.2, 0.9)):
        settings = {"discount": discount, "margin": margin, "cac": 40, "report": False}
        runs[discount, margin] = pt.value(orders, model=first.fit, **settings)
    for key, run in runs.items():
        facts = run.summary
        expected = [facts["clv"], facts["acquisition"]["value"], facts["company"]["value"]]
        assert grid.loc[key].tolist() == pytest.approx(expected, rel=1e-9)
