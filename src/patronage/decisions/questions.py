"""What the user asks about acquisition, checked once at the door."""

import math
from dataclasses import dataclass
from typing import Any

from patronage.dates import Span
from patronage.errors import InputError
from patronage.settings import MAX_HORIZON_YEARS, parse_share

ACQUIRE_FOR = Span(5, "year")
LARGEST = 1e15


@dataclass(frozen=True)
class Questions:
    by: str | None = None
    cac: float | None = None
    marketing_spend: Any = None
    new_customers: float | None = None
    """A month. None takes the rate from the data."""
    growth: float = 0.0
    acquire_for: Span = ACQUIRE_FOR

    @classmethod
    def parse(
        cls,
        by: str | None = None,
        cac: float | str | None = None,
        marketing_spend: Any = None,
        new_customers: float | str | None = None,
        growth: float | str | None = None,
        acquire_for: Span | str | None = None,
    ) -> "Questions":
        if cac is not None and marketing_spend is not None:
            raise InputError("Give --cac or --marketing-spend, not both: each sets the same cost.")
        rate = str(growth or 0).strip()
        size = parse_share(rate.removeprefix("-"), "size of the yearly growth")
        return cls(
            by,
            _amount(cac, "cost per new customer"),
            marketing_spend,
            _amount(new_customers, "number of new customers a month"),
            -size if rate.startswith("-") else size,
            Span.parse(acquire_for or ACQUIRE_FOR, "acquisition span", MAX_HORIZON_YEARS),
        )

    @property
    def asked(self) -> bool:
        """Whether the user set any of them."""
        return self.marketing_spend is not None or self != Questions()


def _amount(value: float | str | None, what: str) -> float | None:
    if value is None:
        return None
    try:
        amount = float(value)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < LARGEST:
        raise InputError(f"The {what} must be a plain number, 0 or more, like 25; not {value!r}.")
    return amount
