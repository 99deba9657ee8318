"""An order log drawn from a purchase model."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patronage.arrays import Array, Parameters
from patronage.dates import UNIT_DAYS, day_number, shift
from patronage.fitting.saved_model import Crowd
from patronage.forecasting.spend import Spend
from patronage.models import gamma_gamma
from patronage.models.purchase import PurchaseModel


def simulate_orders(
    model: PurchaseModel,
    parameters: Parameters,
    unit: str,
    spend: Spend | None,
    crowd: Crowd,
) -> pa.Table:
    """Rows are in date order."""
    customers, seed, start, end, last_join = crowd
    rng, first, last = np.random.default_rng(seed), day_number(start), day_number(end)
    joined = rng.uniform(first, day_number(last_join) + 1, customers)
    if model.discrete:
        reach = int((last - first) / UNIT_DAYS[unit]) + 3
        ends = np.array([day_number(shift(end, -n, unit)) for n in range(reach)])
        ages = np.searchsorted(-ends, -np.floor(joined), side="right") - 1
        who, periods = model.simulate(parameters, ages, rng)
        ago = ages[who] - periods
        days = rng.uniform(ends[ago + 1] + 1, ends[ago] + 1)
    else:
        who, times = model.simulate(parameters, (last + 1 - joined) / UNIT_DAYS[unit], rng)
        days = joined[who] + times * UNIT_DAYS[unit]
    who, days = np.append(np.arange(customers), who), np.append(joined, days)
    order = np.argsort(days, kind="stable")
    who, days = who[order], np.minimum(np.floor(days[order]), last).astype(np.int32)
    columns = {
        "customer_id": customer_ids(customers).take(who),
        "date": pa.array(days, pa.date32()),
    }
    if spend and spend.estimate:
        amounts = gamma_gamma.simulate(spend.estimate.parameters, who, customers, rng)
        columns["amount"] = _in_cents(amounts, spend.mean)
    elif spend:
        columns["amount"] = np.full(len(who), spend.mean)
    return pa.table(columns)


def customer_ids(customers: int) -> pa.Array:
    numbers = pa.array(np.arange(1, customers + 1)).cast(pa.string())
    return pc.binary_join_element_wise("C", pc.utf8_lpad(numbers, len(str(customers)), "0"), "")


def _in_cents(amounts: Array, typical: float) -> Array:
    """Two decimals, or more where the currency's unit is so large that two would be coarse."""
    decimals = max(2, 2 - int(np.floor(np.log10(typical))))
    return np.asarray(np.maximum(amounts.round(decimals), 10.0**-decimals))
