"""Figures and dates as a reader would say them."""

import calendar
import re
from datetime import date

from patronage.dates import Span
from patronage.settings import MAX_LIFETIME_YEARS
from patronage.words import money as plain_money

MINUS = "\N{MINUS SIGN}"
ISO_DATE = re.compile(r"(?<![\w-])(\d{4})-(0[1-9]|1[0-2])(?:-([0-3]\d))?(?![\w-])")


def money(amount: float) -> str:
    return plain_money(amount).replace("-", MINUS, amount < 0)


def change(amount: float) -> str:
    return "+" * (amount > 0) + money(amount)


def short(number: float) -> str:
    """A round number in little room."""
    for unit, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= unit:
            return f"{number / unit:g}{letter}"
    return f"{number:g}"


def count(number: float) -> str:
    return f"{round(number):,}".replace("-", MINUS)


def decimal(number: float) -> str:
    return f"{number:z,.2f}".replace("-", MINUS)


def percent(share: float) -> str:
    """With a decimal only near 0% or 100%, where rounding would change the sense."""
    fine = 0 < abs(share) < 0.095 or 0.995 <= share < 1
    return f"{share:z,.{int(fine)}%}".replace("-", MINUS)


def precise(share: float) -> str:
    return f"{share:z,.1%}".replace("-", MINUS)


def signed(share: float) -> str:
    return "+" * (share >= 0.0005) + precise(share)


def rate(share: float) -> str:
    """A setting, as its user gave it."""
    return f"{share * 100:.3g}%"


def miss(error: float) -> str:
    return f"{percent(abs(error))} too {'high' if error > 0 else 'low'}"


def day(when: date | str) -> str:
    return spell_dates(str(when))


def month(label: str) -> str:
    return re.sub(r"([A-Z][a-z]{2})[a-z]+", r"\1", spell_dates(label))


def spell_dates(text: str) -> str:
    def spell(found: re.Match[str]) -> str:
        year, number, of_month = found.groups()
        words = f"{calendar.month_name[int(number)]} {year}"
        return f"{int(of_month)} {words}" if of_month else words

    return ISO_DATE.sub(spell, text)


def span(text: str) -> str:
    return Span.parse(text, "span", MAX_LIFETIME_YEARS).words


def sentence(text: str) -> str:
    """A capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def join(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
