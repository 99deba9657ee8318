"""The fitter finds what a simulation planted."""

import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.fitting.fitter import maximise
from patronage.fitting.likelihood import Likelihood
from patronage.forecasting import purchases, spend
from patronage.forecasting.purchases import fit_histories
from patronage.models import PURCHASE_MODELS


@pytest.mark.parametrize("name", PURCHASE_MODELS)
def test_parameters_from_exact_times(name):
    model, rng = PURCHASE_MODELS[name], np.random.default_rng(3)
    ages = rng.integers(12, 36, 8000) * (1 if model.discrete else 30)
    who, times = model.simulate(model.example, ages, rng)
    events = pd.DataFrame({"who": who, "t": times}).sort_values(["who", "t"])
    events["log_gap"] = np.log(events["t"] - events.groupby("who")["t"].shift(fill_value=0))
    each = events.groupby("who").agg(x=("t", "size"), t_x=("t", "max"), litt=("log_gap", "sum"))
    rows = each.reindex(range(len(ages)), fill_value=0).assign(T=ages, count=1)
    estimate = fit_histories(model, {column: rows[column].to_numpy() for column in rows})
    assert estimate.parameters.get("k") == model.example.get("k")
    for parameter, error in estimate.standard_errors.items():
        true = model.example[parameter]
        assert abs(estimate.parameters[parameter] - true) < 3.5 * error < 0.7 * true, parameter


@pytest.mark.parametrize("name", PURCHASE_MODELS)
def test_a_simulated_log_gives_back_its_model(name):
    true = pt.from_parameters(name)
    fit = pt.fit(pt.simulate(true, customers=12_000, seed=2), name)
    checked = fit.purchases.parameters if name == "bg-bb" else fit.parameters
    assert checked == pytest.approx({k: true.parameters[k] for k in checked}, rel=0.25)


def test_standard_errors_match_the_closed_form():
    """For exponential waits the estimate is 1 / mean, with error rate / sqrt(n)."""
    waits = np.random.default_rng(0).exponential(4, 400)
    likelihood = Likelihood(lambda p, rows: np.log(p["rate"]) - p["rate"] * rows["wait"], ("rate",))
    estimate = maximise(likelihood, [{"rate": 30}], {"wait": waits, "count": np.ones(400)})
    assert estimate.parameters["rate"] == pytest.approx(1 / waits.mean(), rel=1e-7)
    assert estimate.standard_errors["rate"] == pytest.approx(1 / waits.mean() / 20, rel=1e-3)


@pytest.mark.parametrize("name", ["bg-nbd", "pareto-nbd"])
def test_refining_a_sample_reaches_the_optimum_for_everyone(name, engine, monkeypatch):
    orders = pt.read_orders(pt.simulate(name, customers=6000), engine=engine)
    whole = pt.fit(orders, name)
    monkeypatch.setattr(purchases, "SAMPLE_CUSTOMERS", 800)
    monkeypatch.setattr(spend, "SAMPLE_CUSTOMERS", 800)
    refined = pt.fit(orders, name)
    assert refined.parameters == pytest.approx(whole.parameters, rel=1e-3)
    assert refined.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-3)


@pytest.mark.parametrize("as_of", ["2024-12-31", "2024-12-03", "2024-12-17"])
def test_a_part_finished_month_does_not_bias_bg_bb(as_of):
    steady = pt.from_parameters("pareto-nbd", {"r": 5, "alpha": 100, "s": 1, "beta": 1e7})
    log = pt.simulate(steady, customers=3000, start="2023-01-01", last_join="2023-06-30")
    summary = pt.value(log, model="bg-bb", as_of=as_of, report=False).summary
    months_with_a_purchase = 12 * (1 - (1 + 365 / 12 / 100) ** -5)
    assert summary["expected_purchases"] / 3000 == pytest.approx(months_with_a_purchase, rel=0.015)
