"""Predictions that have no printed value, against simulation, mpmath and exact identities."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patronage.models import PURCHASE_MODELS
from patronage.models.purchase import Histories, Window
from patronage.models.special import mean_reciprocal

models = pytest.mark.parametrize("model", PURCHASE_MODELS.values(), ids=PURCHASE_MODELS)


def lives(model, customers, seed=0):
    """Histories after one span, and the purchases of the next."""
    span = 12 if model.discrete else 300
    who, t = model.simulate(
        model.example, np.full(customers, 2 * span), np.random.default_rng(seed)
    )
    past, t_x = t <= span, np.zeros(customers)
    np.maximum.at(t_x, who[past], t[past])
    x = np.bincount(who[past], minlength=customers).astype(float)
    return Histories(x, t_x, np.full(customers, float(span))), span, who[~past], t[~past] - span


@models
def test_forecasts_match_what_simulated_customers_go_on_to_do(model):
    h, span, who, t = lives(model, 150_000)
    p, rate = model.example, 1 / span
    expected = model.expected(p, h, [Window(span), Window(span, rate)])
    buys = model.p_active(p, h, 0) * model.buys_if_active(p, h, span)
    count, discounted = (np.bincount(who, w, len(h.x)) for w in (None, np.exp(-rate * t)))
    for group in (h.x == 0, (h.x > 0) & (h.t_x <= span / 2), h.t_x > span / 2):
        for forecast, actual in zip(
            (*expected.T, buys), (count, discounted, count > 0), strict=True
        ):
            errors = (forecast - actual)[group]
            assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(group.sum())


@models
def test_a_batch_agrees_with_customers_taken_one_at_a_time(model):
    rng = np.random.default_rng(1)
    age = rng.integers(400, 1000, 500).astype(float)
    x = rng.integers(0, 300, 500).astype(float)
    h = Histories(x, np.where(x > 0, age - rng.integers(0, 5, 500), 0), age)
    windows = [Window(0), Window(30), Window(1800, 3e-4), Window(np.inf, 3e-4)]
    together = model.expected(model.example, h, windows)
    assert not together[:, 0].any()
    for i in range(0, 500, 125):
        alone = model.expected(model.example, Histories(*(c[i : i + 1] for c in h[:3])), windows)
        assert together[i] == pytest.approx(alone[0], rel=1e-7)


def test_the_chance_of_being_active_later_in_bg_nbd():
    """A newcomer survives each of a negative binomial number of purchases."""
    r, alpha, a, b, later = 0.9, 45, 0.8, 4, 200
    true = mpmath.quad(
        lambda p: p ** (a - 1) * (1 - p) ** (b - 1) * (1 + p * later / alpha) ** -r, [0, 1]
    )
    model, newcomer = PURCHASE_MODELS["bg-nbd"], Histories(*np.zeros((3, 1)))
    found = model.p_active({"r": r, "alpha": alpha, "a": a, "b": b}, newcomer, later)
    assert found[0] == pytest.approx(float(true / mpmath.beta(a, b)), rel=1e-8)


@pytest.mark.parametrize("name", ["pareto-nbd", "bg-bb"])
def test_purchases_slow_as_the_chance_of_being_active_falls(name):
    model = PURCHASE_MODELS[name]
    h, p = Histories(*np.array([[3.0], [8.0], [12.0]])), model.example
    step = 1 if model.discrete else 1e-4
    first, before, after = model.expected(p, h, [Window(step), Window(20), Window(20 + step)])[0]
    fall = model.p_active(p, h, 20) / model.p_active(p, h, 0)
    assert fall[0] == pytest.approx((after - before) / first, rel=1e-5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-4, 7))
def test_mean_reciprocal(log_a, log_b, log_w):
    a, b, w = 10.0 ** np.array([log_a, log_b, log_w])
    with mpmath.workdps(40):
        true = float(mpmath.hyp2f1(1, a, mpmath.mpf(a) + b, -w))
    assert mean_reciprocal(a, b, w) / true == pytest.approx(1, rel=1e-10)
