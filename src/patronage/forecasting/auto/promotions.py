"""Read a calendar of promotions."""

from typing import Any

from patronage.errors import InputError
from patronage.forecasting.auto.calendar import Promotion


def read_promotions(source: Any) -> list[Promotion]:
    if source is None:
        return []
    raise InputError("Promotions cannot be read yet.")
