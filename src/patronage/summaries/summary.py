"""One row per customer, which knows its clock and its end date."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from patronage.dates import UNIT_DAYS
from patronage.engines.base import Engine, number
from patronage.engines.table import Table
from patronage.notes import Note


@dataclass(frozen=True, eq=False)
class Summary:
    """Customers' histories up to `as_of`, held by an engine.

    `table` has, for each customer with a purchase:

    - `customer_id`, `first_day`, `last_day` (day numbers), `purchases` (days with one);
    - `revenue` (net), `gross` (of the purchases alone), `first_amount`, and perhaps `profit`;
    - `x`, `t_x`, `T` and `litt` in `unit`s; `spend`, the mean of the x repeat amounts or 0;
    - `kept`, the share of `gross` that was not refunded later;
    - `lot`, for `sample`;
    - `trait_0`, `trait_1`... from the first order, and any extras that were asked for.
    """

    engine: Engine = field(repr=False)
    table: str = field(repr=False)
    name: str
    as_of: date | None
    """None for a ready table that came without a date."""
    unit: str
    discrete: bool
    """Whether x counts periods with a purchase, not days."""
    customers: int
    purchases: int
    repeaters: int
    revenue: float
    ceiling: float
    """Customers whose `gross` lies above it are outliers, and left out of the next four."""
    first_amount: float
    purchase: float
    """The mean first purchase, and the mean of all."""
    kept: float
    """The share of that money that was not refunded later."""
    margin: float | None
    has_amounts: bool
    traits: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    stored: str = field(default="", repr=False)
    """The engine's table behind `table`."""
    spend_fits: dict[tuple[str, str], Any] = field(default_factory=dict, repr=False, init=False)
    """Those already made, which several purchase models then share."""

    def times_in(self, unit: str) -> str:
        """SQL for the columns x, t_x, T and litt on another continuous clock."""
        if unit == self.unit:
            return "x, t_x, T, litt"
        scale = number(UNIT_DAYS[self.unit] / UNIT_DAYS[unit])
        return f"x, t_x * {scale} AS t_x, T * {scale} AS T, litt + x * ln({scale}) AS litt"

    def sample(self, size: int) -> str:
        """A SQL condition that picks about `size` customers, the same ones on every engine."""
        if self.customers <= size:
            return "TRUE"
        return f"lot < '{int(size / self.customers * 16**8):08x}'"

    @property
    def histories(self) -> Table:
        """The frequency, recency and T table that other libraries use."""
        spend = ", spend AS monetary_value" * self.has_amounts
        return Table(
            self.engine,
            f"SELECT customer_id, x AS frequency, t_x AS recency, T{spend} "
            f"FROM {self.table} ORDER BY customer_id",
        )
