"""The business month by month, and each month's joiners: what happened, then the forecast."""

import numpy as np

from patronage.decisions.base import Answer, Base, ratio


def cohorts(base: Base) -> Answer:
    past = base.past
    history = {
        "month": past.months.astype(str),
        "revenue": past.monthly["revenue"],
        "new_customer_revenue": past.revenue.diagonal(),
        **{name: n.astype(int) for name, n in past.monthly.items() if name != "revenue"},
        "active_customers": np.nansum(past.active, axis=0).round().astype(int),
        "new_customers": past.sizes.astype(int),
        "partial": past.partial,
    }

    months = np.append(past.months, np.array(base.plan.months, "datetime64[M]"))
    revenue = np.hstack([past.revenue, past.forecast])
    unknown = np.full(past.forecast.shape, np.nan)
    active = np.hstack(
        [past.active, unknown if past.forecast_active is None else past.forecast_active]
    )
    row, column = np.nonzero((months >= past.months[:, None]) & (past.sizes[:, None] > 0))
    curves = {
        "cohort": past.months[row].astype(str),
        "month": months[column].astype(str),
        "age": (months[column] - past.months[row]).astype(int),
        "kind": np.where(column < len(past.months), "actual", "forecast"),
        "customers": past.sizes[row].astype(int),
        "active_customers": active[row, column],
        "retention": ratio(active[row, column], past.sizes[row]),
        "revenue": revenue[row, column],
        "cumulative_revenue_per_customer": revenue.cumsum(axis=1)[row, column] / past.sizes[row],
    }
    return Answer(
        {"history": base.table(history), "cohorts": base.table(curves)},
        {"cohorts": {"sampled_customers": past.sampled_customers}},
    )
