"""The comparison that docs/subscriptions.md publishes. Run with -s to print its rows."""

import numpy as np
import pandas as pd
import pytest
from support import real_data

import patronage as pt

CURVES = {
    "regular": ("foretell_retention.csv", ["year", "regular"], 1),
    "high end": ("foretell_retention.csv", ["year", "high_end"], 1),
    "domains": ("nz_domain_retention.csv", ["year", "active"], 1),
    "life policies": ("us_life_lapse.csv", ["duration_quarters", "ended"], 4),
}


def misses(data, periods):
    """Of auto, sBG and the single rate: the miss in the number still there, as a share of it."""
    result = pt.subscriptions(data, holdout=periods, report=False)
    later = result.holdout.to_pandas().query("period > 0").groupby("model")
    for model in (result.summary["holdout"]["model"], "sbg", "single-rate"):
        rows = later.get_group(model)
        yield np.abs(rows["expected"] - rows["actual"]).sum() / rows["actual"].sum()


@pytest.mark.parametrize("name", CURVES)
def test_later_years_from_the_earlier_ones(name):
    file, columns, per_year = CURVES[name]
    data = pt.read_subscriptions(pd.read_csv(real_data(file))[columns])
    auto, plain, single = np.mean([[*misses(data, n * per_year)] for n in (5, 6, 7, 8)], axis=0)
    print(f"\n| {name} | {auto:.1%} | {plain:.1%} | {single:.1%} | {auto / single:.2f} |")
    assert auto < plain
    assert auto < single * (1.1 if name == "life policies" else 0.5)
