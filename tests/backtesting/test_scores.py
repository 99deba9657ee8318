"""Every score and table against pandas, on a log with refunds, and what must not change them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from support import CASES

import patronage as pt

CUTOFF, END = pd.Timestamp("2024-06-30"), pd.Timestamp("2024-12-31")
OPTIONS = {"cutoff": CUTOFF.date(), "horizon": "6m", "as_of": END.date(), "margin": 0.4}
DECILES = np.arange(1, 10) / 10


@pytest.fixture(scope="module")
def log():
    rows = pd.read_csv(CASES / "refunds/orders.csv")
    rows.columns = ["customer_id", "date", "amount"]
    return rows.assign(date=pd.to_datetime(rows.date).dt.normalize())


@pytest.fixture(scope="module")
def days(log):
    """Customer days, with the whole months `ago` at the cut-off, for those known by then."""
    days = log.groupby(["customer_id", "date"], as_index=False).amount.sum()
    days["bought"] = days.amount > 1e-6
    days["ago"] = 12 * (CUTOFF.year - days.date.dt.year) + CUTOFF.month - days.date.dt.month
    days["n"] = days.ago.where(days.bought).groupby(days.customer_id).transform("max")
    return days[days.n >= 0]


@pytest.fixture(scope="module")
def truth(days):
    def each(rows):
        bought, ahead = rows.ago[rows.bought], rows[rows.ago < 0]
        n, past = bought.max(), bought[bought >= 0]
        repeats = rows[rows.bought & rows.ago.between(0, n - 1)]
        last = rows.amount[rows.ago.between(0, min(n, 6) - 1)].sum()
        return {
            "x": past.nunique() - 1,
            "t_x": n - past.min(),
            "n": n,
            "spend": repeats.amount.sum() / max(past.nunique() - 1, 1),
            "purchases": ahead.bought.sum(),
            "months": bought[bought < 0].nunique(),
            "revenue": ahead.amount.sum(),
            "same": max(last, 0) * 6 / max(min(n, 6), 1),
            "silence_then": past[past >= 6].min() - 6,
        }

    return pd.DataFrame({who: each(rows) for who, rows in days.groupby("customer_id")}).T


@pytest.fixture(scope="module")
def result(log):
    return pt.backtest(log, model=["pareto-nbd", "bg-bb"], **OPTIONS)


def rows_of(table, model):
    return table.to_pandas().query("model == @model").reset_index(drop=True)


def assert_deciles(table, model, values):
    found = rows_of(table, model).iloc[0]
    assert found.filter(like="decile").tolist() == pytest.approx(
        np.quantile(values, DECILES), rel=1e-3
    )
    assert found["mean"] == pytest.approx(values.mean())


@pytest.mark.parametrize(("model", "counted"), [("pareto-nbd", "purchases"), ("bg-bb", "months")])
def test_a_model_is_scored_on_what_value_would_have_said(log, days, truth, result, model, counted):
    valued = pt.value(
        log[log.date <= CUTOFF], model=model, as_of=CUTOFF, horizon="6m", margin=0.4, report=False
    )
    said = valued.customers.to_pandas().set_index("customer_id").loc[truth.index]
    miss, bought = said.expected_revenue - truth.revenue, truth.purchases > 0
    count_miss, total = said.expected_purchases - truth[counted], truth.revenue.sum()
    by_month = days[days.ago < 0].groupby("ago").amount.sum()[::-1].to_numpy()
    top = said.expected_revenue.nlargest(len(said) // 10).index
    right = (said.p_active > 0.5) == bought
    expected = {
        "actual_purchases": truth[counted].sum(),
        "total_error": miss.sum() / total,
        "monthly_error": (valued.forecast.to_pandas().expected_revenue - by_month).abs().sum()
        / total,
        "rmse": (miss**2).mean() ** 0.5,
        "top_decile": truth.revenue[top].sum() / total,
        "purchases_rmse": (count_miss**2).mean() ** 0.5,
        "purchases_absolute_error": count_miss.abs().sum() / truth[counted].sum(),
        "brier": ((said.p_buy - bought) ** 2).mean(),
        "calibration_error": (said.p_buy - bought).groupby(said.p_buy // 0.1).sum().abs().sum()
        / len(said),
        "hit_rate": right.mean(),
    }
    found = rows_of(result.backtest, model).iloc[0]
    assert found[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)
    assert found.counts == counted
    assert rows_of(result.backtest_months, model).actual_purchases.sum() == truth[counted].sum()

    by_frequency = rows_of(result.backtest_purchases_by_frequency, model)
    assert by_frequency.actual.tolist() == truth[counted].groupby(truth.x).sum().tolist()
    means = rows_of(result.backtest_revenue_by_frequency, model).expected.tolist()
    assert means == pytest.approx(said.expected_revenue.groupby(truth.x).mean().tolist())
    errors = rows_of(result.backtest_purchase_errors, model).iloc[0]
    assert errors.median_absolute == pytest.approx(count_miss.abs().median(), rel=1e-3)
    hits = rows_of(result.backtest_hit_rates, model).iloc[0]
    assert [hits.among_inactive, hits.among_active] == pytest.approx(
        right.groupby(bought).mean().tolist()
    )
    assert_deciles(result.backtest_purchase_deciles, model, said.expected_purchases)
    assert_deciles(result.backtest_revenue_error_deciles, model, miss.abs())
    assert_deciles(result.backtest_value_distribution, model, said.clv)
    variation = rows_of(result.backtest_value_distribution, model).variation[0]
    assert variation == pytest.approx(said.clv.std() / said.clv.mean())


def test_the_hiatus_is_tuned_before_the_cutoff(truth, result):
    known = truth.dropna()
    hits = [((known.silence_then <= c) == (known.n - known.t_x < 6)).sum() for c in range(30)]
    assert result.summary["backtest"]["hiatus_threshold"] == {"2024-06-30": np.argmax(hits)}


@pytest.mark.parametrize("zero_inactive", [False, True])
def test_the_rules_of_thumb(log, truth, zero_inactive):
    result = pt.backtest(log, model="bg-nbd", zero_inactive=zero_inactive, **OPTIONS)
    x, t_x, n = truth.x, truth.t_x, truth.n
    with np.errstate(all="ignore"):
        calls = {
            "hiatus": n - t_x <= result.summary["backtest"]["hiatus_threshold"]["2024-06-30"],
            "event-history": (x > 0) & ((t_x / n) ** x > 0.5),
            "log-event-history": (x > 0) & ((t_x == n) | ((np.log(t_x) / np.log(n)) ** x > 0.5)),
        }
    groups = [
        sum(column > column.quantile(q) for q in (1 / 3, 2 / 3)) for column in (x, truth.spend)
    ]
    totals = result.backtest_revenue_totals.to_pandas().set_index("model").expected
    assert totals["repeat-last-period"] == pytest.approx(truth.same.sum())
    for name, active in calls.items():
        r = active.groupby(groups).transform("mean")
        assert totals[name] == pytest.approx(
            (r * truth.same * (active | (not zero_inactive))).sum()
        )
        value = 0.4 * 2 * truth.same * r / (1.1 - r)
        assert_deciles(result.backtest_value_distribution, name, value)
        nine = rows_of(result.backtest_rule_groups, name)
        assert nine.unlimited_value @ nine.customers == pytest.approx(value.sum())
        assert nine.finite_value @ nine.customers == pytest.approx(value @ (1 - (r / 1.1) ** 5))


def test_spend_is_checked_against_frequency(truth, result):
    spenders = truth[truth.x > 0]
    check = result.summary["backtest"]["spend_independence"][1]
    assert check["correlation"] == pytest.approx(spenders.x.corr(spenders.spend))
    bands = result.backtest_spend_check.to_pandas().query("counts == 'months'")
    means = spenders.spend.groupby(np.searchsorted([1, 2, 4, 8], spenders.x)).mean()
    assert bands.mean_spend.tolist() == pytest.approx(means.tolist())


@pytest.mark.parametrize("dependent", [False, True])
def test_the_spend_checks_find_a_dependence_that_was_put_in(dependent):
    log = pt.simulate(customers=3000, seed=2).to_pandas()
    if dependent:
        size = log.customer_id.map(log[log.date <= date(2023, 12, 31)].customer_id.value_counts())
        log["amount"] = size.fillna(1) * np.random.default_rng(0).exponential(10, len(log))
    summary = pt.backtest(log, model="bg-nbd", cutoff="2023-12-31").summary
    assert summary["backtest"]["spend_independence"][0]["independent"] != dependent
    assert any("Frequent buyers spend more" in line for line in summary["verdict"]) == dependent
    assert (summary["backtest"]["separate_spend_gain"] > 0.05) == dependent


def test_engine_row_order_and_currency_change_nothing(log, result, engine):
    other = log.sample(frac=1, random_state=0).assign(amount=lambda rows: rows.amount * 1000)
    again = pt.backtest(other, model=["pareto-nbd", "bg-bb"], engine=engine, **OPTIONS)
    assert again.summary["verdict"] == result.summary["verdict"]
    for name in ("purchase_deciles", "hit_rates", "calibration", "revenue_error_deciles"):
        first, second = (r.tables[f"backtest_{name}"].to_pandas() for r in (result, again))
        if "revenue" in name:
            first[first.columns[1:]] *= 1000
        pd.testing.assert_frame_equal(first, second, rtol=1e-6)


def forecasts(log):
    result = pt.backtest(log, **OPTIONS)
    months = result.backtest_months.to_pandas().filter(regex="model|expected")
    deciles = result.backtest_purchase_deciles.to_pandas().query("model != 'actual'")
    values, groups = result.backtest_value_distribution, result.backtest_rule_groups
    tables = [months, deciles, values.to_pandas(), groups.to_pandas()]
    return tables, result.summary["backtest"]["hiatus_threshold"], result.summary["verdict"]


@pytest.fixture(scope="module")
def untouched(log):
    return forecasts(log)


@pytest.mark.parametrize("seed", range(3))
def test_rows_after_the_cutoff_never_reach_a_forecast(log, untouched, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(50, 2000)
    invented = pd.DataFrame(
        {
            "customer_id": rng.choice([*log.customer_id.unique(), *"ABCDEFGH"], size),
            "date": CUTOFF + pd.to_timedelta(rng.integers(1, 400, size), unit="D"),
            "amount": rng.choice([-300, -40, 0, 25, 90, 5000], size),
        }
    )
    kept = log[(log.date <= CUTOFF) | (rng.random(len(log)) < seed / 3)]
    tables, hiatus, verdict = forecasts(pd.concat([kept, invented], ignore_index=True))
    for first, second in zip(untouched[0], tables, strict=True):
        pd.testing.assert_frame_equal(first, second, rtol=1e-9)
    assert hiatus == untouched[1]
    assert verdict != untouched[2]
