"""The rules of thumb, against values worked out by hand."""

import math

import numpy as np
import pytest

import patronage as pt
from patronage import InputError


def test_event_history_scores():
    assert pt.rules.event_history(4, 9, 12) == pytest.approx(81 / 256)
    assert pt.rules.event_history([0, 0, 12], [0, 0, 12], [0, 12, 12]).tolist() == [0, 0, 1]


def test_log_event_history_scores():
    assert pt.rules.log_event_history(2, 4, 16) == pytest.approx(0.25)
    scores = pt.rules.log_event_history([0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 12])
    assert scores.tolist() == [0, 0, 1, 0]


def test_hiatus_allows_a_silence_as_long_as_its_threshold():
    assert pt.rules.hiatus([9, 10, 12], 12, threshold=2).tolist() == [False, True, True]


@pytest.mark.parametrize("seed", range(20))
def test_tuned_hiatus_is_the_smallest_of_the_best_thresholds(seed):
    rng = np.random.default_rng(seed)
    silence = rng.integers(0, 13, 25)
    bought = rng.random(25) < 1 - silence / 12
    hits = [((silence <= c) == bought).sum() for c in range(13)]
    assert pt.rules.tune_hiatus(silence, bought) == hits.index(max(hits))


def test_tuning_weighs_each_entry_by_its_customers():
    silence, bought = [0, 3, 3], [True, True, False]
    assert pt.rules.tune_hiatus(silence, bought, [1, 5, 4]) == 3
    assert pt.rules.tune_hiatus(silence, bought, [1, 4, 5]) == 0


def test_repeating_scales_to_the_horizon_and_is_never_negative():
    forecast = pt.rules.repeat_last_period([6, 6, 0, -5], [12, 3, 0, 12], horizon=6)
    assert forecast.tolist() == [3, 12, 0, 0]


@pytest.mark.parametrize("retention", [0, 0.3, 0.9, 1])
@pytest.mark.parametrize("discount", [0, 0.12])
def test_gupta_lehmann_is_the_sum_of_its_cash_flows(retention, discount):
    flows = [100 * (retention / (1 + discount)) ** year for year in range(1, 2000)]
    assert pt.rules.gupta_lehmann(100, retention, discount, 5) == pytest.approx(sum(flows[:5]))
    unlimited = math.inf if (retention, discount) == (1, 0) else sum(flows)
    assert pt.rules.gupta_lehmann(100, retention, discount) == pytest.approx(unlimited)
    assert pt.rules.gupta_lehmann(0, retention, discount) == 0


@pytest.mark.parametrize(
    ("rule", "arguments", "message"),
    [
        ("event_history", (3, 2, 12), "x <= t_x <= n"),
        ("hiatus", (13, 12, 2), "x <= t_x <= n"),
        ("log_event_history", (1, math.nan, 12), "negative or missing"),
        ("gupta_lehmann", (100, 80, 0.1), "between 0 and 1"),
    ],
)
def test_impossible_input_is_refused(rule, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(pt.rules, rule)(*arguments)
