"""The headline values at other discount rates and margins, for the report's controls."""

from itertools import product

import numpy as np

from patronage.decisions.base import Answer, Base
from patronage.decisions.company import Company
from patronage.decisions.joiners import Prospect
from patronage.settings import Settings

DISCOUNTS = (0.05, 0.08, 0.1, 0.12, 0.15, 0.2)
MARGINS = tuple(percent / 100 for percent in range(5, 101, 5))


def other_rates(settings: Settings) -> tuple[float, ...]:
    """For `Plan.other_discounts`."""
    return tuple(rate for rate in DISCOUNTS if not np.isclose(rate, settings.discount))


def sensitivity(base: Base, prospect: Prospect | None, company: Company | None) -> Answer:
    """Each row is what a run with that `discount` and `margin` gives."""
    base.require_amounts()
    margins = [base.margin, *(m for m in MARGINS if not np.isclose(m, base.margin))]
    rows = []
    for (i, discount), margin in product(enumerate(base.plan.discounts), margins):
        own = margin == base.margin
        if own and i and base.own_margins:
            continue  # Customers' own margins were applied at the run's discount alone.
        if not np.isfinite(base.present_values[i]):
            continue  # Prices rise faster than this rate.
        clv = base.clv if own and not i else margin * base.present_values[i]
        row = {"discount": discount, "margin": margin, "clv": clv}
        if prospect:
            row["recent_customer_value"] = margin * prospect.values[i]
        if company:
            row["company_value"] = clv + company.future(i, margin, base.knows_margin or not own)[0]
        rows.append(row)
    rows.sort(key=lambda row: (row["discount"], row["margin"]))
    return Answer({"sensitivity": base.table({key: [row[key] for row in rows] for key in rows[0]})})
