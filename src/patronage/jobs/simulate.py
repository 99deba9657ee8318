"""Seeded example data from any model."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pyarrow as pa

from patronage.contracts import fit as contracts
from patronage.contracts.calibration import NAMES
from patronage.dates import parse_date, parse_unit
from patronage.errors import InputError
from patronage.fitting.fitter import Estimate
from patronage.fitting.saved_model import Crowd, Fit, load_model
from patronage.forecasting.spend import Spend
from patronage.forecasting.textbook import TextbookFit
from patronage.models import PURCHASE_MODELS, gamma_gamma

MAX_CUSTOMERS = 10_000_000


def from_parameters(
    model: str,
    parameters: Mapping[str, float] | None = None,
    *,
    spend: Mapping[str, float] | None = None,
    time_unit: str | None = None,
    price: float | None = None,
) -> Fit:
    """A model with parameters from elsewhere, such as a paper or another library.

    `spend` holds Gamma-Gamma's p, q and gamma; a subscription has a `price` for each `time_unit`.
    Without `parameters`, all are plausible examples.
    """
    parameters = None if parameters is None else {k: float(v) for k, v in dict(parameters).items()}
    if spend is not None:  # Other libraries call gamma v.
        spend = {"gamma" if k == "v" else k: float(v) for k, v in dict(spend).items()}
    if model in NAMES:
        return contracts.from_parameters(model, parameters, period=time_unit, price=price)
    if model not in PURCHASE_MODELS:
        names = ", ".join([*PURCHASE_MODELS, *NAMES])
        raise InputError(f"Unknown model {model!r}. Choose from {names}.")
    record = PURCHASE_MODELS[model]
    if parameters is None:
        parameters, spend = record.example, spend or gamma_gamma.EXAMPLE
    for given, example in ((parameters, record.example), (spend, gamma_gamma.EXAMPLE)):
        if given is not None and (
            set(given) != set(example) or not all(v > 0 for v in given.values())
        ):
            raise InputError(f"Give a positive number for each of {', '.join(example)}.")
    amounts = None
    if spend:
        mean = spend["p"] * spend["gamma"] / (spend["q"] - 1 if spend["q"] > 1 else spend["q"])
        amounts = Spend(mean, Estimate(dict(spend)))
    unit = parse_unit(time_unit or ("month" if record.discrete else "day"), "time unit")
    return TextbookFit(record, unit, Estimate(dict(parameters)), amounts)


def simulate(
    model: Fit | str | Path = "pareto-nbd",
    *,
    customers: int = 2000,
    seed: int = 1,
    start: date | str = "2022-01-01",
    end: date | str = "2024-12-31",
    last_join: date | str | None = None,
) -> pa.Table:
    """An order log or subscriber list drawn from a fit, a saved model or a model's example.

    Customers join evenly from `start` to `last_join`, which is `end` unless given.
    """
    first, last = parse_date(start, "the start date"), parse_date(end, "the end date")
    joined = parse_date(last_join or last, "the last joining date")
    if not first <= joined <= last:
        raise InputError(f"Customers must join between the start ({first}) and the end ({last}).")
    if not 1 <= customers <= MAX_CUSTOMERS or seed < 0:
        raise InputError(f"Simulate 1 to {MAX_CUSTOMERS:,} customers, with a seed of 0 or more.")
    if not isinstance(model, Fit):
        saved = Path(model).suffix == ".json" or Path(model).is_dir()
        model = load_model(model) if saved else from_parameters(str(model))
    return model.simulate(Crowd(int(customers), seed, first, last, joined))
