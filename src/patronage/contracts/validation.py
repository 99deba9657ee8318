"""How each pool's curve fits its past, and how it did on periods that were held out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from patronage.arrays import Array
from patronage.contracts.calibration import NAMES, RULES, TITLES, filled
from patronage.contracts.holdout import Holdout
from patronage.contracts.outlook import Outlook
from patronage.contracts.standing import Pool, Standing
from patronage.errors import InputError
from patronage.models import bdw
from patronage.notes import counted
from patronage.settings import Settings

PROJECTIONS = ("latest", "sizes")


def retention(outlook: Outlook) -> dict[str, Any]:
    """Shares surviving: as counted, as fitted, and at the single rate; on to half as far again."""
    cohorts, p = outlook.pool.cohorts, outlook.curve.overall
    tenure = np.arange(cohorts.age + max(cohorts.age // 2, 2) + 1)
    counts = cohorts.at(np.broadcast_to(tenure, (len(cohorts.ages), len(tenure))))
    seen = np.ones_like(counts)
    if cohorts.seen is not None:
        seen[:, : cohorts.age + 1] = cohorts.seen

    def stayed(before: Array) -> tuple[Array, Array]:
        faced = np.nansum((before + 0 * counts) * seen, axis=0)
        return faced, np.nansum((counts + 0 * before) * seen, axis=0) / np.where(
            faced, faced, np.nan
        )

    at_risk, rates = stayed(np.hstack([counts[:, :1], counts[:, :-1]]))
    chained = rates.cumprod()
    return {
        "pool": outlook.pool.name,
        "tenure": tenure,
        "at_risk": at_risk,
        "actual": np.where(np.isnan(chained), stayed(counts[:, :1])[1], chained),
        "fitted": np.exp(bdw.log_stays(p, tenure.astype(float))),
        "single_rate": outlook.rate**tenure,
    }


def cohort_counts(outlook: Outlook) -> dict[str, Any]:
    """A cohort table's counts, with its gaps filled and the horizon's periods added."""
    cohorts, ahead = outlook.pool.cohorts, outlook.projection.days.shape[1]
    counts = filled(cohorts, outlook.curve.overall, cohorts.age + ahead + 1)
    tenures = np.broadcast_to(np.arange(counts.shape[1]), counts.shape)
    row, tenure = np.nonzero(tenures <= cohorts.ages[:, None] + ahead)
    return {
        "pool": outlook.pool.name,
        "cohort": cohorts.labels[row],
        "tenure": tenure,
        "active": counts[row, tenure],
        "is_forecast": np.isnan(cohorts.at(tenures))[row, tenure],
    }


@dataclass(frozen=True)
class Validation:
    """The paper's Table 2, for each pool that has enough history."""

    holdouts: dict[Pool, Holdout]
    models: list[str]
    from_sizes: bool
    settings: Settings

    @classmethod
    def of(
        cls, standing: Standing, periods: int | None, project_from: str, settings: Settings
    ) -> "Validation":
        if project_from not in PROJECTIONS:
            raise InputError(f"Project from {' or '.join(PROJECTIONS)}, not {project_from!r}.")
        if periods is not None and periods < 1:
            raise InputError(f"Hold out 1 period or more, not {periods}.")
        found = {
            pool: holdout
            for pool in standing.pools
            if (holdout := pool.rehearsals.holdout(periods or max(pool.cohorts.age // 2, 1)))
            and not (project_from == "sizes" and np.isnan(holdout.scored.counts[:, 0]).any())
        }
        if periods and not found:
            most = max(pool.cohorts.age for pool in standing.pools) - len(NAMES["sbg"])
            raise InputError(
                f"{standing.data.name}: cannot hold out {counted(periods, 'period')}. That needs "
                "a count for each of them, and two renewals with leavers before them, which "
                f"leaves at most {max(most, 0)}."
            )
        usable = [m for m in NAMES if all(h.past.supports(m) for h in found.values())]
        return cls(found, [*usable, *RULES], project_from == "sizes", settings)

    def blocks(self) -> Iterator[dict[str, Any]]:
        for pool, holdout in self.holdouts.items():
            past, ahead = holdout.scored, len(holdout.actual)
            tenures = past.ages[:, None] + np.arange(-past.age, 1)
            before = np.where(tenures >= 0, past.at(tenures), 0).sum(axis=0)
            for model in self.models:
                fitted = np.full(len(before), np.nan)
                if model in NAMES:
                    logs = bdw.log_stays(holdout.past.parameters(model), tenures.clip(0))
                    fitted = past.counts[:, 0] @ (np.exp(logs) * (tenures >= 0))
                if model in RULES or not self.from_sizes:
                    fitted[-1] = before[-1]
                yield {
                    "pool": pool.name,
                    "model": model,
                    "period": np.arange(-past.age, ahead + 1),
                    "actual": np.append(before, holdout.actual),
                    "expected": np.append(fitted, holdout.forecast(model, self.from_sizes)),
                }

    def value(self, model: str | None) -> float:
        """Of the held-out periods, the first undiscounted: as forecast, or else as they came."""
        total = 0.0
        for pool, holdout in self.holdouts.items():
            counts = holdout.forecast(model, self.from_sizes) if model else holdout.actual
            factors = (1 + pool.clock.rate(self.settings.discount)) ** -np.arange(len(counts))
            total += pool.price * self.settings.margin_share * float(counts @ factors)
        return total

    def to_dict(self, model: str) -> dict[str, Any]:
        if not self.holdouts:
            return {"holdout": None, "verdict": []}
        pool, holdout = max(self.holdouts.items(), key=lambda item: item[1].actual.sum())
        values = {"actual": self.value(None)} | {name: self.value(name) for name in self.models}
        # `auto` chooses again from the earlier periods alone, so that its test is a fair one.
        used = model if model in (*self.models, "auto") else "sbg"
        misses = [self.value(m) / max(values["actual"], 1e-9) - 1 for m in (used, RULES[0])]
        ours, theirs = (f"{abs(m):.1%} too {'high' if m > 0 else 'low'}" for m in misses)
        periods = counted(
            len(holdout.actual), pool.clock.name if " " not in pool.clock.name else "period"
        )
        verdict = [
            f"With the last {periods} held out, {TITLES[used]} put the value of that time {ours}, "
            f"and the single rate put it {theirs}."
        ]
        if abs(misses[1]) < abs(misses[0]):
            verdict.append("The single rate did better on this test.")
        facts = {
            "periods": len(holdout.actual),
            "model": holdout.past.choice if used == "auto" else used,
            "span": periods,
            "error": misses[0] if values["actual"] else None,
            "single_rate_error": misses[1] if values["actual"] else None,
            "projected_from": PROJECTIONS[self.from_sizes],
            "parameters": {m: holdout.past.parameters(m) for m in self.models if m in NAMES},
            "values": values,
        }
        return {"holdout": facts, "verdict": verdict if values["actual"] else []}
