"""How busy each day is, and the business clock that follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from patronage.arrays import Array, Batch, Numbers
from patronage.forecasting.auto.history import month_of
from patronage.models.purchase import Histories


class Promotion(NamedTuple):
    kind: str
    start: int
    end: int
    """The last day, included."""


@dataclass(frozen=True)
class Calendar:
    """Multipliers of the purchase rate."""

    season: Sequence[float] = (1.0,) * 12
    weekdays: Sequence[float] = (1.0,) * 7
    """Monday first."""
    promotions: Sequence[Promotion] = ()
    lift: float = 1.0
    """Of a day with any promotion."""
    kind_lifts: Mapping[str, float] = field(default_factory=dict)
    """On top of that, for the kinds that have run before."""

    @property
    def kinds(self) -> list[str]:
        return sorted({promotion.kind for promotion in self.promotions})

    def promoted(self, days: Array) -> Array:
        """A row per day: 1 if any promotion runs, then the same for each kind."""
        kinds = self.kinds
        running = np.zeros((len(days), 1 + len(kinds)))
        for kind, start, end in self.promotions:
            running[(days >= start) & (days <= end), 1 + kinds.index(kind)] = 1
        running[:, 0] = running.any(axis=1)
        return running

    def busyness(self, days: Array) -> Array:
        lifts = np.log([self.lift, *(self.kind_lifts.get(kind, 1.0) for kind in self.kinds)])
        season = np.take(self.season, month_of(days) % 12)
        return np.asarray(season * np.exp(self.promoted(days) @ lifts))

    def trading(self, days: Array) -> Array:
        return np.asarray(np.take(self.weekdays, weekday(days)))


def weekday(day: Numbers) -> Numbers:
    return (day + 3) % 7


class Clock:
    """Business time, which runs fast on busy days: a quiet August is then no sign of leaving.

    After `end`, every day is an average one.
    """

    def __init__(self, calendar: Calendar, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.days = np.arange(start, end + 1)
        self.speed = calendar.busyness(self.days)
        self._time = np.cumsum(self.speed)
        self._traded = np.cumsum(self.speed * calendar.trading(self.days))

    def time(self, day: Numbers) -> Array:
        return self._read(self._time, day)

    def trading_share(self, edges: Array) -> Array:
        """Above 1 for a period that holds more than its share of the busy weekdays."""
        return np.asarray(np.diff(self._read(self._traded, edges)) / np.diff(self.time(edges)))

    def histories(self, customers: Batch, as_of: int) -> Histories:
        """In whole days, so that customers share histories, each of which is computed once."""
        first, last = (np.rint(self.time(customers[end])) for end in ("first_day", "last_day"))
        age = np.rint(self.time(as_of)) - first
        return Histories(customers["purchases"] - 1.0, last - first, age)

    def _read(self, totals: Array, day: Numbers) -> Array:
        within = np.minimum(day, self.end)
        return np.asarray(totals[within - self.start] + (day - within))
