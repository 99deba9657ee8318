"""Why the value moved between two results: a bridge, built customer by customer."""

import math
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from patronage.dates import YEAR
from patronage.engines.base import number
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.jobs.compare import forecast_check
from patronage.jobs.compare.restating import Restated, restate
from patronage.jobs.loading import load_result
from patronage.jobs.text.decisions import describe_comparison
from patronage.notes import Note
from patronage.report.page import render
from patronage.results.result import Result

STEPS = {
    "settings": "Changed settings",
    "realised": "Value realised",
    "time": "The rest is nearer",
    "up": "Revalued up",
    "down": "Revalued down",
    "missing": "No longer in the data",
    "joined": "New customers",
}
MOVERS = 100
TOLERANCE = 1e-5
"""For the digits that a saved table drops."""
EDITED = "its customers table has been edited or cut, and no longer fits its summary. Run it again."


def compare(
    old: Result | str | Path,
    new: Result | str | Path,
    *,
    report: bool = True,
    report_names: bool = False,
) -> Result:
    """The bridge from one result of `value` or `subscriptions`, or its folder, to a later one."""
    before, after = _opened(old, "The old result"), _opened(new, "The new result")
    then, now = before.summary, after.summary
    days = _days_between(then, now)
    engine, restated = after.customers.engine, restate(before, after)
    # An export of a moving window has lost old orders, so its totals hide what was paid since.
    clipped = now["input"].get("first_day", "") > then["input"].get("first_day", "9")
    paid = "new_revenue - old_revenue" if days else "0e0"
    if days and clipped:
        due = forecast_check.expected_until(before, date.fromisoformat(now["as_of"]))
        paid = f"forecast * {number(due / (then['expected_revenue'] or 1))}"
    moves = _moves(before, after, restated, paid, days)
    found = {
        row["move"]: row
        for row in engine.fetch(f"""
            SELECT move, count(*) AS customers, count(CASE WHEN paid <> 0 THEN 1 END) AS payers,
                sum(old_clv) AS old_clv, sum(new_clv) AS new_clv, sum(paid) AS paid,
                sum(nearer) AS nearer, sum(change) AS change
            FROM {moves} GROUP BY move""").to_pylist()
    }

    def total(name: str) -> float:
        return math.fsum(row[name] for row in found.values())

    for name, summary in (("old", then), ("new", now)):
        if not math.isclose(total(f"{name}_clv"), summary["clv"], rel_tol=TOLERANCE):
            raise InputError(f"The {name} result: {EDITED}")
    steps = {move: (row["customers"], row["change"]) for move, row in found.items()}
    steps["settings"] = None, then["clv"] * (restated.old - 1) + now["clv"] * (1 - restated.new)
    steps["realised"] = int(total("payers")), -restated.margin * total("paid")
    steps["time"] = None, total("nearer")
    notes = list(restated.notes)
    same_data = all(then[key] == now[key] for key in ("as_of", "customers", "purchases", "revenue"))
    if same_data and (notes or then["settings"] != now["settings"]):
        steps, notes = {"settings": (None, now["clv"] - then["clv"])}, []

    fared = days and forecast_check.check(before, after, None if clipped else total("paid"))
    notes += _notes(clipped, unchecked=bool(days and not fared), moves=set(found))
    bridge = _bridge(then, now, steps)
    facts = {
        "kind": "compare",
        "as_of": now["as_of"],
        "old": _headline(then),
        "new": _headline(now),
        "change": now["clv"] - then["clv"],
        "bridge": bridge,
        "forecast_check": fared or None,
        "report_names": report_names,
        "notes": [note.to_dict() for note in notes],
    }
    movers = f"""
        SELECT customer_id, move, old_clv, new_clv, paid, change FROM {moves}
        WHERE move IN ('up', 'down') ORDER BY abs(change) DESC, customer_id LIMIT {MOVERS}"""
    tables = {
        "bridge": Table.of(pa.Table.from_pylist(bridge), engine),
        "movers": Table(engine, movers),
    }
    pages = {"report.html": render} if report else {}
    return Result(facts, tables, describe_comparison(facts), None, pages)


def _opened(given: Result | str | Path, role: str) -> Result:
    result = given if isinstance(given, Result) else load_result(given)
    name = role if isinstance(given, Result) else given
    if result.summary["kind"] not in ("value", "subscriptions"):
        raise InputError(
            f"{name} comes from `{result.summary['kind']}`. Compare results of `value` or of "
            "`subscriptions`."
        )
    if result.summary["clv"] is None:
        raise InputError(f"{name} has no value to compare, because its data had no amounts.")
    if not {"customer_id", "revenue", "expected_revenue", "clv"} <= {*result.customers.columns}:
        raise InputError(f"{name}: {EDITED}")
    return result


def _days_between(then: dict[str, Any], now: dict[str, Any]) -> int:
    if then["kind"] != now["kind"]:
        raise InputError(
            "One result values orders and the other subscriptions. Give two of a kind."
        )
    if not (then["as_of"] and now["as_of"]):
        return 0
    if then["as_of"] > now["as_of"]:
        raise InputError(
            f"The old result is as of {then['as_of']}, later than the new one ({now['as_of']}). "
            "Give the older one first."
        )
    return (date.fromisoformat(now["as_of"]) - date.fromisoformat(then["as_of"])).days


def _moves(old: Result, new: Result, restated: Restated, paid: str, days: int) -> str:
    """A row per customer. `change` is what neither their payments nor passing time explain."""

    def by_customer(result: Result, side: str) -> str:
        return f"""
            SELECT customer_id, sum(clv) AS {side}_clv, coalesce(sum(revenue), 0) AS {side}_revenue
                {", sum(expected_revenue) AS forecast" * (side == "old")}
            FROM ({result.customers.sql}) AS customers GROUP BY customer_id"""

    engine, earlier = new.customers.engine, by_customer(old, "old")
    if old.customers.engine is not engine:
        earlier = f"SELECT * FROM {engine.upload(old.customers.engine.fetch(earlier))}"
    growth = (1 + restated.discount) ** (days / YEAR)
    then, now = f"old_clv * {number(restated.old)}", f"new_clv * {number(restated.new)}"
    # Payments are taken to fall halfway between the two dates.
    earned = f"paid * {number(restated.margin)}"
    nearer = f"{then} * {number(growth - 1)} - {earned} * {number(math.sqrt(growth) - 1)}"
    joined = f"""
        SELECT customer_id, coalesce(old_clv, 0) AS old_clv, coalesce(new_clv, 0) AS new_clv,
            CASE WHEN old_clv IS NULL THEN 'joined' WHEN new_clv IS NULL THEN 'missing'
            END AS only_once,
            CASE WHEN old_clv + new_clv IS NULL THEN 0 ELSE {paid} END AS paid
        FROM ({earlier}) AS earlier FULL JOIN ({by_customer(new, "new")}) AS later
            USING (customer_id)"""
    return f"""(
        SELECT *, coalesce(only_once, CASE WHEN abs(change) <= 1e-9 * new_clv THEN 'same'
            WHEN change > 0 THEN 'up' ELSE 'down' END) AS move
        FROM (
            SELECT *, {now} - {then} + {earned} - nearer AS change FROM (
                SELECT *, CASE WHEN only_once IS NULL THEN {nearer} ELSE 0 END AS nearer
                FROM ({joined}) AS joined
            ) AS aged
        ) AS changed) AS moves"""


def _bridge(
    then: dict[str, Any], now: dict[str, Any], steps: dict[str, tuple[int | None, float]]
) -> list[dict[str, Any]]:
    def row(step: str, label: str, customers: int | None, amount: float) -> dict[str, Any]:
        return {"step": step, "label": label, "customers": customers, "amount": amount}

    def end(step: str, summary: dict[str, Any]) -> dict[str, Any]:
        label = f"Value on {summary['as_of']}" if summary["as_of"] else f"{step.title()} value"
        return row(step, label, summary["customers"], summary["clv"])

    rows = [row(key, label, *steps[key]) for key, label in STEPS.items() if steps.get(key, [0])[-1]]
    if rows:  # The largest step takes up the rounding of the saved tables.
        rounding = math.fsum([now["clv"], -then["clv"], *(-r["amount"] for r in rows)])
        max(rows, key=lambda r: abs(r["amount"]))["amount"] += rounding
    return [end("old", then), *rows, end("new", now)]


def _headline(summary: dict[str, Any]) -> dict[str, Any]:
    return {key: summary[key] for key in ("as_of", "clv", "customers", "model", "settings")}


def _notes(clipped: bool, unchecked: bool, moves: set[str]) -> list[Note]:
    notes = []
    if moves == {"joined", "missing"}:
        text = "The results have no customer in common. Check that both use the same kind of id."
        notes.append(Note("no_common_customers", text))
    if clipped:
        text = (
            "The new data starts later than the old, so it cannot say what was paid in between. "
            "Value realised is what the old result forecast, and that forecast is not checked."
        )
        notes.append(Note("shorter_history", text))
    elif unchecked:
        text = "The old forecast ended before the new date, so it is not checked."
        notes.append(Note("forecast_ended", f"{text} Give the old run a longer --horizon."))
    return notes
