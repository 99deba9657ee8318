"""Two checks of Gamma-Gamma's premise that spend has nothing to do with frequency."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from patronage.arrays import Array, Batch
from patronage.backtesting.holdout import Holdout
from patronage.backtesting.scores import Row, ratio
from patronage.engines.base import number
from patronage.fitting.covariates import Covariates
from patronage.forecasting.spend import Spend, fit_spend
from patronage.summaries.outliers import ordinary_ceiling
from patronage.summaries.summary import Summary

BANDS = {"1": (1, 1), "2": (2, 2), "3-4": (3, 4), "5-8": (5, 8), "9+": (9, 10**9)}
"""Of repeat purchases."""
MIN_CUSTOMERS = 30
WORTH_MENTIONING = 0.2
"""A weaker correlation barely moves a forecast, however sure it is."""


def spend_by_frequency(summary: Summary) -> tuple[list[Row], dict[str, Any]]:
    """Repeat buyers' mean spend in each band, and its correlation with frequency."""
    ceiling, _ = ordinary_ceiling(summary.engine, summary.table, "spend")
    band = " ".join(f"WHEN x <= {high} THEN {i}" for i, (_, high) in enumerate(BANDS.values()))
    sums = summary.engine.arrays(f"""
        SELECT CASE {band} END AS band, count(*) AS n, sum(x) AS x, sum(spend) AS z,
            sum(x * x) AS xx, sum(x * spend) AS xz, sum(spend * spend) AS zz
        FROM (
            SELECT CAST(x AS DOUBLE) AS x, spend FROM {summary.table}
            WHERE x > 0 AND spend > 0 AND spend <= {number(ceiling)}
        ) AS spenders GROUP BY 1 ORDER BY 1""")
    rows = [
        {"counts": _counts(summary), "frequency": [*BANDS][i], "customers": n, "mean_spend": z / n}
        for i, n, z in zip(sums["band"], sums["n"], sums["z"], strict=True)
    ]
    total = {name: float(column.sum()) for name, column in sums.items()}
    correlation = _correlation(total)
    least = max(WORTH_MENTIONING, 3 / max(total["n"], 1) ** 0.5)
    holds = None if correlation is None else abs(correlation) < least
    return rows, {"counts": _counts(summary), "correlation": correlation, "independent": holds}


def _correlation(sums: dict[str, float]) -> float | None:
    if sums["n"] < MIN_CUSTOMERS:
        return None
    xx, xz, zz = (sums[a + b] - sums[a] * sums[b] / sums["n"] for a, b in ("xx", "xz", "zz"))
    return xz / (xx * zz) ** 0.5 if min(xx / sums["xx"], zz / sums["zz"]) > 1e-9 else None


def separate_spend_models(summary: Summary, holdout: Holdout) -> Iterator[Row]:
    """One spend model for all against one for each band, given the purchases that really came."""
    engine, pooled = summary.engine, fit_spend(summary, summary.table, Covariates())
    came = "next_periods" if summary.discrete else "next_purchases"
    buyers = engine.keep(f"""
        SELECT past.x, past.spend, past.kept, {came} AS came, next_revenue
        FROM {summary.table} AS past JOIN {holdout.table} AS later USING (customer_id)
        WHERE past.x > 0 AND {came} > 0""")
    for label, (low, high) in BANDS.items():
        among = f"x BETWEEN {low} AND {high}"
        tested = f"SELECT * FROM {buyers} WHERE {among}"
        customers = engine.row(f"SELECT count(*) AS n FROM ({tested}) AS tested")["n"]
        if customers < MIN_CUSTOMERS:
            continue
        own = fit_spend(summary, summary.table, Covariates(), among)
        actual, *forecasts = engine.total(tested, partial(_misses, (pooled, own)))
        row = {"counts": _counts(summary), "frequency": label, "customers": customers}
        row |= own.estimate.parameters if own.estimate else dict.fromkeys(("p", "q", "gamma"))
        row["actual_revenue"] = actual[0]
        for name, (total, squares) in zip(("pooled", "separate"), forecasts, strict=True):
            row |= {f"{name}_revenue": total, f"{name}_rmse": (squares / customers) ** 0.5}
        yield row
    engine.drop(buyers)


def gain_from_separating(rows: list[Row]) -> float | None:
    """The share by which separate models lower the RMSE over all bands."""
    pooled, separate = (
        sum(row["customers"] * row[f"{name}_rmse"] ** 2 for row in rows) ** 0.5
        for name in ("pooled", "separate")
    )
    return ratio(pooled - separate, pooled)


def _misses(models: tuple[Spend, ...], rows: Batch) -> Array:
    """The total and the squared error: of the real revenue, then of each model's."""
    actual, purchases = rows["next_revenue"], rows["came"] * rows["kept"]
    revenues = [actual, *(purchases * model.expected(rows, Covariates()) for model in models)]
    return np.array([[each.sum(), ((each - actual) ** 2).sum()] for each in revenues])


def _counts(summary: Summary) -> str:
    return f"{summary.unit}s" if summary.discrete else "purchases"
