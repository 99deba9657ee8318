"""Ranges and chances hold as often as they claim."""

import numpy as np
import pytest
from auto_logs import shop


@pytest.fixture(scope="module")
def plain():
    return shop(6000)


@pytest.mark.parametrize("model", ["auto", "pareto-nbd"])
@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_regular_buyers_ranges_hold_at_the_level_asked(plain, model, level):
    customers = plain.judged(plain.value(model=model, level=level, report=model != "auto"))
    regulars = customers[customers.expected_purchases >= 1]
    held = regulars.actual.between(regulars.revenue_low, regulars.revenue_high)
    # A narrow range is stretched to take in the forecast, so it holds somewhat more often.
    assert level - 0.05 < held.mean() < level + (0.09 if level < 0.8 else 0.05)


def test_p_buy_is_calibrated(plain):
    customers = plain.judged(plain.value())
    for _, group in customers.groupby((customers.p_buy * 5).astype(int)):
        assert group.p_buy.mean() == pytest.approx((group.actual > 0).mean(), abs=0.06)


def test_the_totals_ranges_hold_and_widen_with_the_level(plain):
    result, wider = plain.value(), plain.value(level=0.95).summary
    summary, months = result.summary, result.tables["forecast"].to_pandas()
    assert wider["revenue_low"] < summary["revenue_low"] < plain.future.amount.sum()
    assert wider["revenue_high"] > summary["revenue_high"] > plain.future.amount.sum()
    assert summary["revenue_high"] < 1.2 * summary["expected_revenue"]
    assert summary["clv_low"] < summary["clv"] < summary["clv_high"]
    actual = plain.future.groupby(plain.future.date.dt.month).amount.sum().to_numpy()
    assert ((months.revenue_low < actual) & (actual < months.revenue_high)).sum() >= 10


def test_a_small_base_gets_a_wider_range_that_still_holds(plain):
    def width(summary):
        return np.log(summary["revenue_high"] / summary["revenue_low"])

    small = [(each.value().summary, each.future) for each in (shop(60, seed) for seed in range(15))]
    assert min(width(facts) for facts, _ in small) > width(plain.value().summary)
    held = [f["revenue_low"] < came.amount.sum() < f["revenue_high"] for f, came in small]
    assert sum(held) >= 9


def test_with_one_price_ranges_end_on_whole_purchases(plain):
    customers = plain.judged(
        plain.value(plain.past.drop_duplicates(["customer_id", "date"]).assign(amount=8.0))
    )
    regulars = customers[customers.expected_purchases >= 2]
    assert (regulars.revenue_low % 8 == 0).all()
    assert (regulars.revenue_high % 8 == 0).all()


def test_a_named_model_without_a_report_skips_ranges(plain):
    assert "revenue_low" not in plain.value(model="bg-nbd").summary
