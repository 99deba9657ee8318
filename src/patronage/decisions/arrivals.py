"""How many customers join a month, and how that estimate would have fared in the past."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patronage.arrays import Array
from patronage.decisions.base import Base, ratio

WINDOW = 12
"""Months. A whole year, so that no season counts twice."""
FEWEST_MONTHS = 3
FLOOD = 1.5
"""An opening month with this many times the joiners of the months after it holds old customers."""
TRICKLE = 0.002
CUTOFFS = 3


@dataclass(frozen=True)
class Arrivals:
    months: Array
    counts: Array
    partial: Array
    contractual: bool

    @classmethod
    def of(cls, base: Base) -> "Arrivals":
        return cls(base.past.months, base.past.sizes, base.past.partial, base.contractual)

    @cached_property
    def busy(self) -> Array:
        """The months in which more than a trickle joined."""
        return np.asarray(self.counts > TRICKLE * self.counts.max())

    @cached_property
    def closed(self) -> bool:
        """Whether joining has stopped, as in a study of one cohort, and not just for a season."""
        joined = np.flatnonzero(self.busy)
        if not len(joined):
            return True
        lull = np.count_nonzero(~self.partial[joined[-1] + 1 :])
        return bool(lull >= max(FEWEST_MONTHS, np.diff(joined).max(initial=0) + 1))

    @cached_property
    def existing(self) -> Array:
        """The opening months of a log that starts in mid-life, when old customers look new."""
        flagged = np.zeros(len(self.counts), bool)
        if self.contractual or self.closed:
            return flagged
        for month in range(min(WINDOW, len(flagged))):
            later = self.counts[month + 1 :][~self.partial[month + 1 :]][:WINDOW]
            if len(later) < FEWEST_MONTHS:
                break
            usual = np.median(later[later > 0]) if later.any() else 0
            if self.counts[month] > FLOOD * usual + 3 * np.sqrt(usual + 1):
                flagged[: month + 1] = True
            elif not self.partial[month]:
                break
        return flagged

    @cached_property
    def basis(self) -> Array:
        """Positions of the months that the rate is taken from."""
        return np.flatnonzero(~self.partial & ~self.existing)[-WINDOW:]

    @property
    def rate(self) -> float | None:
        """New customers a month; None if the data is too short to say."""
        if self.closed:
            return 0.0
        return float(self.counts[self.basis].mean()) if len(self.basis) >= FEWEST_MONTHS else None

    def backtest(self) -> dict[str, Array]:
        """The same rule at earlier month ends, against the joiners who then came."""
        end = len(self.counts) - int(self.partial[-1])
        length = min(WINDOW, max(end // 3, 1))
        rates = {cut: self._until(cut).rate for cut in range(end - length, 0, -length)[:CUTOFFS]}
        cuts = np.array(sorted(cut for cut, rate in rates.items() if rate is not None), int)
        expected = np.array([rates[cut] for cut in cuts], float) * length
        actual = np.array([self.counts[cut : cut + length].sum() for cut in cuts], int)
        return {
            "cutoff": self.months[cuts].astype("datetime64[D]") - 1,
            "months": np.full(len(cuts), length),
            "expected_new_customers": expected,
            "actual_new_customers": actual,
            "error": ratio(expected, actual) - 1,
        }

    def _until(self, end: int) -> "Arrivals":
        return Arrivals(self.months[:end], self.counts[:end], self.partial[:end], self.contractual)
