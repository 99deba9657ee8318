"""The `whatif` job: values, elasticities and maps from retention rates alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from patronage.contracts.maps import Business, square
from patronage.contracts.terms import (
    Terms,
    mean_elasticities,
    pace_for,
    position,
    retention_point,
    stacked,
)
from patronage.dates import Span
from patronage.engines import open_engine
from patronage.errors import InputError
from patronage.jobs.text import subscriptions as text
from patronage.models import bdw, sbg
from patronage.notes import Note
from patronage.reading.subscriptions.clock import Clock
from patronage.reading.subscriptions.data import parse_price
from patronage.report.page import render
from patronage.results.result import Result
from patronage.settings import parse_share

MAX_GRID = 500
SCENARIO_GRID = 40
MAX_COHORTS = 120
EXAMPLE = {"mu": 0.2, "phi": 0.2}
Rate = float | str


def whatif(
    *,
    retention: Sequence[Rate] | None = None,
    mean: Rate | None = None,
    polarisation: Rate | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    period: str = "year",
    discount: Rate = 0.1,
    margin: Rate | None = None,
    lifetime: Span | str | None = None,
    price: float = 1.0,
    price_rise: Rate = 0.0,
    cohorts: int = 5,
    cohort_size: float = 10_000,
    payments: int | None = None,
    grid: int = 50,
    report: bool = True,
) -> Result:
    """Value a business of equal cohorts under the sBG, and under a single retention rate.

    Describe its churn by one of: `retention` at the first two renewals; the `mean` churn and its
    `polarisation`; `alpha` and `beta`. The maps have `grid` points a side and an unlimited
    lifetime. Their elasticity is the mean over the active, or that after so many `payments`.
    """
    clock = Clock.parse(period)
    terms = Terms.parse(price_rise, discount=discount, margin=margin, lifetime=lifetime)
    p, notes = _parameters(retention, mean, polarisation, alpha, beta)
    for name, count, low, high in (
        ("grid", grid, 2, MAX_GRID),
        ("cohorts", cohorts, 2, MAX_COHORTS),
        ("cohort-size", cohort_size, 1, 10**12),
        ("payments", 1 if payments is None else payments, 1, 10_000),
    ):
        if not low <= count <= high:
            raise InputError(f"--{name} must lie between {low} and {high:,}, not {count}.")
    money, d = parse_price(price) * terms.settings.margin_share, terms.rate(clock)

    n = np.arange(1, cohorts + 1)
    active = cohort_size * np.exp(bdw.log_stays(p, n - 1.0))
    tenures = {"payments": n, "subscribers": active} | terms.by_tenure(p, clock, n, price)
    value = float(active @ tenures["value_before_renewal"])
    terms.require_finite(value)
    rate = float(active[1:].sum() / active[:-1].sum())
    naive = float(money * active.sum() * sbg.single_rate_value(rate, d, terms.periods(clock)))
    point = retention_point(np.average(tenures["p_leave_next"], weights=active))
    improved = terms.before_renewal(p | {"pace": pace_for(p, n, active, point)}, clock, n)
    later = money * float(terms.after_payment(p, clock, 1)[0])
    elasticities, reasons = mean_elasticities(tenures)
    where, engine = position(p, clock), open_engine()
    tables = {"tenures": stacked([tenures], engine)}
    if d >= 0:
        business = Business(d, cohorts, cohort_size, money)
        blocks = {
            "scenarios": business.scenarios(where["mu"], where["phi"]),
            "map": [business.churn_map(grid)],
            "retention_map": [business.retention_map(grid, payments)],
            "scenario_maps": business.scenarios(*square(min(grid, SCENARIO_GRID))),
        }
        tables |= {name: stacked(parts, engine) for name, parts in blocks.items()}
    if d <= 0 or terms.settings.lifetime:
        reason = (
            "Maps and scenarios count an unlimited lifetime, and omit values that are infinite."
        )
        notes.append(Note("unlimited_maps", reason))
    business_settings = {"price": price, "cohorts": cohorts, "cohort_size": cohort_size}
    summary: dict[str, Any] = {
        "kind": "whatif",
        "model": "sbg",
        "model_title": "sBG",
        "parameters": p,
        "position": where,
        "active_customers": float(active.sum()),
        "clv": value,
        "single_rate": rate,
        "naive_value": naive,
        "underestimation": sbg.underestimation(naive, value),
        "new_customer_value": money + later,
        "value_after_first_payment": later,
        **elasticities,
        "retention_point": point,
        "retention_point_value": money * float(active @ improved) - value,
        "scenarios": tables["scenarios"].to_pylist() if "scenarios" in tables else [],
        "settings": terms.to_dict() | business_settings,
        "notes": [note.to_dict() for note in (*notes, *reasons)],
    }
    pages = {"report.html": render} if report else {}
    return Result(summary, tables, text.describe_whatif(summary), pages=pages)


def _parameters(
    retention: Sequence[Rate] | None,
    mean: Rate | None,
    polarisation: Rate | None,
    alpha: float | None,
    beta: float | None,
) -> tuple[dict[str, float], list[Note]]:
    pairs = [(None, None) if retention is None else retention, (mean, polarisation), (alpha, beta)]
    sizes = [sum(part is not None for part in np.ravel(np.array(pair, object))) for pair in pairs]
    notes = []
    if sorted(sizes) not in ([0, 0, 2], [0, 0, 0]):
        raise InputError(
            "Describe churn by exactly one pair: --retention 63% 74% (the first two renewals), "
            "--mean 37% --polarisation 0.33, or --alpha 0.75 --beta 1.27."
        )
    if retention is not None:
        r1, r2 = (_inside(rate, "retention rate") for rate in retention)
        if r2 <= r1:
            raise InputError(
                f"The second retention rate ({r2:.1%}) must be above the first ({r1:.1%}): it is "
                "the share of the first renewal's stayers who stay again, and quick leavers go "
                "first. If the two are equal, a single rate is right. If yours falls, fit your "
                "retention curve with `patronage subscriptions`."
            )
        alpha, beta = sbg.from_retention(r1, r2)
    elif mean is not None and polarisation is not None:
        alpha, beta = sbg.from_mean(_inside(mean, "mean"), _inside(polarisation, "polarisation"))
    elif alpha is None or beta is None:
        alpha, beta = sbg.from_mean(**EXAMPLE)
        notes.append(
            Note("example", "This is an example. Give your own, like --retention 63% 74%.")
        )
    if not (1e-9 <= alpha <= 1e12 and 1e-9 <= beta <= 1e12):
        raise InputError(f"Alpha and beta must lie between 1e-9 and 1e12, not {alpha} and {beta}.")
    return {"alpha": float(alpha), "beta": float(beta)}, notes


def _inside(rate: Rate, what: str) -> float:
    share = parse_share(rate, what)
    if share in (0, 1):
        raise InputError(f"The {what} must lie strictly between 0% and 100%, not {rate}.")
    return share
