"""Every figure of Fader and Hardie (2008), through the library and the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import PAPER_CURVE, paper_table, table
from support import paper_rows, run_cli

import patronage as pt
from patronage.contracts.maps import Business
from patronage.models import sbg

ROWS = paper_rows("paper_a", "not_printed")
OF_PAPER_B = {"b_class_sizes", "gamma_gamma_log_likelihood", "mbg_nbd_fit"}


def fitted(rows, columns=("cohort", "tenure", "active"), **options):
    return pt.subscriptions(
        pd.DataFrame(rows, columns=columns), model="sbg", report=False, **options
    )


def by_calendar(known, totals):
    """Table 1 with only the cells that `known(cohort, year)` picks."""
    rows = [
        [c + 1, *(PAPER_CURVE[y - c] if y >= c and known(c, y) else None for y in range(7))]
        for c in range(7)
    ]
    rows = [[str(row[0]), *row[1:]] for row in rows] + [
        ["Total", *np.cumsum(PAPER_CURVE[:7])]
    ] * totals
    result = fitted(rows, ["cohort", *(f"Year {n}" for n in range(1, 8))])
    return list(result.summary["parameters"].values())


def examples():
    for case, phi in ((1, 0.05), (2, 0.75)):
        facts = pt.whatif(mean=0.2, polarisation=phi, grid=2).summary
        yield f"s4_case{case}_churn", 1 - facts["single_rate"]
        yield f"s4_case{case}_naive", facts["naive_value"]
        yield f"s4_case{case}_sbg", facts["clv"]
    for mu in (0.2, 0.4):
        gaps = pt.whatif(mean=mu, polarisation=mu, grid=2).scenarios.to_pandas()["underestimation"]
        panels = 100 * gaps.to_numpy().reshape(3, 3)
        yield f"figure5_mu{mu}", panels
        yield f"s5_mu{mu}_range", [panels.min(), panels.max()]
        for corner, at in {
            "top_left": (0, 0),
            "bottom_left": (2, 0),
            "bottom_right": (2, 2),
        }.items():
            yield f"s5_mu{mu}_{corner}", panels[at]
    outcomes = Business(0.1).outcomes(0.2, 0.2)
    yield (
        "s5_last_cohort_ratio",
        [outcomes[way].subscribers[0] / 10_000 for way in ("growing", "shrinking")],
    )
    yield (
        "s7_error_on_map",
        -100 * pt.whatif(mean=0.371, polarisation=0.331, grid=2).summary["underestimation"],
    )


def maps():
    for name, row in ROWS.items():
        at = row["inputs"]
        if name.startswith("map_mu"):
            churn, naive, value, gap = Business(0.1).steady(at["mu"], at["phi"]).columns(1).values()
            yield name, [churn, naive, value, 100 * gap]
        elif name.startswith("map_r"):
            result = pt.whatif(retention=(at["r1"], at["r2"]), grid=2)
            facts, newest = result.summary, result.tenures.to_pylist()[0]
            elasticities = newest["retention_elasticity"], facts["retention_elasticity"]
            yield (
                name,
                [*facts["parameters"].values(), 100 * facts["underestimation"], *elasticities],
            )


def seven_cohorts():
    facts = fitted(paper_table()).summary
    yield "s7_estimates", list(facts["parameters"].values())
    yield "s7_mu_phi", sbg.to_mean(0.749, 1.269)
    yield "s7_log_likelihood", facts["log_likelihood"]
    yield "s7_retention", facts["single_rate"]
    yield "s7_infinite_values", [facts["naive_value"], facts["clv"]]
    yield "s7_error_infinite", -100 * facts["underestimation"]
    tested = fitted(paper_table(13), project_from="sizes")
    values, counts = tested.summary["holdout"]["values"], tested.holdout.to_pandas()
    later = counts[counts["period"] > 0].groupby("model")
    yield "t1_totals_calibration", counts.query("period <= 0 and model == 'sbg'")["actual"]
    for name in ("t1_totals_holdout", "t2_actual"):
        yield name, later.get_group("sbg")["actual"]
    yield "s7_value_actual", values["actual"]
    for name, model in {"sbg": "sbg", "naive": "single-rate"}.items():
        yield f"t2_{name}", later.get_group(model)["expected"]
        yield f"s7_value_{name}", values[model]
        yield f"s7_error_{name}", 100 * (values[model] / values["actual"] - 1)
    latest = fitted(paper_table(13)).holdout.to_pandas()
    yield "t2_sbg_conditional", latest.query("period > 0 and model == 'sbg'")["expected"]


def partial_tables():
    yield "partial_sizes_and_totals", by_calendar(lambda c, y: y == c, totals=True)
    yield "partial_sizes_and_last_period", by_calendar(lambda c, y: y in (c, 6), totals=False)
    yield "partial_last_two_periods", by_calendar(lambda c, y: y >= 5, totals=False)
    yield "partial_last_period_and_totals", by_calendar(lambda c, y: y == 6, totals=True)


@pytest.fixture(scope="module")
def found():
    return dict([*examples(), *maps(), *seven_cohorts(), *partial_tables()])


@pytest.mark.parametrize("name", sorted(set(ROWS) - OF_PAPER_B))
def test_figure(found, name):
    """`recomputed` is the printed figure with more digits, or its correction."""
    miss = np.abs(np.asarray(found[name], float) - ROWS[name]["recomputed"])
    assert (miss <= np.asarray(ROWS[name]["tolerance"]) + 1e-9).all(), miss


def test_from_the_command_line(tmp_path):
    def run(years, *options):
        path = tmp_path / f"{years}.csv"
        path.write_text(
            table("cohort,tenure,active", [(c - 2000, *rest) for c, *rest in paper_table(years)])
        )
        arguments = ["--model", "sbg", "--period", "year", "--out", tmp_path / "out", *options]
        return run_cli("subscriptions", path, *arguments).stdout

    text = run(7)
    assert "alpha 0.749, beta 1.269" in text
    assert "44% too low" in text
    values = json.loads(run(13, "--project-from", "sizes", "--json"))["holdout"]["values"]
    assert [round(values[name]) for name in ("actual", "sbg", "single-rate")] == [
        95_092,
        93_316,
        73_988,
    ]
