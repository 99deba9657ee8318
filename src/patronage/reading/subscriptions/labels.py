"""What the labels of cohorts and periods say about time."""

import re
from collections.abc import Sequence

import numpy as np

from patronage.arrays import Array
from patronage.reading.cells.days import label_readings
from patronage.reading.sources.source import Source
from patronage.reading.subscriptions.clock import Clock

_QUARTER = re.compile(r"(?i)(\d{4})\W?q([1-4])|q([1-4])\W?(\d{4})")
_WORD = re.compile(r"(?i)^(cohort|year|fy)\W*(?=\d{4})|\W*cohort$")


def label_days(source: Source, labels: Sequence[str]) -> Array | None:
    """The first day of each, if all are dates: 2024, 2024-Q3, Mar 24, 2024-03-01 and so on."""
    texts = [_QUARTER.sub(_first_month, _WORD.sub("", label)) for label in labels]
    readings = label_readings(source.engine, texts, source.spelling)
    # 01/02/2024 and 01/03/2024 are a month apart, since nobody keeps daily cohorts.
    days = max((np.array(days) for days in readings), key=np.ptp, default=None)
    return days if days is not None and len(set(days)) == len(labels) else None


def _first_month(found: re.Match[str]) -> str:
    return f"{found[1] or found[4]}-{3 * int(found[2] or found[3]) - 2}"


def label_numbers(labels: Sequence[str]) -> Array | None:
    """The whole number in each, as in `Month 3` or `3.0`."""
    found = [re.fullmatch(r"\D*?(\d{1,6})(?:[.,]0+)?\D*", label) for label in labels]
    numbers = [int(match[1]) for match in found if match]
    return np.array(numbers) if len(set(numbers)) == len(labels) else None


def named_clock(names: Sequence[str]) -> Clock | None:
    """By headers such as `Month 3`, `M3` or `years_since_start`."""
    words = (re.sub(r"[\d\W_]+", " ", name).strip() for name in names)
    clocks = {Clock.of(word) or Clock.within(word) for word in words} - {None}
    return clocks.pop() if len(clocks) == 1 else None
