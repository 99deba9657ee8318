"""What a new customer is worth against what one costs: overall, by cohort and by group."""

from typing import Any

import numpy as np

from patronage.arrays import Array, steps
from patronage.decisions.arrivals import FEWEST_MONTHS, WINDOW
from patronage.decisions.base import Answer, Base, known, ratio
from patronage.decisions.joiners import MONTH, Joiners, Prospect
from patronage.decisions.marketing import Costs
from patronage.notes import Note
from patronage.words import money

PAYBACK_MONTHS = 60
EARLY_MONTHS = 3
FEWEST_JOINERS = 30


def recent_cost(joiners: Joiners, costs: Costs) -> float | None:
    """Per customer, over the latest whole months whose spend is known."""
    arrivals = joiners.arrivals
    usable = ~arrivals.existing & ~np.isnan(0 if costs.monthly is None else costs.monthly)
    whole = usable & ~arrivals.partial
    months = np.flatnonzero(whole if whole.any() else usable)[-WINDOW:]
    return known(costs.per_customer(arrivals.counts, months))


def offer(base: Base, prospect: Prospect, cost: float | None) -> Answer:
    """The next customer's value against their cost."""
    value = base.margin * float(prospect.values[0])
    curve = np.minimum(base.margin * _discounted(base, prospect).cumsum(), value)
    summary: dict[str, Any] = {
        "value": value,
        "first_order": prospect.first_amount,
        "most_worth_paying": value if base.knows_margin else None,
        "cost": cost,
        "value_over_cost": None,
        "payback_month": None,
        "missing": _missing(base.knows_margin, cost is not None),
        "by": None,
        "trend": None,
    }
    if base.knows_margin and cost is not None:
        summary["value_over_cost"] = known(ratio(value, cost))
        summary["payback_month"] = _payback(curve, cost)
    payback = {"month": np.arange(PAYBACK_MONTHS), "cumulative_value": curve[:PAYBACK_MONTHS]}
    return Answer({"payback": base.table(payback)}, {"acquisition": summary})


def acquisition(joiners: Joiners, costs: Costs, by: str | None) -> Answer:
    base = joiners.base
    offered = offer(base, joiners.prospect, recent_cost(joiners, costs))
    tables = {"acquisition": _by_cohort(joiners, costs)}
    if by:
        tables["acquisition_by"] = _by_group(joiners, costs)
    return Answer(
        offered.tables | {name: base.table(columns) for name, columns in tables.items()},
        {"acquisition": offered.summary["acquisition"] | {"by": by, "trend": _trend(joiners)}},
        [*costs.notes, *_notes(joiners, costs, by)],
    )


def _discounted(base: Base, prospect: Prospect) -> Array:
    """The next customer's revenue by month, the first order being month 0."""
    revenue = steps(prospect.cumulative)
    times = (np.arange(len(revenue)) - 0.5).clip(0)
    return np.asarray(revenue * base.discount(times) * (times <= base.plan.lifetime / MONTH))


def _payback(cumulative: Array, cost: float) -> int | None:
    covered = np.flatnonzero(cumulative >= cost)
    return int(covered[0]) if len(covered) else None


def _by_cohort(joiners: Joiners, costs: Costs) -> dict[str, Any]:
    arrivals, cohort = joiners.arrivals, joiners.cells["cohort"]
    present = np.unique(cohort)
    paid = np.array([costs.per_customer(arrivals.counts, np.array([c])) for c in present])
    paid[arrivals.existing[present]] = np.nan
    return {
        "cohort": arrivals.months[present].astype(str),
        **_rows(joiners, cohort == present[:, None], paid),
        "existing": arrivals.existing[present],
    }


def _by_group(joiners: Joiners, costs: Costs) -> dict[str, Any]:
    cells, arrivals = joiners.cells, joiners.arrivals
    new = joiners.new if joiners.new.any() else ~joiners.new
    names = np.unique(cells["name"][new])
    members = (cells["name"] == names[:, None]) & new
    order = np.argsort(-(members @ cells["customers"]), kind="stable")
    names, members, months = names[order], members[order], np.flatnonzero(~arrivals.existing)
    counts = (
        np.bincount(cells["cohort"], cells["customers"] * row, len(arrivals.counts))
        for row in members
    )
    paid = [costs.per_customer(n, months, name) for n, name in zip(counts, names, strict=True)]
    return {"group": names, **_rows(joiners, members, np.array(paid))}


def _rows(joiners: Joiners, members: Array, cost: Array) -> dict[str, Any]:
    """Figures per customer for each row of `members`, which picks cells."""
    monthly, earned = joiners.payoffs
    customers = members @ joiners.cells["customers"]
    curves = (members @ monthly).cumsum(axis=1) / customers[:, None]
    value = curves[:, -1].clip(0)
    rows = {
        "customers": customers,
        "first_order": members @ joiners.cells["first_amount"] / customers,
        "value": value,
        "share_realised": ratio(members @ earned / customers, value).clip(0, 1),
    }
    if not np.isnan(cost).all():
        rows["cost"] = cost
        if joiners.base.knows_margin:
            months = [_payback(curve, paid) for curve, paid in zip(curves, cost, strict=True)]
            rows["value_over_cost"] = ratio(value, cost)
            rows["payback_month"] = np.ma.masked_equal([-1 if m is None else m for m in months], -1)
    return rows


def _missing(margin: bool, cost: bool) -> str | None:
    needs = ["--margin"] * (not margin) + ["--cac or --marketing-spend"] * (not cost)
    return f"Value over cost and payback need {', and '.join(needs)}." if needs else None


def _trend(joiners: Joiners) -> str | None:
    """The latest joiners against those before them at the same age, with no model involved."""
    past, arrivals = joiners.base.past, joiners.arrivals
    whole = len(past.months) - int(past.partial[-1])
    grown = np.flatnonzero(~arrivals.existing & ~past.partial)
    grown = grown[grown + EARLY_MONTHS <= whole]
    length = min(WINDOW, len(grown) // 2)
    if length < FEWEST_MONTHS:
        return None
    before, latest = grown[-2 * length :].reshape(2, length)
    if min(past.sizes[before].sum(), past.sizes[latest].sum()) < FEWEST_JOINERS:
        return None
    then, now = (
        sum(past.revenue[c, c : c + EARLY_MONTHS].sum() for c in part) / past.sizes[part].sum()
        for part in (before, latest)
    )
    if min(then, now) <= 0:
        return None
    change = now / then - 1
    against = f"{abs(change):.0%} {'more' if change > 0 else 'less'} than"
    return (
        f"Customers who joined from {past.months[latest[0]]} to {past.months[latest[-1]]} spent "
        f"{money(now)} each in their first {EARLY_MONTHS} calendar months, "
        f"{against if abs(change) >= 0.005 else 'the same as'} those of the {length} months before."
    )


def _notes(joiners: Joiners, costs: Costs, by: str | None) -> list[Note]:
    notes, arrivals = [], joiners.arrivals
    if arrivals.existing.any():
        text = (
            f"The log seems to start in mid-life: many of the customers first seen up to "
            f"{arrivals.months[arrivals.existing][-1]} are older ones. They count in the base's "
            "value, and not in the figures for new customers."
        )
        notes.append(Note("starts_mid_life", text))
    if by and costs.monthly is not None:
        names = {name.lower() for name in joiners.cells["name"]}
        matched = sum(np.nansum(spend) for name, spend in costs.by_group.items() if name in names)
        if round(other := np.nansum(costs.monthly) - matched, 2):
            text = f"{other:,.2f} of marketing spend names no {by} that a customer has, so it "
            notes.append(Note("spend_unmatched", f"{text}counts only in the overall cost."))
    return notes
