"""How payments become money today, and the figures that every subscription result gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Array, Numbers, Parameters
from patronage.dates import UNIT_DAYS
from patronage.engines.base import Engine
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.models import bdw, sbg
from patronage.notes import Note
from patronage.reading.subscriptions.clock import Clock
from patronage.settings import Settings, parse_share


@dataclass(frozen=True)
class Terms:
    settings: Settings
    price_rise: float = 0.0
    """Yearly, and compounding smoothly from the as-of date."""

    @classmethod
    def parse(cls, price_rise: float | str = 0.0, **settings: Any) -> "Terms":
        return cls(Settings.parse(**settings), parse_share(price_rise, "yearly price rise"))

    def net(self, discounts: Numbers = None) -> Array:
        """Yearly discount rates, less the rise in prices."""
        rates = np.atleast_1d(self.settings.discount if discounts is None else discounts)
        return np.asarray((rates - self.price_rise) / (1 + self.price_rise))

    def rate(self, clock: Clock) -> float:
        return float(clock.rate(self.net())[0])

    def periods(self, clock: Clock) -> float:
        """How many renewals count, the first of them being due now."""
        if not self.settings.lifetime:
            return np.inf
        days = self.settings.lifetime.count * UNIT_DAYS[self.settings.lifetime.unit]
        return float(np.ceil(round(days / clock.length, 6)))

    def before_renewal(self, p: Parameters, clock: Clock, n: Numbers) -> Array:
        """Point iii, in payments."""
        return bdw.value(p, n, self.rate(clock), self.periods(clock))[:, 0]

    def after_payment(self, p: Parameters, clock: Clock, n: Numbers) -> Array:
        """Just after payment n: point ii at n = 1, and point iv of renewal n - 1."""
        d = self.rate(clock)
        return bdw.value(p, n, d, self.periods(clock) - 1)[:, 0] / (1 + d)

    def by_tenure(self, p: Parameters, clock: Clock, n: Array, price: float) -> dict[str, Array]:
        """What one subscriber who has made n payments is worth, and how sensitive that is."""
        money = price * self.settings.margin_share
        to_retention, to_churn = bdw.elasticities(p, n, self.rate(clock))
        return {
            "payments": n,
            "p_leave_next": 1 - bdw.retention(p, n),
            "value_before_renewal": money * self.before_renewal(p, clock, n),
            "value_after_renewal": money * self.after_payment(p, clock, n + 1),
            "retention_elasticity": to_retention,
            "churn_elasticity": to_churn,
        }

    def require_finite(self, value: Numbers) -> None:
        if np.isfinite(value).all():
            return
        cause = "prices rise as fast as the discount rate, or faster"
        raise InputError(
            f"The value is infinite: {cause if self.price_rise else 'nothing is discounted'}, and "
            "some subscribers are so loyal that their payments add up without limit. "
            "Give a higher --discount, or cap the years that count, like --lifetime 10y."
        )

    def to_dict(self) -> dict[str, Any]:
        return self.settings.to_dict() | {"price_rise": self.price_rise}


def retention_point(churn: float) -> float:
    """One point of retention, or less where little more than that is lost at a renewal."""
    return next((point for point in (0.01, 0.001) if churn > 1.5 * point), 0.0001)


def pace_for(p: Parameters, n: Array, subscribers: Array, point: float) -> float:
    """The cut in everyone's risk that keeps one more `point` of them at their next renewal."""

    def churn(pace: float) -> float:
        return float(np.average(1 - bdw.retention({**p, "pace": pace}, n), weights=subscribers))

    pace, target = 1.0, max(churn(1.0) - point, 1e-12)
    for _ in range(30):  # Churn is concave in the pace and zero at zero, so this converges.
        pace *= target / churn(pace)
    return pace


def mean_elasticities(tenures: Mapping[str, Array]) -> tuple[dict[str, float | None], list[Note]]:
    """Over the active subscribers, with a reason for any that is infinite."""
    some = tenures["subscribers"] > 0
    means = {
        name: finite(np.average(tenures[name][some], weights=tenures["subscribers"][some]))
        for name in ("retention_elasticity", "churn_elasticity")
    }
    text = (
        "The mean churn elasticity is infinite, so none is given: some new subscribers are all "
        "but certain to leave, and any more churn wipes out their value. The tenures table has "
        "it from the second payment on."
    )
    if means["retention_elasticity"] is None:
        text = "Elasticities concern an unlimited lifetime, whose value is infinite at this rate."
    return means, [Note("infinite_elasticity", text)] * (None in means.values())


def position(p: Parameters, clock: Clock) -> dict[str, Any]:
    """Where a business stands on the maps, which take c to be 1."""
    mu, phi = sbg.to_mean(p["alpha"], p["beta"])
    r1, r2 = (sbg.retention(p["alpha"], p["beta"], t) for t in (1, 2))
    return {"mu": mu, "phi": phi, "r1": r1, "r2": r2, "period": clock.name}


def finite(value: Numbers) -> float | None:
    return float(value) if np.isfinite(value) else None


def stacked(parts: Sequence[Mapping[str, Any]], engine: Engine) -> Table:
    """Blocks of columns as one table. Single values repeat; what is not finite is left empty."""

    def column(values: Array) -> pa.Array:
        return pa.array(values, mask=~np.isfinite(values) if values.dtype.kind == "f" else None)

    def block(part: Mapping[str, Any]) -> pa.Table:
        rows = max(np.size(values) for values in part.values())
        return pa.table(
            {k: column(np.ravel(v)) if np.ndim(v) else _repeat(v, rows) for k, v in part.items()}
        )

    return Table.of(pa.concat_tables(map(block, parts), promote_options="permissive"), engine)


def _repeat(value: Any, rows: int) -> pa.Array:
    value = value.item() if isinstance(value, np.ndarray) else value
    missing = isinstance(value, float) and not np.isfinite(value)
    return pa.nulls(rows, pa.float64()) if missing else pa.repeat(value, rows)
