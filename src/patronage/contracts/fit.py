"""A fitted model of subscriptions: a retention curve for each pool."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pyarrow as pa

from patronage.contracts.calibration import NAMES, TITLES
from patronage.contracts.standing import pool_name
from patronage.dates import day_number
from patronage.errors import InputError
from patronage.fitting.covariates import Covariates
from patronage.fitting.fitter import Estimate
from patronage.fitting.saved_model import Crowd, Fit, load_model
from patronage.models import bdw
from patronage.notes import Note
from patronage.reading.subscriptions.clock import Clock
from patronage.reading.subscriptions.data import parse_price

MODEL_NAMES = ("auto", *NAMES)
EXAMPLES = {"sbg": {"alpha": 0.8, "beta": 6.0}, "bdw": {"alpha": 0.4, "beta": 5.0, "c": 1.4}}
EXAMPLE_PRICE = 20.0
ModelChoice: TypeAlias = str | Path | Fit


@dataclass(frozen=True)
class Curve:
    clock: Clock
    level: str | None
    model: str
    estimate: Estimate
    """With covariates, its parameters are those of a subscriber with average traits."""
    overall: dict[str, float]
    """The parameters of the pool as a whole, traits aside."""
    price: float
    joined: float = 1.0
    axes: list[list[float]] = field(default_factory=list)
    """The fit's independent errors in the log parameters."""
    spread: float = 0.0
    """How far real churn has strayed from forecasts, relative to its level."""

    @property
    def name(self) -> str:
        return pool_name(self.clock, self.level)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Curve":
        estimate, overall = Estimate.from_dict(saved["estimate"]), saved["overall"]
        Estimate.from_dict({"parameters": overall})
        clock = Clock(**saved["clock"])
        if not clock.times(1) or not set(estimate.parameters) == set(overall) == set(
            NAMES[saved["model"]]
        ):
            raise ValueError("a curve has the wrong period or parameters")
        return cls(**{**saved, "clock": clock, "estimate": estimate})


@dataclass(frozen=True, repr=False)
class SubscriptionFit(Fit):
    kind: ClassVar[str] = "subscriptions"

    model: str
    curves: tuple[Curve, ...]
    """With levels, also one for everyone on each clock, which serves a level not seen here."""
    by: str | None = None
    covariates: Covariates = field(default_factory=Covariates)
    remarks: tuple[Note, ...] = ()

    def curve(self, clock: Clock, level: str | None) -> Curve:
        known = {(curve.clock, curve.level): curve for curve in self.curves}
        if found := known.get((clock, level)) or known.get((clock, None)):
            return found
        periods = ", ".join(sorted({curve.clock.adjective for curve in self.curves}))
        raise InputError(
            f"The model was fitted on subscriptions billed {periods}, and these include some "
            f"billed {clock.adjective}. Fit it anew."
        )

    @property
    def _shown(self) -> list[Curve]:
        """The curves that between them cover each subscriber once."""
        return [c for c in self.curves if c.level is not None] or list(self.curves)

    def _each(self, values: Sequence[dict[str, Any]]) -> dict[str, Any]:
        named = zip((curve.name for curve in self._shown), values, strict=True)
        return values[0] if len(values) == 1 else dict(named)

    @property
    def name(self) -> str:
        return self.model

    @property
    def title(self) -> str:
        models = " and ".join(sorted({TITLES[curve.model] for curve in self._shown}))
        return f"auto ({models})" if self.model == "auto" else models

    @property
    def parameters(self) -> dict[str, Any]:
        return self._each([curve.estimate.parameters for curve in self._shown])

    @property
    def standard_errors(self) -> dict[str, Any]:
        return self._each([curve.estimate.standard_errors for curve in self._shown])

    @property
    def log_likelihood(self) -> float | None:
        parts = [curve.estimate.log_likelihood for curve in self._shown]
        return None if None in parts else sum(part or 0 for part in parts)

    @property
    def notes(self) -> Sequence[Note]:
        return self.remarks

    @property
    def traits(self) -> Sequence[str]:
        return list(dict.fromkeys([*([self.by] if self.by else []), *self.covariates.names]))

    def effects(self, level: float = 0.8) -> list[dict[str, Any]]:
        """What each covariate does to churn, with an interval and a sentence."""
        curves = self._shown
        return [
            {"pool": curve.name, **effect}
            | {"in_words": f"Among {curve.name}: " * (len(curves) > 1) + effect["in_words"]}
            for curve in curves
            for effect in self.covariates.describe(curve.estimate, bdw.EFFECTS, level)
        ]

    def simulate(self, crowd: Crowd) -> pa.Table:
        """A subscriber list, with each pool in its fitted share."""
        rng, curves = np.random.default_rng(crowd.seed), self._shown
        first, last = day_number(crowd.start), day_number(crowd.last_join)
        start = np.sort(rng.integers(first, last + 1, crowd.customers))
        shares = np.array([curve.joined for curve in curves])
        pool = rng.choice(len(curves), crowd.customers, p=shares / shares.sum())
        end = np.empty_like(start)
        for number, curve in enumerate(curves):
            own = pool == number
            end[own] = curve.clock.renewal(start[own], bdw.simulate(curve.overall, own.sum(), rng))
        staying = end > day_number(crowd.end)
        ids = np.strings.zfill(np.arange(1, len(start) + 1).astype(str), len(str(len(start))))
        columns = {
            "customer_id": np.strings.add("s", ids),
            "start_date": start.astype("M8[D]"),
            "end_date": pa.array(np.where(staying, 0, end).astype("M8[D]"), mask=staying),
            "interval": pa.array([curve.clock.name for curve in curves]).take(pool),
            "price": np.round([curve.price for curve in curves], 2)[pool],
        }
        if curves[0].level is not None:
            columns[self.by or "segment"] = pa.array([curve.level for curve in curves]).take(pool)
        return pa.table(columns)

    def to_dict(self) -> dict[str, Any]:
        return {
            "parameters": self.parameters,
            "by": self.by,
            "covariates": self.covariates.to_list(),
            "curves": [asdict(curve) for curve in self.curves],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        curves = tuple(map(Curve.from_dict, saved["curves"]))
        if not curves:
            raise ValueError("it has no curves")
        return cls(saved["model"], curves, saved["by"], Covariates.from_list(saved["covariates"]))


def from_parameters(
    model: str,
    parameters: Mapping[str, float] | None = None,
    *,
    period: str | None = None,
    price: float | None = None,
) -> SubscriptionFit:
    """An sBG or BdW with parameters from elsewhere, or else plausible monthly ones."""
    p = {name: float(value) for name, value in (parameters or EXAMPLES[model]).items()}
    if set(p) != set(NAMES[model]) or not all(0 < value < np.inf for value in p.values()):
        raise InputError(f"Give a positive number for each of {', '.join(NAMES[model])}.")
    paid = EXAMPLE_PRICE if price is None else parse_price(price)
    curve = Curve(Clock.parse(period or "month"), None, model, Estimate(p), p, paid)
    return SubscriptionFit(model, (curve,))


def resolve(model: ModelChoice) -> str | SubscriptionFit:
    """A model's name in its usual spelling, or the fit that `model` is or points to."""
    if isinstance(model, str) and model.strip().lower() in MODEL_NAMES:
        return model.strip().lower()
    if isinstance(model, str) and not model.endswith(".json") and not Path(model).exists():
        raise InputError(
            f"Unknown model {model!r} for subscriptions. Choose from {', '.join(MODEL_NAMES)}, "
            "or give the path of a saved model.json."
        )
    saved = model if isinstance(model, Fit) else load_model(model)
    if not isinstance(saved, SubscriptionFit):
        raise InputError(f"{saved.title} is a model of orders: use `patronage value`.")
    return saved
