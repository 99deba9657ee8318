"""Odd little data sets end in finite, consistent numbers or in a refusal; never in a crash."""

import os

import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.forecasting.training import MODEL_NAMES

SEEDS = range(int(os.environ.get("STRESS_SEEDS", 30)))
START = np.datetime64("2021-01-30")


def random_log(rng):
    customers, span = rng.choice([1, 2, 5, 30, 200]), rng.choice([1, 3, 20, 100, 500, 3000])
    rows = max(int(customers * rng.choice([1.05, 2, 10, 60])), 2)
    who = (rng.random(rows) ** rng.choice([1, 4]) * customers).astype(int)
    day = (rng.random(rows) ** rng.choice([0.3, 1, 3]) * span).astype(int)
    day -= day % rng.choice([1, 1, 7, 30])
    amounts = [
        np.full(rows, 9.99),
        rng.lognormal(3, 1, rows),
        rng.lognormal(0, 5, rows),
        rng.normal(10, 20, rows),
    ]
    amount = (
        amounts[rng.integers(4)]
        * (rng.random(rows) > rng.choice([0, 0.3]))
        * rng.choice([1, 1e-3, 1e4])
    )
    kind = rng.choice(["a", "b", "", "rare"], rows, p=[0.5, 0.3, 0.19, 0.01])
    log = pd.DataFrame(
        {"customer_id": who + 1, "date": START + day, "amount": amount, "kind": kind}
    )
    return log.drop(columns=["amount"] * (rng.random() < 0.1))


def random_list(rng):
    rows, span = rng.choice([2, 10, 60, 500]), rng.choice([10, 100, 800, 4000])
    start = START + rng.integers(0, span, rows)
    end = start + (rng.exponential(rng.choice([5, 100, 1500]), rows)).astype(int)
    plans = rng.choice(["week", "month", "year", "3 months"], rng.integers(1, 3))
    columns = {
        "customer_id": 1 + rng.integers(0, rows * rng.choice([1, 100]), rows),
        "start": start,
    }
    columns["end"] = np.where(end > START + span + rng.choice([0, 20]), np.datetime64("NaT"), end)
    columns |= {"interval": rng.choice(plans, rows), "price": rng.choice([0, 5, 20, 1e6], rows)}
    return pd.DataFrame(columns | {"kind": rng.choice(["a", "b", ""], rows)})


def random_table(rng):
    cohorts, extra, rows = rng.integers(1, 9), rng.integers(0, 4), []
    for cohort in range(cohorts):
        active = rng.choice([1, 10, 1000, 10**7])
        for tenure in range(cohorts - cohort + extra):
            rows.append((f"2020-{cohort + 1:02}", tenure, active))
            active = rng.binomial(active, rng.choice([0.05, 0.6, 0.95, 1, 1]))
    return pd.DataFrame(rows, columns=["cohort", "tenure", "active"]).sample(
        frac=rng.choice([1, 0.8]), random_state=1
    )


def random_settings(rng):
    choices = {
        "horizon": ["12m", "1d", "26w", "20y"],
        "discount": [0.1, 0.1, 0, 0.9],
        "lifetime": [None, None, "30d", "50y"],
        "margin": [None, 0.3, 0],
    }
    return {name: values[rng.integers(len(values))] for name, values in choices.items()}


def check(job, folder):
    try:
        result = job()
    except pt.PatronageError as refusal:
        assert len(str(refusal).split()) > 5
        assert "no finite" not in str(refusal)
        return
    facts = pt.load_result(result.save(folder / "out")).summary
    for name, table in result.tables.items():
        assert not np.isinf(table.to_pandas().select_dtypes("number").to_numpy(float)).any(), name
    if facts["kind"] == "backtest":
        return
    people, months = result.customers.to_pandas(), result.forecast.to_pandas()
    for name in ("expected_purchases", "expected_revenue", "clv"):
        for table in (table for table in (people, months) if name in table):
            assert (table[name] >= 0).all()
            assert table[name].sum() == pytest.approx(facts[name], rel=1e-6, abs=1e-9)
    assert people["p_active"].between(0, 1).all()
    if facts.get("revenue_low") is not None:
        slack = 1e-9 * facts["expected_revenue"]
        assert (
            0 <= facts["revenue_low"] - slack <= facts["expected_revenue"]
            or not facts["revenue_low"]
        )
        assert facts["expected_revenue"] <= facts["revenue_high"] + slack
        assert (people["revenue_low"] <= people["revenue_high"]).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_orders(seed, tmp_path):
    rng = np.random.default_rng(seed)
    log, options = random_log(rng), random_settings(rng)
    options["model"] = str(rng.choice([*MODEL_NAMES, "auto", "auto", "auto"]))
    options |= {"covariates": "kind", "by": "kind", "cac": 5} if rng.random() < 0.3 else {}
    check(lambda: pt.value(log, **options), tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_subscriptions(seed, tmp_path):
    rng = np.random.default_rng(seed)
    data, options = random_table(rng) if seed % 3 == 0 else random_list(rng), random_settings(rng)
    options |= {
        "model": str(rng.choice(["auto", "sbg", "bdw"])),
        "price_rise": rng.choice([0, 0.05]),
    }
    options |= [{}, {"by": "kind"}, {"covariates": "kind"}][rng.integers(3)] if seed % 3 else {}
    check(lambda: pt.subscriptions(data, period="month", **options), tmp_path)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_backtests(seed, tmp_path):
    rng = np.random.default_rng(1000 + seed)
    data = [random_log, random_log, random_list, random_table][seed % 4](rng)
    check(lambda: pt.backtest(data), tmp_path)
