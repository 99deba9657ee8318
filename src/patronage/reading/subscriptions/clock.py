"""A billing period, and the renewals that it puts on the calendar."""

import re
from dataclasses import dataclass

import numpy as np

from patronage.arrays import Array, Numbers
from patronage.dates import UNIT_DAYS, YEAR
from patronage.errors import InputError

_WORDS = {
    r"fortnight(ly)?|bi ?weekly": (0, 14),
    r"bi ?monthly": (2, 0),
    r"(semi|half) ?(annual|year)(ly)?": (6, 0),
    r"biennial(ly)?": (24, 0),
    r"d|days?|daily": (0, 1),
    r"w|wk|weeks?|weekly": (0, 7),
    r"m|mo|months?|monthly": (1, 0),
    r"q|qtr|quarters?|quarterly": (3, 0),
    r"y|yr|years?|yearly|annual(ly)?|annum": (12, 0),
}
_NAMES = {(0, 7): "week", (1, 0): "month", (3, 0): "quarter", (12, 0): "year"}
MAX_YEARS = 10


@dataclass(frozen=True, order=True)
class Clock:
    """Renews every so many `months` or else `days`. The 31st renews on a short month's last day."""

    months: int = 0
    days: int = 0

    @classmethod
    def of(cls, text: str) -> "Clock | None":
        """Read 'month', 'Yearly' or 'every 6 months'."""
        words = re.sub(r"[^a-z0-9]+", " ", text.lower().replace("(s)", "")).strip()
        for pattern, (months, days) in _WORDS.items():
            if found := re.fullmatch(rf"(?:every |per )?(\d{{1,4}})? ?(?:{pattern})", words):
                return cls(months, days).times(int(found[1] or 1))
        return None

    @classmethod
    def within(cls, text: str) -> "Clock | None":
        """The one period that a name like 'pro-monthly' or 'Year 1' mentions, offers aside."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower()
        spaced = re.sub(r"\d+\W*(day|week|month|year)s?\W*(free|trial|off)", "", spaced)
        counted = r"\d+[ _-]?(?:month|year|week)s?(?![a-z])"
        halved = r"(?:semi|half|bi)[ _-](?:annual|year|month|week)(?:ly)?"
        clocks = set(map(cls.of, re.findall(rf"{counted}|{halved}|[a-z]{{3,}}", spaced))) - {None}
        return clocks.pop() if len(clocks) == 1 else None

    @classmethod
    def billed(cls, name: str) -> "Clock | None":
        """`within`, but a 'Daily News' or a `tenure_days` says nothing about billing."""
        clock = cls.within(name)
        return clock if clock and clock.length >= 7 else None

    @classmethod
    def parse(cls, text: str) -> "Clock":
        if clock := cls.of(text):
            return clock
        raise InputError(f"Unknown period {text!r}. Use week, month, quarter, year, or like 6m.")

    @classmethod
    def near(cls, days: float) -> "Clock | None":
        """The usual period of about that length."""
        usual = [cls(days=7), cls(days=14), *map(cls, (1, 2, 3, 6, 12, 24))]
        return next((clock for clock in usual if abs(days / clock.length - 1) < 0.1), None)

    def times(self, count: int) -> "Clock | None":
        clock = Clock(self.months * count, self.days * count)
        return clock if 0 < clock.years <= MAX_YEARS else None

    @property
    def length(self) -> float:
        """In days."""
        return self.months * UNIT_DAYS["month"] + self.days

    @property
    def years(self) -> float:
        return self.months / 12 + self.days / YEAR

    @property
    def name(self) -> str:
        plain = f"{self.months} months" if self.months else f"{self.days} days"
        return _NAMES.get((self.months, self.days), plain)

    @property
    def adjective(self) -> str:
        return f"every {self.name}" if " " in self.name else f"{self.name}ly"

    def rate(self, yearly: Numbers) -> Numbers:
        """A yearly rate, per period."""
        return np.expm1(np.log1p(yearly) * self.years)

    def renewal(self, start: Numbers, count: Numbers) -> Array:
        """The day number of renewal `count`."""
        if not self.months:
            return np.asarray(start + count * self.days, np.int64)
        month = _month(start) + np.asarray(count, np.int64) * self.months
        into = start - _first_day(_month(start))
        return np.asarray(np.minimum(_first_day(month) + into, _first_day(month + 1) - 1), np.int64)

    def renewals(self, start: Numbers, day: Numbers) -> Array:
        """How many renewals fall on or before `day`."""
        if not self.months:
            return np.asarray((day - start) // self.days, np.int64)
        into, month = start - _first_day(_month(start)), _month(day)
        early = (day - _first_day(month) < into) & (_month(day + 1) == month)
        return np.asarray((month - _month(start) - early) // self.months)


def _month(day: Numbers) -> Array:
    return np.asarray(day, np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)


def _first_day(month: Numbers) -> Array:
    return np.asarray(month).astype("M8[M]").astype("M8[D]").astype(np.int64)


def renewals_sql(start: str, day: str) -> str:
    """`Clock.renewals` for rows that have the columns `months` and `days`."""
    a, b = f"date_from_unix_date({start})", f"date_from_unix_date({day})"
    early = f"CASE WHEN day({b}) < day({a}) AND {b} < last_day({b}) THEN 1 ELSE 0 END"
    return f"""CAST(CASE WHEN months = 0 THEN floor(({day} - {start}) / days)
        ELSE floor((12 * (year({b}) - year({a})) + month({b}) - month({a}) - {early}) / months)
        END AS INT)"""


def renewal_sql(start: str, count: str) -> str:
    """`Clock.renewal`, likewise."""
    a = f"date_from_unix_date({start})"
    index = f"(12 * year({a}) + month({a}) - 1 + ({count}) * months)"
    first = f"make_date(CAST(floor({index} / 12) AS INT), CAST({index} % 12 + 1 AS INT), 1)"
    return f"""CAST(CASE WHEN months = 0 THEN {start} + ({count}) * days
        ELSE least(unix_date({first}) + day({a}) - 1, unix_date(last_day({first}))) END AS INT)"""
