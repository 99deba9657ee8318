"""The map of an order log's customers by how often and how lately they bought."""

from collections.abc import Sequence

import numpy as np

from patronage.arrays import Array
from patronage.decisions.base import Answer, Base

BANDS = {
    "purchases": (1, 2, 3, 4, 5, 7, 10, 15, 25, 50),
    "days_silent": (0, 14, 30, 60, 90, 180, 270, 365, 545, 730, 1095, 1825),
}
MEANS = ("p_active", "expected_purchases", "clv")


def recency_frequency(base: Base) -> Answer:
    cells = base.engine.arrays(f"""
        SELECT purchases_from, days_silent_from, count(*) AS customers,
            {", ".join(f"max({name}) AS {name}" for name in BANDS)},
            {", ".join(f"avg({name}) AS {name}" for name in MEANS)}
        FROM (
            SELECT *, {", ".join(_band(name, starts) for name, starts in BANDS.items())}
            FROM {base.customers} AS customers
        ) AS banded
        GROUP BY purchases_from, days_silent_from ORDER BY purchases_from, days_silent_from""")
    table: dict[str, Array] = {}
    for name, starts in BANDS.items():
        ends = np.array([*starts[1:], np.iinfo(np.int32).max]) - 1
        lows = table[f"{name}_from"] = cells[f"{name}_from"]
        table[f"{name}_to"] = np.minimum(ends[np.searchsorted(starts, lows)], cells[name].max())
    table |= {name: cells[name] for name in ("customers", *MEANS)}
    return Answer({"recency_frequency": base.table(table)})


def _band(column: str, starts: Sequence[int]) -> str:
    cases = " ".join(f"WHEN {column} >= {start} THEN {start}" for start in reversed(starts))
    return f"CASE {cases} END AS {column}_from"
