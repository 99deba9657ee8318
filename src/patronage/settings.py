"""The choices that turn a forecast into money, checked once at the door."""

from dataclasses import dataclass
from typing import Any

from patronage.dates import Span
from patronage.errors import InputError

MAX_HORIZON_YEARS = 50
MAX_LIFETIME_YEARS = 200


def parse_share(value: float | str, what: str) -> float:
    """Read '10%' or 0.1. A bare 10 is refused: it could mean 10% or 1,000%."""
    text = str(value).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"Cannot read the {what} {value!r}. Write it like 10% or 0.1.") from None
    if not 0 <= share <= 1:
        raise InputError(
            f"The {what} must lie between 0% and 100%, not {value}. Write it like 10% or 0.1."
        )
    return share


@dataclass(frozen=True)
class Settings:
    horizon: Span
    discount: float
    """Yearly."""
    margin: float | None
    """None when not given: values are then revenue, not profit."""
    lifetime: Span | None
    level: float
    """The chance that a range holds."""

    @classmethod
    def parse(
        cls,
        horizon: Span | str = "12m",
        discount: float | str = 0.1,
        margin: float | str | None = None,
        lifetime: Span | str | None = None,
        level: float | str = 0.8,
    ) -> "Settings":
        chance = parse_share(level, "range level")
        if not 0 < chance < 1:
            raise InputError("The range level must lie strictly between 0% and 100%, like 80%.")
        return cls(
            Span.parse(horizon, "horizon", MAX_HORIZON_YEARS),
            parse_share(discount, "yearly discount rate"),
            None if margin is None else parse_share(margin, "margin"),
            None if lifetime is None else Span.parse(lifetime, "lifetime", MAX_LIFETIME_YEARS),
            chance,
        )

    @property
    def margin_share(self) -> float:
        return 1.0 if self.margin is None else self.margin

    def to_dict(self) -> dict[str, Any]:
        return {
            "horizon": str(self.horizon),
            "discount": self.discount,
            "margin": self.margin_share,
            "basis": "revenue" if self.margin is None else "margin",
            "lifetime": self.lifetime and str(self.lifetime),
            "level": self.level,
        }
