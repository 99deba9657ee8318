"""The sBG and BdW against values computed to 50 digits."""

import numpy as np
import pytest
from support import assert_formulas, formula_rows

from patronage.contracts.calibration import steps
from patronage.models import bdw
from patronage.reading.subscriptions.data import Cohorts


def parameters(inputs):
    return {name: float(inputs[name]) for name in ("alpha", "beta", "c") if name in inputs}


@pytest.mark.parametrize(
    ("inputs", "outputs"), formula_rows("sbg_survival") + formula_rows("bdw_survival")
)
def test_survival(inputs, outputs):
    p, t = parameters(inputs), float(inputs["t"])
    left = {"entry": np.zeros(1), "stayed": np.array([t - 1]), "gone": np.array([t])}
    found = {
        "log_survival": bdw.log_stays(p, t),
        "log_pmf": bdw.log_likelihood(p, left)[0],
        "retention": bdw.retention(p, t),
    }
    assert_formulas(found, outputs)


@pytest.mark.parametrize(("inputs", "outputs"), formula_rows("sbg_value"))
def test_the_four_moments_and_the_elasticities(inputs, outputs):
    p, n, d = parameters(inputs), inputs["n"], inputs["d"]
    first, before, after = bdw.value(p, np.array([1, n, n + 1]), d)[:, 0]
    to_retention, to_churn = bdw.elasticities(p, np.array([n]), d)
    found = {"del_i": 1 + first / (1 + d), "derl_ii": first / (1 + d), "derl_iii": before}
    found |= {"derl_iv": after / (1 + d), "retention_elasticity": to_retention[0]}
    assert_formulas(found | {"churn_elasticity": to_churn[0]}, outputs)


@pytest.mark.parametrize(
    ("inputs", "outputs"), formula_rows("sbg_finite") + formula_rows("bdw_value")
)
def test_finite_and_endless_values(inputs, outputs):
    p, n, d = parameters(inputs), inputs["n"], inputs["d"]
    found = {
        "derl_iii": bdw.value(p, n, d)[0, 0],
        "derl_iii_finite": bdw.value(p, n, d, inputs["horizon"])[0, 0],
    }
    assert_formulas(found, outputs)


@pytest.mark.parametrize(("inputs", "outputs"), formula_rows("cohort_likelihood"))
def test_the_likelihood_of_a_cohort_table(inputs, outputs):
    ages = np.array([len(row) - 1 for row in inputs["counts"]])
    counts = np.array(
        [row + [np.nan] * (ages.max() + 1 - len(row)) for row in inputs["counts"]], float
    )
    rows = steps(Cohorts(counts, ages, ages.astype(str)))
    total = rows["count"] @ bdw.log_likelihood(parameters(inputs), rows)
    assert_formulas({"log_likelihood": total}, outputs)
