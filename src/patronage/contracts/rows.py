"""The rows to be valued, in one shape for lists and cohort tables, and their cells."""

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Batch
from patronage.contracts.calibration import active_now, filled
from patronage.contracts.fit import Curve, SubscriptionFit
from patronage.contracts.projection import SHIFT_STEP
from patronage.contracts.standing import Pool, Standing

CELL_KEY = ("pool_number", "start_day", "remaining", "shift")


def rows_of(standing: Standing, fit: SubscriptionFit) -> str:
    """`Standing.table` with `shift`, and with `weight`, `joined` and `paid`: a cohort's row stands
    for its active subscribers, for all who ever joined it, and for all their payments."""
    engine = standing.data.engine
    curves = [fit.curve(pool.clock, pool.level) for pool in standing.pools]
    if not standing.table:
        pairs = enumerate(zip(standing.pools, curves, strict=True))
        parts = [_cohort_rows(standing.day, number, *pair) for number, pair in pairs]
        return engine.upload(pa.concat_tables(parts))
    single = "1e0 AS weight, 1e0 AS joined, payments AS paid"
    if not (traits := fit.covariates).each:
        return f"(SELECT *, 0 AS shift, {single} FROM {standing.table})"
    effects = [curve.estimate.coefficients.get("churn") for curve in curves]

    def shifts(rows: Batch) -> tuple[Batch, Array]:
        design = traits.design(rows)
        own = np.array([effect or np.zeros(design.shape[1]) for effect in effects])
        return {"steps": (design * own[rows["pool_number"]]).sum(axis=1) / SHIFT_STEP}, np.zeros(1)

    coded = traits.encode(engine, standing.table, standing.data.traits)
    scored, _ = engine.score(f"SELECT * FROM {coded}", shifts, ["steps"])
    return f"(SELECT *, CAST(floor(steps + 5e-1) AS INT) AS shift, {single} FROM {scored})"


def _cohort_rows(day: int, number: int, pool: Pool, curve: Curve) -> pa.Table:
    """Every cohort is placed so that its next renewal falls due tomorrow."""
    cohorts, ages = pool.cohorts, pool.cohorts.ages
    counts = filled(cohorts, curve.overall)
    prefix = "" if pool.level is None else f"{pool.level}, "
    same = {"pool_number": number, "months": pool.clock.months, "days": pool.clock.days}
    same |= {"active": 1, "lapsed": 0, "switched": 0, "remaining": -1, "shift": 0}
    return pa.table(
        {
            "customer_id": [prefix + label for label in cohorts.labels],
            "start_day": pool.clock.renewal(day + 1, -1 - ages),
            "end_day": pa.nulls(len(ages), pa.int32()),
            "age": ages,
            "payments": ages + 1,
            "price": np.full(len(ages), pool.price),
            "weight": active_now(cohorts, curve.overall),
            "joined": counts[:, 0],
            "paid": (counts * (np.arange(cohorts.age + 1) <= ages[:, None])).sum(axis=1),
        }
        | {name: np.full(len(ages), value, np.int32) for name, value in same.items()}
    )


def cells_of(standing: Standing, rows: str) -> list[dict[str, Array]]:
    """For each pool, what `Projection` needs. Their number grows with days, not subscribers."""
    key = ", ".join(CELL_KEY)
    cells = standing.data.engine.arrays(f"""
        SELECT {key}, max(payments) AS payments, sum(weight) AS facing,
            sum(active * weight) AS subscribers, sum(active * weight * price) AS money,
            sum(active * weight * price * price) AS squares
        FROM {rows} AS r WHERE payments > age AND (active = 1 OR switched = 0)
        GROUP BY {key} ORDER BY {key}""")
    return [
        {name: column[cells["pool_number"] == number] for name, column in cells.items()}
        for number in range(len(standing.pools))
    ]
