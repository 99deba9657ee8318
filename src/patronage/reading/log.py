"""An order log after reading: the one shape that everything downstream relies on."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from patronage.engines.base import Engine
from patronage.notes import Note


@dataclass(frozen=True, eq=False)
class Orders:
    """Clean order rows, held by an engine.

    `table` comes from `Engine.keep_by_customer` and has, never null:

    - `customer_id` STRING; `day` INT, counted from 1970-01-01; `amount` DOUBLE, negative for a
      refund and 1 throughout if the log has no amounts;
    - if `has_profit`, `profit` DOUBLE: the amount less its cost;
    - if there are `traits`, `moment` INT (seconds into the day) and a STRING column for each,
      named `trait_0`, `trait_1` and so on, empty where the value is missing.
    """

    engine: Engine = field(repr=False)
    table: str = field(repr=False)
    name: str
    """How messages refer to the source. Holds no password."""
    first_day: date
    last_day: date
    columns: dict[str, str]
    """The source's column for each role, such as `amount`."""
    rows_read: int
    amount_read: float | None
    """Rows and money in the source, before anything was left out."""
    notes: tuple[Note, ...] = ()
    has_amounts: bool = True
    has_profit: bool = False
    traits: tuple[str, ...] = ()
    """Further columns that were kept, to group customers by or to use as covariates."""
    count_free_orders: bool = False
    ledger: str | None = field(default=None, repr=False)
    """The rows of `queries.linked_days`, where many summaries make them worth keeping."""
    summaries: dict[Any, Any] = field(default_factory=dict, repr=False, init=False)
    """Summaries already made, which several models then share."""
