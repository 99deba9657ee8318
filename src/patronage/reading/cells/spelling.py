"""What the user has said about how dates and numbers are written."""

import re
from dataclasses import dataclass

from patronage.errors import InputError

_ORDERS = {"dayfirst": "dmy", "monthfirst": "mdy", "yearfirst": "ymd"}


@dataclass(frozen=True)
class Spelling:
    date_order: str | None = None
    """Such as `dmy`."""
    time_zone: str | None = None
    decimal: str | None = None

    @property
    def date_orders(self) -> list[str]:
        return [self.date_order] if self.date_order else list(_ORDERS.values())

    @classmethod
    def parse(
        cls, date_format: str | None, time_zone: str | None, decimal: str | None
    ) -> "Spelling":
        mark = {"point": ".", "dot": ".", "comma": ","}.get(str(decimal).lower(), decimal)
        if mark not in (None, ".", ","):
            raise InputError(f"--decimal takes point or comma, not {decimal!r}.")
        return cls(date_format and _order(date_format), time_zone and _zone(time_zone), mark)


def _order(date_format: str) -> str:
    """Only the order of day, month and year is in doubt, however the format is written."""
    text = re.sub(r"%-?[HIMSfpzZaAT]|[Hh]{1,2}:.*", "", date_format).lower()
    text = re.sub(r"%[bh]", "m", text).replace("%e", "d").replace("%f", "ymd")
    order = _ORDERS.get(re.sub(r"[^a-z]", "", text)) or "".join(
        dict.fromkeys(re.findall("[dmy]", text))
    )
    order = {"my": "dmy", "ym": "ymd"}.get(order, order)
    if order not in _ORDERS.values():
        raise InputError(
            f"Cannot read the date format {date_format!r}. Write day-first, month-first or "
            "year-first, or a pattern such as DD/MM/YYYY or %m/%d/%Y."
        )
    return order


def _zone(name: str) -> str:
    from zoneinfo import available_timezones

    known = {zone.lower(): zone for zone in available_timezones()}
    if name.strip().lower() not in known:
        raise InputError(f"Unknown time zone {name!r}. Write it like Europe/Berlin or UTC.")
    return known[name.strip().lower()]
