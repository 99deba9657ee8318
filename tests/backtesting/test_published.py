"""Holdout figures from the literature, and from the cases that other libraries get wrong."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import betaln
from support import CASES, paper_rows, real_data

import patronage as pt
from patronage.backtesting import paper_tables
from patronage.backtesting.entrants import Entrant, enter_model
from patronage.backtesting.heuristics import Heuristics
from patronage.backtesting.holdout import hold_out
from patronage.backtesting.scores import Card, relative_error
from patronage.forecasting.plan import Plan
from patronage.models import gamma_gamma
from patronage.settings import Settings
from patronage.summaries.orders import with_ledger

PAPER_B = paper_rows("paper_b")


def scores(result):
    return result.backtest.to_pandas().set_index("model")


def test_cdnow():
    orders = pt.read_orders(real_data("cdnow_sample.parquet"), count_free_orders=True)
    models = ["bg-nbd", "pareto-nbd"]
    found = scores(pt.backtest(orders, model=models, cutoff="1997-09-30", horizon="39w"))
    assert set(found.actual_purchases) == {1882}
    assert found.expected_purchases[models].tolist() == pytest.approx([1653, 1666], abs=0.5)
    assert found.purchases_rmse[models].tolist() == pytest.approx([1.608, 1.603], abs=5e-4)


def test_grocery_regularity_meets_the_published_error():
    result = pt.backtest(real_data("grocery_elog.parquet"), model="mbg-cnbd-k", cutoff="2006-12-31")
    found = scores(result).loc["mbg-cnbd-k"]
    assert found.actual_purchases == 3389
    assert found.purchases_absolute_error <= 0.644
    assert "actual_revenue" not in found


def test_donations_by_bg_bb():
    years = pd.read_csv(real_data("donations_by_year.csv")).melt("customer_id").query("value == 1")
    log = years.assign(date=years.variable.str[1:] + "-12-31")[["customer_id", "date"]]
    result = pt.backtest(log, model="bg-bb", period="year", cutoff="2001-12-31", horizon="5y")
    table = result.backtest_purchases_by_frequency.to_pandas().query("model == 'bg-bb'")

    rows = pd.read_csv(real_data("donations.csv"))
    a, b, g, d = paper_rows("published_fits")["bgbb_estimates"]["recomputed"]

    def donations(x, t_x):
        """Fader, Hardie and Shang's formula, term by term."""
        gone = sum(np.exp(betaln(a + x, b + j - x) + betaln(g + 1, d + j)) for j in range(t_x, 6))
        alive = np.exp(betaln(a + x, b + 6 - x) + betaln(g, d + 6))
        ahead = sum(np.exp(betaln(a + x + 1, b + 6 - x) + betaln(g, d + n)) for n in range(7, 12))
        return ahead / (alive + gone)

    rows["expected"] = rows.donors * np.vectorize(donations)(rows.frequency, rows.recency)
    truth = rows.groupby("frequency").sum()
    assert table.actual.tolist() == truth.holdout_donations.tolist()
    assert table.expected.tolist() == pytest.approx(truth.expected.tolist(), rel=1e-4)


def test_late_joiners_are_counted_apart(engine):
    orders = pt.read_orders(CASES / "cutoff-and-late-joiners/orders.csv", engine=engine)
    result = pt.backtest(orders, model="bg-nbd", cutoff="2024-06-30", as_of="2024-12-31")
    found = scores(result).loc["bg-nbd"]
    assert (found.customers, found.actual_purchases, found.actual_revenue) == (477, 658, 33604.17)
    assert found.expected_purchases == pytest.approx(683.07, abs=0.005)
    assert result.backtest_joiners.to_pylist() == [
        {"cutoff": "2024-06-30", "customers": 123, "purchases": 405, "revenue": 19355.98}
    ]


def held_out(source, cutoff, horizon, engine="duckdb"):
    orders = pt.read_orders(source, engine=engine)
    plan = Plan(cutoff, Settings.parse(horizon))
    with with_ledger(orders, plan.end) as linked:
        return orders, hold_out(linked, plan, "month")


def later(holdout):
    sql = f"SELECT customer_id, next_purchases, next_revenue FROM {holdout.table}"
    return {
        who: tuple(rest)
        for who, *rest in map(dict.values, holdout.past.engine.fetch(sql).to_pylist())
    }


def test_the_cutoff_day_is_past_and_the_end_day_is_tested(engine):
    path = CASES / "cutoff-and-late-joiners/by-hand.csv"
    _, holdout = held_out(path, date(2024, 3, 31), "91d", engine)
    assert later(holdout) == {"A": (1, 30), "B": (0, 0), "C": (1, 25), "E": (1, 18)}
    assert holdout.joiners == {"customers": 1, "purchases": 2, "revenue": 110}


def test_one_day_is_one_purchase_in_the_holdout_too():
    _, holdout = held_out(CASES / "same-day-orders/by-hand.csv", date(2024, 3, 31), "91d")
    assert later(holdout)["B"] == (1, 80)
    rows, merged = (
        scores(pt.backtest(CASES / "same-day-orders" / name, model="bg-nbd", cutoff="2024-06-30"))
        for name in ("orders.csv", "merged.csv")
    )
    assert set(rows.actual_revenue) == {23562.52}
    pd.testing.assert_frame_equal(rows, merged, rtol=1e-7)


@pytest.fixture(scope="module")
def supermarket():
    """Paper B's Table 1 as a log: its classes' sizes, and their months in the second year."""
    sizes = PAPER_B["t2_year1_deciles"]["inputs"]["class_sizes"]
    real = PAPER_B["t1_totals"]["inputs"]["real"]
    months, rows = pd.date_range("2004-12-31", periods=25, freq="ME"), []
    for x, (size, total) in enumerate(zip(sizes, real, strict=True)):
        for i in range(size):
            bought = [0, *range(13 - x, 13 + total // size + (i < total % size))]
            rows += [(f"{x}-{i}", months[month], 10.0) for month in bought]
    log = pd.DataFrame(rows, columns=["customer_id", "date", "amount"])
    orders, holdout = held_out(log, date(2005, 12, 31), "12m")
    printed = PAPER_B["t1_bgbb_class12"]["inputs"]
    purchases = {name: printed[name] for name in ("alpha", "beta", "gamma", "delta")}
    fit = pt.from_parameters("bg-bb", purchases, spend={"p": 0.39, "q": 1.74, "gamma": 300.47})
    entrants = enter_model(fit, orders, holdout), Heuristics.apply(holdout).repeat(in_periods=True)
    return [Card.of(entrant, holdout, detailed=True) for entrant in entrants]


def assert_printed(row_id, found):
    row = PAPER_B[row_id]
    assert (np.abs(np.subtract(found, row["printed"])) <= np.add(row["tolerance"], 1e-9)).all()


def test_paper_b_table_1(supermarket):
    table = pd.DataFrame(paper_tables.purchase_tables(supermarket)["purchases_by_frequency"])
    model, repeat = (rows for _, rows in table.groupby("model"))
    assert_printed("t1_bgbb_class0", model.expected.iloc[0])
    assert_printed("t1_bgbb_class12", model.expected.iloc[12])
    overall = supermarket[1].scores()["purchases_error"]
    assert_printed("t1_error_repeat", 100 * np.append(repeat.error, overall))
    actual, _, repeated = PAPER_B["t1_totals"]["printed"]
    assert (repeat.actual.sum(), repeat.expected.sum()) == pytest.approx((actual, repeated))
    # Recency is not printed. Here everyone bought in the last month, which gives the most.
    middle = PAPER_B["t1_bgbb_classes_1_to_11"]
    highest = np.add(middle["recomputed"], middle["tolerance"])
    assert model.expected.iloc[1:12].tolist() == pytest.approx(highest)
    assert (highest >= middle["printed"]).all()


def test_paper_b_table_2(supermarket):
    table = pd.DataFrame(paper_tables.purchase_tables(supermarket)["purchase_deciles"])
    actual, model, repeat = (row for _, row in table.iterrows())
    assert_printed("t2_top_deciles", [model.decile_8, model.decile_9])
    assert_printed("t2_year1_deciles", repeat.filter(like="decile").astype(float))
    assert [actual["mean"], repeat["mean"]] == pytest.approx([6.3, 7.2], abs=0.05)


def test_paper_b_table_4(supermarket):
    """Customers called as the printed hit rates say give the printed overall rate."""
    inputs, holdout = PAPER_B["t4_totals"]["inputs"], supermarket[0].holdout
    buyers = inputs["year2_buyers"]
    gone, cards = inputs["customers"] - buyers, []
    for among_inactive, among_active in zip(
        inputs["among_inactive"], inputs["among_active"], strict=True
    ):
        calls = (
            np.arange(buyers) < buyers * among_active / 100,
            np.arange(gone) >= gone * among_inactive / 100,
        )
        columns = dict.fromkeys(["expected_purchases", "actual_revenue", "expected_revenue"], 0.0)
        columns |= {"actual_purchases": np.repeat([1, 0], [buyers, gone]), "frequency": 0}
        rows = pd.DataFrame(columns | {"active": np.concatenate(calls) * 1.0, "p_buy": 0.0})
        table = holdout.past.engine.upload(pa.table(rows))
        cards.append(Card.of(Entrant("rule", "Rule", "rule", True, table), holdout, False))
    table = pd.DataFrame(paper_tables.hit_rates(cards))
    assert_printed("t4_totals", 100 * table.overall)
    assert (100 * table.among_active).tolist() == pytest.approx(inputs["among_active"], abs=0.05)


def test_paper_b_errors_of_totals():
    revenue, months = PAPER_B["t6_errors"]["inputs"], PAPER_B["t1_error_bgbb"]["inputs"]
    errors = [relative_error(forecast, revenue["real"]) for forecast in revenue["forecasts"]]
    assert_printed("t6_errors", np.multiply(errors, 100))
    forecast, real = ([*months[name], sum(months[name])] for name in ("forecast", "real"))
    assert_printed("t1_error_bgbb", np.multiply([*map(relative_error, forecast, real)], 100))


def test_paper_b_table_5():
    inputs = PAPER_B["t5_gamma_gamma"]["inputs"]
    x = np.arange(1, 13)
    spend = gamma_gamma.expected_spend(inputs, x, inputs["year1_total_per_customer"] / x)
    assert_printed("t5_gamma_gamma", spend * inputs["forecast_months"] / inputs["customers"])
