"""What to forecast: the settings, laid out on the calendar in days after the as-of date."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from patronage.arrays import Array
from patronage.dates import UNDATED, UNIT_DAYS, YEAR, Span, month_end, shift
from patronage.settings import Settings

NEAR_FUTURE = Span(5, "year")


@dataclass(frozen=True)
class Plan:
    as_of: date | None
    settings: Settings
    other_discounts: tuple[float, ...] = ()
    """Further yearly rates at which to total the base's value."""
    ranges: bool = False
    by_cohort: bool = False
    """Whether to total each month by the month of customers' first purchase too."""
    active_on: date | None = None
    """A future day on which to give each customer's chance of being active."""

    @property
    def start(self) -> date:
        """The last observed day."""
        return self.as_of or UNDATED

    @property
    def end(self) -> date:
        return self.settings.horizon.after(self.start)

    def days(self, span: Span) -> int:
        return (span.after(self.start) - self.start).days

    @property
    def horizon(self) -> int:
        return self.days(self.settings.horizon)

    @property
    def lifetime(self) -> float:
        return self.days(self.settings.lifetime) if self.settings.lifetime else np.inf

    @property
    def near_future(self) -> float:
        return min(self.lifetime, self.days(NEAR_FUTURE))

    @property
    def discounts(self) -> tuple[float, ...]:
        return (self.settings.discount, *self.other_discounts)

    @cached_property
    def month_ends(self) -> list[date]:
        """The last forecast day of each calendar month that the horizon touches."""
        ends = [min(month_end(shift(self.start, 1, "day")), self.end)]
        while ends[-1] < self.end:
            ends.append(min(shift(ends[-1], 1, "month"), self.end))
        return ends

    @property
    def month_days(self) -> Array:
        return np.array([(end - self.start).days for end in self.month_ends], dtype=float)

    @property
    def months(self) -> list[str]:
        if self.as_of is None:
            return [f"month {number + 1}" for number in range(len(self.month_ends))]
        return [f"{end:%Y-%m}" for end in self.month_ends]

    def on_clock(self, days: float, unit: str, discrete: bool) -> float:
        """Days from now in a model's time unit. Whole periods follow the calendar."""
        if not discrete or np.isinf(days):
            return days / UNIT_DAYS[unit]
        count = int(days / UNIT_DAYS[unit])
        around = range(max(count - 3, 0), count + 3)
        return float(np.interp(days, [self.days(Span(n, unit)) for n in around], around))


def continuous_rate(yearly_discount: float, unit: str = "day") -> float:
    return float(np.log1p(yearly_discount)) * UNIT_DAYS[unit] / YEAR
