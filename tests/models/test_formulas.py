"""The purchase and spend formulas against values computed to 50 digits."""

import numpy as np
import pytest
from support import assert_formulas, formula_rows

from patronage.models import bg_bb, bg_nbd, gamma_gamma, pareto_nbd
from patronage.models.purchase import Histories, Window


def history(given, age="T"):
    return Histories.of({**given, "T": given[age]})


def continuous(formulas, model, given):
    p, h = {name: given[name] for name in [*model.names, "k"] if name in given}, history(given)
    windows = [Window(given["horizon"]), Window(np.inf, given["rho"])]
    expected, dert = model.expected(p, h, windows)[0]
    return {
        "log_likelihood": model.log_likelihood(p, h)[0],
        "p_alive": model.p_active(p, h, 0)[0],
        "log_p_alive": formulas.log_p_alive(p, h)[0],
        "expected": expected,
        "dert": dert,
    }


def bg_family(given, modified):
    if modified:
        return continuous(bg_nbd.MODIFIED, bg_nbd.MBG_NBD, given)
    return continuous(bg_nbd.PLAIN, bg_nbd.BG_NBD, given)


def discrete(given):
    p, h = {name: given[name] for name in bg_bb.BG_BB.names}, history(given, "n")
    windows = [Window(given["horizon"]), Window(np.inf, np.log1p(given["d"]))]
    expected, dert = bg_bb.BG_BB.expected(p, h, windows)[0]
    return {
        "log_likelihood": bg_bb.log_likelihood(p, h)[0],
        "p_alive_now": bg_bb.p_active(p, h, -1)[0],
        "p_alive_next": bg_bb.p_active(p, h)[0],
        "expected": expected,
        "dert": dert,
        "det": dert * (1 + given["d"]),
    }


def spend(given):
    x, z = np.array([float(given["x"])]), np.array([float(given["mean_spend"])])
    return {
        "log_likelihood": gamma_gamma.log_likelihood(given, x, z)[0],
        "expected_spend": gamma_gamma.expected_spend(given, x, z)[0],
    }


SECTIONS = {
    "pareto_nbd": lambda given: continuous(pareto_nbd, pareto_nbd.PARETO_NBD, given),
    "bg_nbd": lambda given: bg_family(given, modified=False),
    "mbg_nbd": lambda given: bg_family(given, modified=True),
    "cnbd_k": lambda given: bg_family(given, given["modified"]),
    "bgbb": discrete,
    "gamma_gamma": spend,
}


@pytest.mark.parametrize(
    ("section", "given", "outputs"), [(s, *row) for s in SECTIONS for row in formula_rows(s)]
)
def test_reference_row(section, given, outputs):
    assert_formulas(SECTIONS[section](given), outputs)


@pytest.mark.parametrize(
    ("given", "outputs"), [row for row in formula_rows("covariates") if row[0]["model"] in SECTIONS]
)
def test_reference_row_with_a_customers_own_parameters(given, outputs):
    own = {name: np.array([value]) for name, value in outputs["effective"].items()}
    found = SECTIONS[given["model"]](given["base"] | own)
    assert_formulas(found, {k: v for k, v in outputs.items() if k != "effective"})
