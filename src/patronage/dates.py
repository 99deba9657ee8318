"""Calendar arithmetic. Inside the engines a date is a day number, counted from 1970-01-01."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from patronage.errors import InputError

EPOCH = date(1970, 1, 1)
UNDATED = date(2000, 12, 31)
"""Stands in for the end date of data that has none."""
YEAR = 365
"""Days in a year of discounting."""
UNIT_DAYS = {"day": 1.0, "week": 7.0, "month": YEAR / 12, "quarter": YEAR / 4, "year": float(YEAR)}
PERIODS = ("week", "month", "quarter", "year")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def day_number(day: date) -> int:
    return (day - EPOCH).days


def from_day_number(number: int) -> date:
    return EPOCH + timedelta(days=int(number))


def month_end(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def shift(day: date, count: int, unit: str) -> date:
    """Move by whole units. The last day of a month stays the last day of a month."""
    if unit not in _MONTHS:
        return day + timedelta(days=count * UNIT_DAYS[unit])
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS[unit], 12)
    end = month_end(date(year, month + 1, 1))
    return end if day == month_end(day) else end.replace(day=min(day.day, end.day))


def parse_date(value: date | str, what: str) -> date:
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, date):
        return value
    try:
        return datetime.fromisoformat(str(value).strip()).date()
    except ValueError:
        raise InputError(f"Cannot read {what} {value!r}. Write it like 2025-03-31.") from None


def parse_as_of(as_of: date | str | None) -> date | None:
    return parse_date(as_of, "the as-of date") if as_of else None


def parse_unit(value: str, what: str, choices: tuple[str, ...] = tuple(UNIT_DAYS)) -> str:
    """Read 'weeks', 'Weekly' or 'W' as 'week'."""
    text = value.strip().lower()
    for unit in choices:
        if text in (unit, unit[0], f"{unit}s", "daily" if unit == "day" else f"{unit}ly"):
            return unit
    raise InputError(f"Unknown {what} {value!r}. Choose from {', '.join(choices)}.")


@dataclass(frozen=True)
class Span:
    """A length of calendar time, such as 12 months."""

    count: int
    unit: str

    @classmethod
    def parse(cls, value: "Span | str", what: str, most_years: int) -> "Span":
        if isinstance(value, Span):
            return value
        match = re.fullmatch(r"\s*(\d{1,9})\s*([a-zA-Z]+)\s*", str(value))
        if not match or not int(match[1]):
            raise InputError(f"Cannot read {what} {value!r}. Write it like 90d, 26w, 12m or 3y.")
        span = cls(int(match[1]), parse_unit(match[2], f"unit of {what}"))
        if span.count * UNIT_DAYS[span.unit] > most_years * (YEAR + 1):
            raise InputError(f"The {what} can be at most {most_years} years, not {value}.")
        return span

    def after(self, day: date) -> date:
        return shift(day, self.count, self.unit)

    def before(self, day: date) -> date:
        return shift(day, -self.count, self.unit)

    def __str__(self) -> str:
        return f"{self.count}{self.unit[0]}"

    @property
    def words(self) -> str:
        return f"{self.count} {self.unit}{'s' * (self.count != 1)}"
