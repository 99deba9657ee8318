"""A study's rounds as the tables and the summary of a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import tidy
from patronage.backtesting import paper_tables
from patronage.backtesting.scores import Card, Row, ratio
from patronage.backtesting.spend_checks import gain_from_separating
from patronage.backtesting.study import Round, Study
from patronage.backtesting.verdict import verdict
from patronage.engines.table import Table
from patronage.notes import Note

MONEY = ("actual_revenue", "expected_revenue", "revenue", "spend_level", "yearly_revenue")
VALUES = ("finite_value", "unlimited_value")
NOT_NUMBERS = ("model", "cutoff", "kind", "counts", "horizon_end", "problem")


@dataclass(frozen=True)
class Findings:
    summary: dict[str, Any]
    """`verdict`, a list of sentences, and `backtest`, the figures behind it or None."""
    tables: dict[str, Table]
    notes: tuple[Note, ...] = ()
    """On the rows up to the latest cut-off."""

    @classmethod
    def of(cls, study: Study, sampled: bool = False) -> "Findings":
        rounds = study.run()
        facts = _facts(study, rounds, sampled)
        hidden = () if study.orders.has_amounts else (*MONEY, *VALUES)
        tables = {
            name: Table.of(_columns(rows, hidden), study.orders.engine)
            for name, rows in _rows(rounds).items()
            if rows
        }
        summary = {"verdict": verdict(facts), "backtest": facts}
        return cls(summary, tables, rounds[-1].holdout.past.notes)


def _rows(rounds: Sequence[Round]) -> dict[str, list[Row]]:
    latest = rounds[-1]
    details = {
        "months": [row for each in rounds for card in each.cards for row in _months(card)],
        "joiners": [{"cutoff": _cutoff(each), **each.holdout.joiners} for each in rounds],
        "calibration": [row for card in latest.cards for row in card.calibration()],
        **paper_tables.purchase_tables([*latest.cards, *latest.other_count]),
        "hit_rates": paper_tables.hit_rates(latest.cards),
        **(paper_tables.revenue_tables(latest.cards) if latest.holdout.past.has_amounts else {}),
        "rule_groups": latest.groups,
        "spend_check": latest.spend_bands,
        "spend_models": latest.spend_models,
    }
    scores = [row for each in rounds for row in _scores(each)]
    return {"backtest": scores} | {f"backtest_{name}": rows for name, rows in details.items()}


def _cutoff(found: Round) -> str:
    return str(found.holdout.plan.start)


def _scores(found: Round) -> Iterator[Row]:
    when = {"cutoff": _cutoff(found)}
    until = {"horizon_end": str(found.holdout.plan.end)}
    for card in found.cards:
        who = {"model": card.entrant.name}
        yield who | when | card.scores() | until | {"kind": card.entrant.kind, "problem": None}
    for name, problem in found.problems.items():
        yield {"model": name} | when | until | {"kind": "model", "problem": problem}


def _months(card: Card) -> Iterator[Row]:
    plan, columns = card.holdout.plan, card.months
    for i, month in enumerate(plan.months):
        key = {"model": card.entrant.name, "cutoff": str(plan.start), "month": month}
        yield key | {name: float(column[i]) for name, column in columns.items()}


def _columns(rows: list[Row], hidden: Sequence[str]) -> dict[str, pa.Array]:
    def column(name: str) -> pa.Array:
        values = pa.array([_plain(row.get(name)) for row in rows])
        empty = pa.string() if name in NOT_NUMBERS else pa.float64()
        return values.cast(empty) if values.null_count == len(rows) else values

    return {name: column(name) for name in rows[0] if name not in hidden}


def _plain(value: Any) -> Any:
    """Ready for JSON, and the same on every engine."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return tidy(value)
    return value.item() if isinstance(value, np.generic) else value


def _facts(study: Study, rounds: Sequence[Round], sampled: bool) -> dict[str, Any]:
    latest, measure = rounds[-1], rounds[-1].holdout.measure
    judged = [each for each in rounds if len(each.problems) < len(study.recipes)]
    cards: dict[str, list[Card]] = {}
    for card in (card for each in judged for card in each.cards):
        cards.setdefault(card.entrant.name, []).append(card)
    methods = {name: _overall(each, len(judged)) for name, each in cards.items()}
    # Without money, a count of periods has no common scale with a count of purchases.
    counts = latest.cards[-1].counts
    ranked = {
        name: method
        for name, method in methods.items()
        if method["complete"] and (measure == "revenue" or method["counts"] == counts)
    }

    def best(score: str, *kinds: str) -> str | None:
        among = [n for n, m in ranked.items() if m["kind"] in kinds and m[score] is not None]
        return min(among, key=lambda name: ranked[name][score], default=None)

    first = study.recipes[0].model
    leader = first if first in ranked else best("rmse", "model")
    separate = [row for row in latest.spend_models if row["counts"] == counts]
    facts: dict[str, Any] = {
        "horizon": str(study.schedule.horizon),
        "horizon_asked": str(study.schedule.wanted),
        "cutoffs": [_cutoff(each) for each in judged],
        "period": study.period,
        "measure": measure,
        "customers": latest.holdout.past.customers,
        "sampled_customers": latest.holdout.past.customers if sampled else None,
        "actual_purchases": int(latest.holdout.months["purchases"].sum()),
        "joiners": latest.holdout.joiners["customers"],
        "hiatus_threshold": {_cutoff(each): each.hiatus for each in rounds},
        "model": leader,
        "best": {score: best(score, "model", "rule") for score in ("total_error", "rmse")},
        "best_model": {score: best(score, "model") for score in ("total_error", "rmse")},
        "best_rules": {score: best(score, "rule") for score in ("total_error", "rmse")},
        "best_rule": best("total_error", "rule"),
        "methods": methods,
        "failed": sorted({name for each in rounds for name in each.problems}),
        "spend_independence": latest.independence,
        "separate_spend_gain": gain_from_separating(separate),
    }
    return _plain(facts)  # type: ignore[no-any-return]


def _overall(cards: Sequence[Card], rounds: int) -> Row:
    """A method's scores over the cut-offs, each weighing as much as it really brought."""
    scores, entrant = [card.scores() for card in cards], cards[0].entrant
    actual = f"actual_{cards[0].holdout.measure}"

    def mean(name: str, weight: str, power: int = 1) -> float | None:
        known = [row for row in scores if row[name] is not None]
        terms = sum(abs(row[name]) ** power * row[weight] for row in known)
        average = ratio(terms, sum(row[weight] for row in known))
        return average and average ** (1 / power)

    return {
        "title": entrant.title,
        "kind": entrant.kind,
        "counts": cards[0].counts,
        "complete": len(cards) == rounds,
        "errors": [row["total_error"] for row in scores if row["total_error"] is not None],
        **{name: mean(name, actual) for name in ("total_error", "monthly_error", "top_decile")},
        "rmse": mean("rmse", "customers", power=2),
        **{name: mean(name, "customers") for name in ("brier", "calibration_error", "hit_rate")},
    }
