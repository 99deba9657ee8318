"""What a purchase model is: a record of pure functions over customers' histories."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from patronage.arrays import Array, Batch, Numbers, Parameters, distinct


class Histories(NamedTuple):
    """One entry per customer. Times count from the first purchase, in the fit's time unit."""

    x: Array
    """Repeat purchases."""
    t_x: Array
    """The time of the last one, or 0."""
    T: Array
    """The time observed; the papers' n in discrete time."""
    litt: Numbers = 0.0
    """The sum of the logs of the gaps between purchases."""

    @classmethod
    def of(cls, rows: Batch) -> "Histories":
        x, t_x, age = (np.atleast_1d(rows[name]).astype(float) for name in ("x", "t_x", "T"))
        return cls(x, t_x, age, rows.get("litt", 0.0))


class Window(NamedTuple):
    """Purchases up to `horizon` (which may be infinite), discounted at the continuous `rate`."""

    horizon: float
    rate: float = 0.0


@dataclass(frozen=True)
class PurchaseModel:
    """A parameter is a float, or has one value per customer where covariates act on it."""

    name: str
    title: str
    starts: Callable[[Histories, Parameters], list[dict[str, float]]]
    """Where the fitter begins, given typical histories and a variant."""
    log_likelihood: Callable[[Parameters, Histories], Array]
    p_active: Callable[[Parameters, Histories, float], Array]
    """The chance of being active a given time from now."""
    buys_if_active: Callable[[Parameters, Histories, float], Array]
    """An active customer's chance of at least one purchase within a horizon."""
    expected_if_active: Callable[[Parameters, Histories, Sequence[Window]], Array]
    """An active customer's expected purchases: a row per customer, a column per window."""
    simulate: Callable[[Parameters, Array, np.random.Generator], tuple[Array, Array]]
    """Who makes each repeat purchase and when, for customers observed for the given times."""
    example: Mapping[str, float]
    """Plausible parameters to simulate from, in days or, if discrete, months."""
    discrete: bool = False
    variants: tuple[Parameters, ...] = ({},)
    """Whole-number parameters to try in order, keeping the best likelihood."""
    effects: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For `purchasing` and `dropout`: the sign with which a covariate moves each log parameter."""

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters that the fitter estimates."""
        return tuple(self.starts(Histories(*np.ones((3, 1))), self.variants[0])[0])

    @property
    def needs_gaps(self) -> bool:
        return len(self.variants) > 1

    def expected(self, p: Parameters, h: Histories, windows: Sequence[Window]) -> Array:
        """Expected purchases: a row per customer, a column per window."""
        active = np.maximum(self.p_active(p, h, 0), 1e-320)  # Keeps an infinite value infinite.
        return np.asarray(active[:, None] * self.expected_if_active(p, h, windows))


def varies_by_customer(p: Parameters) -> bool:
    return any(np.shape(value)[-1:] > (1,) for value in p.values())


def once_each(p: Parameters, term: Callable[..., Numbers], *columns: Array) -> Numbers:
    """`term(*columns)`, computed once per distinct combination if `p` is common to all."""
    if varies_by_customer(p):
        return term(*columns)
    first, inverse = distinct(*columns)
    return np.take(term(*(column[first] for column in columns)), inverse, axis=-1)


def typical_gap(h: Histories) -> float:
    """A rough time between purchases, to put starting values on the data's scale."""
    return float((h.T.sum() + h.t_x.sum() + 1) / (2 * h.x.sum() + 1))
