"""A subscriber list from CSV to values, by pymc-marketing's sBG with MAP.

python peer_subscriptions.py SUBSCRIBERS.csv OUT.csv
"""

import sys

import numpy as np
import pandas as pd
from pymc_marketing import clv


def months_between(start: pd.Series, end: pd.Series | pd.Timestamp) -> pd.Series:
    end = pd.Series(end, index=start.index)
    months = 12 * (end.dt.year - start.dt.year) + end.dt.month - start.dt.month
    return months - ((end.dt.day < start.dt.day) & ~end.dt.is_month_end)


def main() -> None:
    rows = pd.read_csv(sys.argv[1], engine="pyarrow", parse_dates=["start_date", "end_date"])
    age = 1 + months_between(rows["start_date"], rows["start_date"].max())
    paid = months_between(rows["start_date"], rows["end_date"]).fillna(age).astype(int)
    # Its cohorts must each have one age, and at least two periods.
    data = pd.DataFrame({"customer_id": rows["customer_id"], "recency": paid, "T": age})
    data = data[age >= 2].assign(cohort=lambda table: table["T"].astype(str))
    model = clv.ShiftedBetaGeoModel()
    model.fit(data=data, method="map", progressbar=False)
    active = data[data["recency"] == data["T"]]
    value = model.expected_residual_lifetime(active, discount_rate=1.1 ** (1 / 12) - 1)
    stays = model.expected_retention_rate(active, future_t=0)
    figures = {"value": value, "retention": stays}
    columns = {name: np.ravel(each.mean(("chain", "draw"))) for name, each in figures.items()}
    table = pd.DataFrame(columns, index=active["customer_id"])
    table.to_csv(sys.argv[2])
    print(len(table), table.sum())


if __name__ == "__main__":
    main()
