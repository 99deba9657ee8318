"""Small logs on which other libraries go wrong. Expected values were worked out independently."""

from datetime import date

import numpy as np
import pytest
from support import CASES

import patronage as pt
from patronage.models import PURCHASE_MODELS
from patronage.models.purchase import Histories, Window


def value(case, model="bg-nbd", file="orders.csv", **options):
    options = {"horizon": "365d", "as_of": "2024-12-31", "report": False} | options
    return pt.value(CASES / case / file, model=model, **options)


def by_id(table):
    return {row["customer_id"]: row for row in table.to_pylist()}


def histories(case, as_of, file="by-hand.csv", **options):
    rows = by_id(pt.summarise(CASES / case / file, as_of=as_of, **options).histories)
    return {who: (row["frequency"], row["recency"], row["T"]) for who, row in rows.items()}


def note(result, reason):
    (found,) = (note for note in result.summary["notes"] if note["reason"] == reason)
    return found


def assert_fit(result, log_likelihood=None, rel=1e-3, **parameters):
    found = {name: result.fit.parameters[name] for name in parameters}
    assert found == pytest.approx(parameters, rel=rel)
    if log_likelihood:
        assert result.fit.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)


def expected(model, parameters, history, *window):
    h = Histories(*np.array(history, dtype=float)[:, None])
    return PURCHASE_MODELS[model].expected(parameters, h, [Window(*window)])[0, 0]


def test_bg_bb_over_hundreds_of_periods():
    options = {"period": "week", "horizon": "52w", "as_of": None}
    result = value("bgbb-many-periods", "bg-bb", **options)
    assert_fit(result, -9499.479, alpha=1.279, beta=2.904, gamma=1.111, delta=73.8)
    assert result.summary["expected_purchases"] == pytest.approx(406.9, abs=0.05)

    true = {"alpha": 1.2, "beta": 2.5, "gamma": 0.8, "delta": 40}
    fit = pt.from_parameters("bg-bb", true, spend={"p": 1, "q": 2, "gamma": 1}, time_unit="week")
    customers = by_id(value("bgbb-many-periods", fit, **options).customers)
    for who, figures in {
        "C0138": (0.9977324263, 7.3440925039),
        "C0069": (0.9977324263, 25.8599189437),
        "C0141": (0.9873934089, 37.9105709620),
        "C0001": (0.0057293826, 0.0010721885),
    }.items():
        found = customers[who]["p_active"], customers[who]["expected_purchases"]
        assert found == pytest.approx(figures, abs=1e-10)


def test_the_as_of_day_counts_whole(engine):
    assert histories("cutoff-and-late-joiners", "2024-03-31", engine=engine) == {
        "A": (1, 81, 81),
        "B": (0, 0, 59),
        "C": (0, 0, 0),
        "E": (0, 0, 30),
    }
    result = value("cutoff-and-late-joiners", as_of="2024-06-30", horizon="184d", engine=engine)
    assert (result.summary["customers"], result.summary["purchases"]) == (477, 477 + 1691)
    assert result.summary["expected_purchases"] == pytest.approx(683.07, abs=0.005)


def test_discounting_is_yearly_and_from_each_purchases_own_time():
    days = value("discount-and-time-units", lifetime="365d")
    assert days.summary["expected_purchases"] == pytest.approx(800.58, abs=0.005)
    assert days.summary["expected_revenue"] == pytest.approx(42642.32, rel=1e-6)
    assert days.summary["clv"] == pytest.approx(40798.17, rel=1e-6)
    weeks = value("discount-and-time-units", lifetime="365d", time_unit="week")
    assert weeks.summary["clv"] == pytest.approx(days.summary["clv"], rel=1e-6)
    assert_fit(days, alpha=29.258, rel=1e-4)
    assert_fit(weeks, alpha=4.1798, rel=1e-4)
    undiscounted = value("discount-and-time-units", lifetime="365d", discount=0).summary
    assert undiscounted["clv"] == pytest.approx(undiscounted["expected_revenue"], rel=1e-9)

    fixed = ("bg-nbd", {"r": 0.8, "alpha": 25, "a": 0.8, "b": 3}, (4, 300, 400), 365)
    assert expected(*fixed) == pytest.approx(2.2628944222, rel=1e-9)
    assert expected(*fixed, np.log(1.1) / 365) == pytest.approx(2.1650724033, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "fit", "log_likelihood", "figures"),
    [
        (
            "pareto-nbd",
            {"r": 0.4641, "alpha": 21.83, "s": 0.5912, "beta": 498.2},
            -19773.006,
            (875.10, 312.90, 234.92),
        ),
        (
            "bg-nbd",
            {"r": 0.40932, "alpha": 17.528, "a": 0.60815, "b": 5.6306},
            -19741.547,
            (865.21, 311.50, 233.15),
        ),
    ],
)
def test_heavy_buyers(model, fit, log_likelihood, figures):
    result = value("heavy-buyers", model)
    assert_fit(result, log_likelihood, **fit)
    heavy = (by_id(result.customers)[who]["expected_purchases"] for who in ("H1", "H2"))
    assert (result.summary["expected_purchases"], *heavy) == pytest.approx(figures, abs=0.01)


def test_heavy_buyers_at_fixed_parameters():
    pareto = {"r": 0.5, "alpha": 20, "s": 0.6, "beta": 3000}
    assert expected("pareto-nbd", pareto, (2600, 2921, 2921), 365) == pytest.approx(316.96149947)
    assert expected("pareto-nbd", pareto, (1500, 2219, 2221), 365) == pytest.approx(239.33348346)
    assert expected("pareto-nbd", pareto, (1200, 2400, 2821), 365) / 1.54333e-78 == pytest.approx(
        1, 1e-5
    )
    modified = {"r": 0.5, "alpha": 20, "a": 0.6, "b": 5}
    assert expected("mbg-nbd", modified, (2600, 2921, 2921), 1095) == pytest.approx(
        877.38893757, 1e-9
    )


@pytest.mark.parametrize("model", ["bg-nbd", "mbg-nbd", "pareto-nbd"])
def test_no_dropout(model):
    result = value("no-dropout", model)
    customers = result.customers.to_pandas()
    assert result.fit.log_likelihood >= -18528.56
    assert result.summary["expected_purchases"] == pytest.approx(2663, rel=0.01)
    assert customers["p_active"].median() > 0.99
    assert (customers["expected_purchases"] > 0).all()
    assert "no dropout" in note(result, "no_dropout")["message"]


def test_one_time_buyers_when_a_and_b_are_small():
    result = value("one-time-buyer-small-a-b")
    assert_fit(result, -11787.429, r=0.46945, alpha=28.589, a=0.22051, b=0.35445)
    assert result.summary["expected_purchases"] == pytest.approx(1622.63, abs=0.01)
    assert by_id(result.customers)["C0010"]["expected_purchases"] == pytest.approx(1.0692, abs=1e-4)
    for a, b, history, purchases in [
        (0.25, 0.4, (0, 0, 30), 1.725000947328),
        (0.4, 0.6, (0, 0, 30), 1.581427890476),
        (1, 2, (0, 0, 30), 1.511314191950),
        (1, 2, (3, 200, 400), 0.712986414602),
    ]:
        fixed = {"r": 0.5, "alpha": 30, "a": a, "b": b}
        assert expected("bg-nbd", fixed, history, 365) == pytest.approx(purchases, rel=1e-9)


def test_an_end_date_after_the_last_order():
    result = value("quiet-cohort-end-date")
    assert_fit(result, r=0.8027, alpha=27.865, a=4.3662, b=18.7621)
    assert result.summary["expected_purchases"] == pytest.approx(137.46, abs=0.01)
    assert result.summary["active_customers"] == pytest.approx(85.00, abs=0.01)
    assert histories("quiet-cohort-end-date", date(2024, 12, 31), "orders.csv")["C0001"] == (
        5,
        355,
        477,
    )
    assert value("quiet-cohort-end-date", as_of=None).summary["as_of"] == "2024-09-30"


def test_refunds_lower_money_but_are_not_purchases(engine):
    assert histories("refunds", "2024-06-30", engine=engine) == {
        "A": (1, 31, 172),
        "B": (1, 46, 167),
        "C": (0, 0, 150),
        "D": (0, 0, 162),
        "F": (1, 60, 146),
    }
    result = value("refunds", engine=engine)
    summary = result.summary
    assert summary["purchases"] - summary["customers"] == 2648
    assert summary["expected_purchases"] == pytest.approx(796.58, abs=0.01)
    assert summary["revenue"] == 137021.66
    assert summary["expected_revenue"] == pytest.approx(36769 * (1 - 0.0607), rel=0.01)
    assert (note(result, "refund")["rows"], note(result, "refund")["amount"]) == (225, -8858.95)
    assert note(result, "zero_amount")["rows"] == 44
    free = value("refunds", count_free_orders=True).summary
    assert free["purchases"] - free["customers"] == 2692


def test_a_customer_with_only_a_refund_is_left_out_and_counted(engine):
    result = value("refunds", file="by-hand.csv", as_of="2024-06-30", engine=engine)
    assert (note(result, "no_purchase")["rows"], note(result, "no_purchase")["amount"]) == (1, -35)
    account = result.summary["input"]
    assert (account["amount"], account["amount_used"], account["rows_used"]) == (215, 250, 13)
    assert by_id(result.customers)["C"]["expected_revenue"] == 0


def test_one_day_is_one_purchase(engine):
    summary = pt.summarise(CASES / "same-day-orders/by-hand.csv", as_of="2024-06-30", engine=engine)
    assert [tuple(row.values()) for row in summary.histories.to_pylist()] == [
        ("A", 0, 0, 172, 0),
        ("B", 3, 118, 177, pytest.approx(140 / 3)),
        ("C", 1, 30, 141, 24),
    ]
    split, merged = value("same-day-orders"), value("same-day-orders", file="merged.csv")
    assert split.customers.to_pylist() == merged.customers.to_pylist()
    assert note(split, "merged_same_day")["rows"] == 1346
    assert split.summary["expected_purchases"] == pytest.approx(742.42, abs=0.01)
    assert split.summary["expected_revenue"] == pytest.approx(37003, abs=0.5)


def test_spend_without_a_finite_mean():
    result = value("spend-without-finite-mean")
    assert_fit(result, p=3.3165, q=0.74797, gamma=6.4958)
    customers = result.customers.to_pandas().set_index("customer_id")
    spend = customers["expected_revenue"] / customers["expected_purchases"]
    assert spend[["C0001", "C0003"]].tolist() == pytest.approx([13.902, 7.8671], rel=1e-4)
    repeaters = customers["purchases"] > 1
    assert customers["expected_revenue"][repeaters].sum() == pytest.approx(321720, rel=1e-4)
    assert (np.isfinite(spend) & (spend > 0)).all()
    assert "one-time buyers" in note(result, "heavy_tailed_spend")["message"]
