"""How far auto's gain carries to a log that its constants were not chosen on.

    python benchmarks/accuracy.py DATA_FOLDER CASES.csv...

Each case has a `log` (a Parquet file's name in the folder), a `cutoff` and `days` ahead. Every
constant below is tried at each of its values. For each log, the values that did best on the other
logs are then used together. Each file of cases gets its own line.
All scores are relative to Pareto/NBD with Gamma-Gamma.
"""

import sys
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import patronage as pt
from patronage.forecasting.auto.smoother import Sizes

CONSTANTS = {
    "auto.buying.PULL": (1 / 3, 2 / 3, 1.0),
    "auto.buying.REGULAR_SHARE": (0.0, 0.5, 1.0),
    "auto.buying.TYPICAL_DROPOUT": ((0.5, 365.0), (1.0, 2500.0), (1.0, 8000.0)),
    "auto.seasons.TYPICAL": tuple(Sizes(size, 0.1, 0.05) for size in (0.1, 0.25, 0.5)),
    "auto.spending.DRIFT_SD": (0.001, 0.08, 0.16),
    "auto.spending.OUTLIER": (5.0, 15.0, 1e6),
    "auto.blend.PRIOR_PURCHASES": (50.0, 1e7),
}
WIDTHS = np.arange(0.5, 1.55, 0.05)
"""Multiples of the total's range, of which the one nearest to holding 80% is chosen."""


@cache
def load(path: Path) -> tuple[pd.DataFrame, pt.Orders]:
    log = pd.read_parquet(path, columns=["customer_id", "date", "amount"]).query("amount > 0")
    log["date"] = pd.to_datetime(log["date"]).dt.normalize()
    return log, pt.read_orders(log)


def score(path: Path, cutoff: str, days: int, model: str) -> dict[str, float]:
    log, orders = load(path)
    result = pt.value(orders, model=model, as_of=cutoff, horizon=f"{days}d", report=False)
    people = result.customers.to_pandas().set_index("customer_id")
    ahead = (log["date"] - pd.Timestamp(cutoff)).dt.days.between(1, days)
    came = log[ahead & log["customer_id"].isin(people.index)]
    paid = came.groupby("customer_id")["amount"].sum().reindex(people.index, fill_value=0)
    expected, total = people["expected_revenue"], paid.sum()
    months = result.forecast.to_pandas().set_index("month")["expected_revenue"]
    by_month = came.groupby(came["date"].dt.strftime("%Y-%m"))["amount"].sum()
    reach = np.log(result.summary.get("revenue_high", np.nan) / expected.sum())
    return {
        "signed": np.log(expected.sum() / total),
        "total": abs(expected.sum() / total - 1),
        "monthly": months.sub(by_month, fill_value=0).abs().sum() / total,
        "rmse": np.sqrt(((expected - paid) ** 2).mean()),
        "top": paid[expected.nlargest(len(paid) // 10).index].sum() / total,
        "reach": reach,
        "strayed": abs(np.log(total / expected.sum())) / reach,
    }


def run(cases: pd.DataFrame, model: str = "auto", **constants: object) -> pd.DataFrame:
    with ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(patch(f"patronage.forecasting.{name}", value))
        rows = [score(case.path, case.cutoff, case.days, model) for case in cases.itertuples()]
    return pd.DataFrame(rows, index=cases.index)


def against(ours: pd.DataFrame, textbook: pd.DataFrame) -> dict[str, float]:
    textbook = textbook.loc[ours.index]
    ratios = ours / textbook
    return {
        "total": ours["total"].mean() / textbook["total"].mean(),
        "monthly": ours["monthly"].mean() / textbook["monthly"].mean(),
        "rmse": np.exp(np.log(ratios["rmse"]).mean()),
        "worst_rmse": ratios["rmse"].max(),
        "top": np.exp(np.log(ratios["top"]).mean()),
        "held": (ours["strayed"] <= 1).mean(),
        "half_width": np.sinh(ours["reach"]).median(),
    }


def main() -> None:
    files = [pd.read_csv(file).assign(file=Path(file).stem) for file in sys.argv[2:]]
    cases = pd.concat(files, ignore_index=True)
    cases["path"] = [Path(sys.argv[1], f"{log}.parquet") for log in cases["log"]]
    textbook = run(cases, "pareto-nbd")

    def show(name: str, scores: pd.DataFrame) -> None:
        for file, own in scores.groupby(cases["file"]):
            figures = (f"{key} {value:.3f}" for key, value in against(own, textbook).items())
            print(f"{name}, {file}:", *figures, flush=True)

    def loss(scores: pd.DataFrame) -> float:
        found = against(scores, textbook)
        return found["total"] + found["monthly"] + 5 * (found["rmse"] - found["top"])

    shipped = run(cases)
    show("as shipped", shipped)
    tried: dict[str, dict[object, pd.DataFrame]] = {name: {} for name in CONSTANTS}
    for name, values in CONSTANTS.items():
        for value in values:
            home, _, constant = f"patronage.forecasting.{name}".rpartition(".")
            unchanged = value == getattr(import_module(home), constant)
            tried[name][value] = shipped if unchanged else run(cases, **{name: value})
            show(f"{name} = {value}", tried[name][value])
    left_out = []
    for log, own in cases.groupby("log"):
        chosen = {
            name: min(runs, key=lambda value: loss(runs[value].drop(own.index)))
            for name, runs in tried.items()
        }
        scores = run(cases, **chosen)
        strayed = scores["strayed"].drop(own.index)
        width = min(WIDTHS, key=lambda width: (abs((strayed <= width).mean() - 0.8), -width))
        scores["strayed"] /= width
        scores["reach"] *= width
        left_out.append(scores.loc[own.index])
        print(f"without {log}:", *chosen.values(), f"width {width:.2f}", flush=True)
    show("each log left out", pd.concat(left_out))


if __name__ == "__main__":
    main()
