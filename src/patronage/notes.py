"""What a run tells its user about the input and the fit."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Note:
    reason: str
    """A stable key for programs, such as `after_as_of`."""
    message: str
    """A sentence for people. It names no customer, because reports get forwarded."""
    rows: int | None = None
    amount: float | None = None
    left_out: bool = False
    """Whether these rows and their money are missing from the totals."""

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"
