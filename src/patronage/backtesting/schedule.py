"""Settle the cut-offs and the horizon, or say what would work."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from patronage.dates import Span
from patronage.errors import InputError
from patronage.forecasting.rehearsal import SHORTEST, rolling_cutoffs, testable_horizon
from patronage.reading.log import Orders

MAX_CUTOFFS = 60
GRACE_DAYS = 7
"""A log often ends a few quiet days short of a round date."""


@dataclass(frozen=True)
class Schedule:
    cutoffs: list[date]
    """Oldest first."""
    horizon: Span
    wanted: Span
    """The horizon before it was shortened to fit the log."""

    @property
    def end(self) -> date:
        return self.horizon.after(self.cutoffs[-1])


def schedule(
    orders: Orders, as_of: date, wanted: Span, cutoffs: Sequence[date] = (), strict: bool = False
) -> Schedule:
    """Rolling unless `cutoffs` are given. If `strict`, `wanted` is not shortened to fit."""
    if cutoffs:
        return _given(orders, as_of, wanted, sorted(set(cutoffs)), strict)
    first, fitting = orders.first_day, testable_horizon(orders.first_day, as_of, wanted)
    horizon = wanted if strict else fitting
    rolling = rolling_cutoffs(first, as_of, horizon) if horizon else []
    if not horizon or not rolling:
        fix = f"It takes at least {2 * SHORTEST.count} {SHORTEST.unit}s of orders."
        raise InputError(
            f"The orders run from {first} to {as_of}, too short a history to test a forecast of "
            f"{wanted.words}. {f'--horizon {fitting} would work.' if fitting else fix}"
        )
    if rolling[-1] >= orders.last_day:
        raise InputError(
            f"The last order was on {orders.last_day}, so the {horizon.words} up to {as_of} hold "
            "nothing to test against. Give an earlier --as-of."
        )
    return Schedule(rolling, horizon, wanted)


def _given(orders: Orders, as_of: date, wanted: Span, days: list[date], strict: bool) -> Schedule:
    first, last = orders.first_day, min(as_of, orders.last_day)
    if len(days) > MAX_CUTOFFS:
        raise InputError(f"Give at most {MAX_CUTOFFS} cut-offs, not {len(days)}.")
    if outside := [day for day in days if not first <= day < last]:
        middle = first + timedelta(days=(last - first).days // 2)
        raise InputError(
            f"The orders run from {first} to {last}, so the cut-off {outside[0]} leaves nothing to "
            f"{'fit on' if outside[0] < first else 'test against'}. Give a day between those, "
            f"such as {middle}, or leave --cutoff out."
        )
    beyond = (wanted.after(days[-1]) - as_of).days
    if beyond <= 0:
        return Schedule(days, wanted, wanted)
    seen = Span((as_of - days[-1]).days, "day")
    if strict and beyond > min(GRACE_DAYS, seen.count / 10):
        raise InputError(
            f"A horizon of {wanted.words} from {days[-1]} ends on {wanted.after(days[-1])}, but "
            f"the orders end on {as_of}. Give --horizon {seen} or an earlier --cutoff; or, if the "
            "log is complete up to a later day, give that as --as-of."
        )
    return Schedule(days, seen, wanted)
