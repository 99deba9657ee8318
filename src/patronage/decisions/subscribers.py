"""Subscribers as a `Base`, each subscriber judged by the chance of leaving."""

import numpy as np

from patronage.arrays import Array
from patronage.contracts.calibration import filled
from patronage.contracts.worth import Worth
from patronage.dates import from_day_number
from patronage.decisions.base import (
    ACTIVITIES,
    Base,
    Timeline,
    Unsupported,
    months_between,
)
from patronage.engines.base import number
from patronage.forecasting.forecaster import Newcomer
from patronage.reading.subscriptions.clock import Clock

NEVER = 10**6
WORRYING = 1.25
"""At risk: a subscriber whose chance of leaving is this many times that of all on their clock."""


def subscribers(worth: Worth, by: str | None) -> Base:
    standing, outlooks = worth.standing, worth.outlooks
    label = f"trait_{standing.data.traits.index(by)}" if by else "pool"
    usual = " ".join(
        f"WHEN months = {clock.months} AND days = {clock.days} THEN {number(risk)}"
        for clock, risk in _mean_risks(worth).items()
    )
    rows = f"""(SELECT *, start_day AS first_day, {label} AS label, 1 AS usual,
            price * joined AS first_amount,
            12 * mrr AS yearly_revenue, coalesce(p_leave_next, 1) AS chance_of_loss,
            CASE WHEN active = 0 THEN {ACTIVITIES.index("lapsed")}
                WHEN remaining >= 0 OR p_leave_next > {number(WORRYING)} * CASE {usual} END
                THEN {ACTIVITIES.index("at risk")} ELSE {ACTIVITIES.index("active")} END AS activity
        FROM {worth.table} AS t)"""
    joined = np.array([outlook.curve.joined for outlook in outlooks])
    price, by_month, values = (
        np.average(parts, axis=0, weights=joined)
        for parts in zip(*(outlook.newcomer() for outlook in outlooks), strict=True)
    )
    margin = worth.plan.settings.margin_share
    return Base(
        worth.engine,
        rows,
        worth.plan,
        count=worth.engine.row(f"SELECT count(*) AS n FROM {worth.rows} AS r")["n"],
        revenue=worth.to_date["revenue"],
        clv=margin * float(worth.present_values[0]),
        present_values=worth.present_values,
        margin=margin,
        first_amount=float(price),
        newcomer=Newcomer(by_month, values),
        timeline=_timeline(worth),
        reason=_REASON,
        evidence=("payments", "next_renewal"),
        contractual=True,
        individuals=bool(standing.table),
    )


_REASON = """CASE WHEN remaining >= 0 THEN 'An end is already scheduled.'
    ELSE concat('After ', CAST(payments AS STRING),
        CASE WHEN payments = 1 THEN ' payment, ' ELSE ' payments, ' END,
        CAST(CAST(round(100 * chance_of_loss) AS INT) AS STRING),
        '% of subscribers like this one leave at the next renewal.') END"""


def _mean_risks(worth: Worth) -> dict[Clock, float]:
    sums: dict[Clock, Array] = {}
    for outlook in worth.outlooks:
        active = outlook.projection.cells["subscribers"]
        own = np.array([active @ (1 - outlook.stays[:, 0]), active.sum()])
        sums[outlook.pool.clock] = sums.get(outlook.pool.clock, 0) + own
    return {clock: leaving / max(active, 1e-300) for clock, (leaving, active) in sums.items()}


def _timeline(worth: Worth) -> Timeline | Unsupported:
    standing, as_of = worth.standing, worth.as_of
    if not as_of or not standing.on_calendar:
        return Unsupported("The data has tenures and no dates.")
    first = worth.engine.row(f"SELECT min(start_day) AS day FROM {worth.rows} AS r")["day"]
    start = from_day_number(first)
    months = months_between(start, as_of)
    ends = np.minimum((months + 1).astype("M8[D]").astype(int) - 1, standing.day)
    sizes, past = np.zeros(len(months)), np.zeros((2, len(months), len(months)))
    ahead = np.zeros((2, len(months), len(worth.plan.months)))

    def cohort(days: Array) -> Array:
        return np.asarray((days.astype("M8[D]").astype("M8[M]") - months[0]).astype(int))

    for pool, outlook in enumerate(worth.outlooks):
        own = _spells(worth, pool)
        np.add.at(sizes, cohort(own["start_day"]), own["n"])
        days, which = np.unique(own["start_day"], return_inverse=True)
        due = (outlook.pool.clock.renewals(days[:, None], ends) + 1).clip(0)[which]
        paid = np.diff(np.minimum(due, own["payments"][:, None]), prepend=0)
        there = (due > 0) & (ends < own["gone"][:, None])
        np.add.at(past[0], cohort(own["start_day"]), paid * own["money"][:, None])
        np.add.at(past[1], cohort(own["start_day"]), there * own["n"][:, None])
        future, cells = outlook.projection, outlook.projection.cells
        revenue = future.monthly(outlook.stays * future.prices) * cells["money"][:, None]
        staying = future.to_date(outlook.stays, 1) * cells["subscribers"][:, None]
        np.add.at(ahead[0], cohort(cells["start_day"]), revenue)
        np.add.at(ahead[1], cohort(cells["start_day"]), staying)
    totals = {"revenue": past[0].sum(axis=0)}
    return Timeline(start, as_of, sizes, past[0], past[1], totals, ahead[0], ahead[1])


def _spells(worth: Worth, number: int) -> dict[str, Array]:
    """A pool's subscribers by `start_day`, `payments` and the day that they were `gone`."""
    standing, outlook = worth.standing, worth.outlooks[number]
    if standing.table:
        month_end = "unix_date(last_day(date_from_unix_date(end_day)))"
        gone = f"CASE WHEN active = 0 THEN least({month_end}, {standing.day}) ELSE {NEVER} END"
        return worth.engine.arrays(f"""
            SELECT start_day, payments, {gone} AS gone, count(*) AS n, sum(price) AS money
            FROM {standing.table} WHERE pool_number = {number} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""")
    cohorts, clock = outlook.pool.cohorts, outlook.pool.clock
    counts = filled(cohorts, outlook.curve.overall, cohorts.age + 2)
    row, tenure = np.nonzero(np.arange(cohorts.age + 1) <= cohorts.ages[:, None])
    staying, start = tenure == cohorts.ages[row], clock.renewal(standing.day + 1, -1 - cohorts.ages)
    n = counts[row, tenure] - counts[row, tenure + 1] * ~staying
    return {
        "start_day": start[row],
        "payments": tenure + 1,
        "gone": np.where(staying, NEVER, clock.renewal(start[row], tenure + 1)),
        "n": n,
        "money": n * outlook.pool.price,
    }
