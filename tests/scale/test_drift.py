"""Drift is reported when the simulated truth has changed, and only then."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import patronage as pt
from patronage.forecasting.drift import drift, purchase_profile

TRUTH = {"r": 0.8, "alpha": 15, "s": 0.6, "beta": 80}
SPEND = {"p": 6, "q": 4, "gamma": 25}


def log(seed, customers=6000, prices=1, **changed):
    spend = SPEND | {"gamma": SPEND["gamma"] * prices}
    model = pt.from_parameters("pareto-nbd", TRUTH | changed, spend=spend)
    return pt.simulate(model, customers=customers, seed=seed)


def profile_of(orders, **options):
    return purchase_profile(pt.summarise(orders, **options))


def moved(then, now):
    return {
        name for name, found in drift(then, now).summary["measures"].items() if found["drifted"]
    }


@pytest.fixture(scope="module")
def saved():
    return profile_of(log(0), as_of="2024-03-31")


@pytest.mark.parametrize("customers", [150, 1000, 20_000])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_longer_log_of_the_same_kind_has_not_drifted(saved, seed, customers):
    assert drift(saved, profile_of(log(seed, customers))).notes == ()


def test_a_price_rise_is_measured(saved, engine):
    now = profile_of(log(1, prices=1.5), engine=engine)
    assert moved(saved, now) == {"spend", "first_purchase"}
    spend = drift(saved, now).summary["measures"]["spend"]
    assert spend["now"] / spend["then"] == pytest.approx(1.5, rel=0.05)


def test_slower_buying_and_quicker_leaving_are_noticed(saved):
    assert "repeat_purchases" in moved(saved, profile_of(log(1, alpha=30)))
    assert "recent_buyers" in moved(saved, profile_of(log(1, beta=25)))


def test_a_feed_that_stopped_is_noticed(saved):
    assert "recent_buyers" in moved(saved, profile_of(log(0), as_of="2025-03-15"))


def test_one_absurd_order_is_no_drift(saved):
    orders = log(1)
    huge = orders.slice(len(orders) - 1)
    huge = huge.set_column(2, "amount", pc.multiply(huge["amount"], 1e7))
    assert moved(saved, profile_of(pa.concat_tables([orders, huge]))) == set()


def test_a_ready_table_compares_with_the_log_behind_it(saved):
    table = pt.summarise(log(0), as_of="2024-03-31").histories.to_arrow()
    measures = drift(saved, profile_of(table, time_unit="day")).summary["measures"]
    assert set(measures) == {"repeat_purchases", "recent_buyers", "spend"}
    assert all(found["now"] == pytest.approx(found["then"]) for found in measures.values())


def test_a_profile_holds_no_small_group():
    assert all(not measure["groups"] for measure in profile_of(log(1, customers=19)).values())


def test_a_damaged_profile_is_refused(saved):
    with pytest.raises(pt.InputError, match="damaged"):
        drift({"spend": {"groups": [1]}}, saved)


def test_scoring_from_a_saved_model_says_whether_the_data_drifted(tmp_path):
    pt.value(log(0), model="bg-nbd", as_of="2024-06-30", report=False).save(tmp_path / "june")
    for prices, drifted in [(1, False), (2, True)]:
        result = pt.value(log(0, prices=prices), model=tmp_path / "june/model.json", report=False)
        assert result.summary["drift"]["drifted"] is drifted
        assert ("drifted" in result.text) is drifted
