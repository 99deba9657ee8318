"""The fits that the literature prints, and every model on every real log."""

import numpy as np
import pytest
from support import paper_rows, real_data

import patronage as pt
from patronage.models import PURCHASE_MODELS

PUBLISHED = paper_rows("published_fits", "not_printed")
LOGS = ["afisha", "cdnow_master", "cdnow_sample", "charity_purchases"]
LOGS += ["edible_grocery_panel", "grocery_elog", "online_retail_ii"]


def cdnow(model):
    path = real_data("cdnow_sample.parquet")
    return pt.fit(path, model, as_of="1997-09-30", time_unit="week", count_free_orders=True)


def assert_published(found, name):
    row = PUBLISHED[name]
    assert np.all(
        np.abs(np.subtract(found, row.get("printed", row["recomputed"]))) <= row["tolerance"]
    )
    assert found == pytest.approx(row["recomputed"], rel=1e-5)


@pytest.mark.parametrize("model", ["bg-nbd", "pareto-nbd"])
def test_cdnow_purchases(model):
    fit, name = cdnow(model), model.replace("-", "_")
    assert_published(list(fit.purchases.parameters.values()), f"{name}_estimates")
    assert_published(fit.log_likelihood, f"{name}_log_likelihood")


def test_cdnow_modified_and_spend():
    fit = cdnow("mbg-nbd")
    assert_published([*fit.purchases.parameters.values(), fit.log_likelihood], "mbg_nbd_fit")
    assert_published([fit.parameters[n] for n in ("p", "q", "gamma")], "gamma_gamma_estimates")
    assert_published(fit.spend.estimate.log_likelihood, "gamma_gamma_log_likelihood")


def test_donations_from_a_table_with_counts():
    fit = pt.fit(real_data("donations.csv"), "bg-bb", time_unit="year")
    assert_published(list(fit.parameters.values()), "bgbb_estimates")
    assert_published(fit.log_likelihood, "bgbb_log_likelihood")


def test_cdnow_forecast():
    options = {"as_of": "1997-09-30", "horizon": "39w", "model": "bg-nbd", "report": False}
    result = pt.value(real_data("cdnow_sample.parquet"), **options)
    assert round(result.summary["expected_purchases"]) == 1653


@pytest.mark.parametrize("log", LOGS)
def test_every_model_gives_finite_forecasts(log):
    orders = pt.read_orders(real_data(f"{log}.parquet"))
    for model in PURCHASE_MODELS:
        result = pt.value(orders, model=model, report=False)
        figures = result.customers.to_pandas().loc[:, "p_active":].to_numpy()
        assert np.isfinite(figures).all(), model
        assert (figures >= 0).all(), model
        assert result.summary["expected_purchases"] > 0, model
