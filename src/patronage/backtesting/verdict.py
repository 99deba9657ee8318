"""Which method did best, by how much, and how far to trust the forecast, in plain words."""

from collections.abc import Iterator
from typing import Any

from patronage.dates import Span
from patronage.notes import counted
from patronage.settings import MAX_HORIZON_YEARS

Facts = dict[str, Any]

FEW_PURCHASES = 200
"""With fewer, chance alone moves the total by about a tenth."""
ROUGH = 0.25
LEAST_MARGIN = 0.05
"""A few tests that happen to land closer are no promise that the next one will."""
_ONE_TEST = " One date is thin evidence: by default `patronage backtest` tries up to three."


def verdict(facts: Facts) -> list[str]:
    """The first sentence stands alone, as the one line to quote."""
    if not facts["best"]["total_error"]:
        return [
            f"The customers known on {facts['cutoffs'][-1]} brought no {facts['measure']} in the "
            "period tested, so the forecasts cannot be ranked or trusted."
        ]
    return [*_trust(facts), *_totals(facts), *_customers(facts), *_caveats(facts)]


def span_words(span: str) -> str:
    return Span.parse(span, "horizon", MAX_HORIZON_YEARS).words


def _percent(share: float) -> str:
    return f"{abs(share):.1%}" if abs(share) < 0.0995 else f"{abs(share):.0%}"


def _miss(error: float) -> str:
    return f"{_percent(error)} too {'high' if error > 0 else 'low'}"


def _named(method: Facts) -> str:
    return f"the rule '{method['title']}'" if method["kind"] == "rule" else str(method["title"])


def _trust(facts: Facts) -> Iterator[str]:
    if not facts["model"]:
        return
    method, cutoffs = facts["methods"][facts["model"]], facts["cutoffs"]
    errors, what = method["errors"], f"{facts['measure']} over {span_words(facts['horizon'])}"
    if len(errors) == 1:
        yield (
            f"Tried on the past, from {cutoffs[-1]}, the forecast of {what} was {_miss(errors[0])} "
            f"({method['title']})."
        )
    else:
        yield (
            f"Tried on the past, from {len(cutoffs)} dates up to {cutoffs[-1]}, the forecast of "
            f"{what} was off by {_percent(method['total_error'])} on average ({method['title']}): "
            f"between {_miss(min(errors))} and {_miss(max(errors))}."
        )
    worst = max(map(abs, errors))
    if worst > ROUGH:
        advice = f"Treat the total as a rough guide: it has missed by {_percent(worst)}"
    else:
        advice = f"Allow for a miss of {max(worst, LEAST_MARGIN):.0%} or more on the total"
    by_month = f", and single months were off by {_percent(method['monthly_error'])} on average."
    yield advice + by_month + _ONE_TEST * (len(errors) == 1)


def _contest(facts: Facts, score: str) -> tuple[Facts, Facts] | None:
    """The best model and the best rule, the winner first."""
    names = facts["best_model"][score], facts["best_rules"][score]
    if not all(names):
        return None
    first, second = sorted((facts["methods"][name] for name in names), key=lambda m: m[score])
    return first, second


def _totals(facts: Facts) -> Iterator[str]:
    if pair := _contest(facts, "total_error"):
        winner, other = pair
        opening = "A rule of thumb won on" if winner["kind"] == "rule" else "Closest on"
        yield (
            f"{opening} the total: {_named(winner)} was off by {_percent(winner['total_error'])}, "
            f"against {_percent(other['total_error'])} for {_runner_up(other)}."
        )


def _customers(facts: Facts) -> Iterator[str]:
    if (pair := _contest(facts, "rmse")) and pair[1]["rmse"]:
        winner, other = pair
        opening = "A rule of thumb won" if winner["kind"] == "rule" else "Closest"
        yield (
            f"{opening} customer by customer: the error (RMSE) of {_named(winner)} was "
            f"{_percent(1 - winner['rmse'] / other['rmse'])} below that of {_runner_up(other)}. "
            f"The tenth of customers it ranked highest brought {winner['top_decile']:.0%} of the "
            f"{facts['measure']}."
        )


def _runner_up(method: Facts) -> str:
    kind = "rule of thumb" if method["kind"] == "rule" else "model"
    return f"the best {kind} ({method['title']})"


def _caveats(facts: Facts) -> Iterator[str]:
    if facts["horizon"] != facts["horizon_asked"]:
        yield (
            f"The history allowed a test over {span_words(facts['horizon'])}, not "
            f"{span_words(facts['horizon_asked'])}; what lies further ahead is untested."
        )
    if facts["actual_purchases"] < FEW_PURCHASES:
        yield (
            f"The latest test rests on only {counted(facts['actual_purchases'], 'purchase')}, so "
            "chance plays a large part in these scores."
        )
    for check in facts["spend_independence"][:1]:
        if check["independent"] is False:
            yield (
                f"Frequent buyers spend {'more' if check['correlation'] > 0 else 'less'} each time "
                f"(correlation {check['correlation']:.2f}). The textbook spend model assumes that "
                "they do not."
            )
    if facts["failed"]:
        yield (
            f"{', '.join(facts['failed'])} could not be fitted at every cut-off; the backtest "
            "table says why."
        )
    if facts["sampled_customers"]:
        yield (
            f"The test used a fixed sample of {counted(facts['sampled_customers'], 'customer')}; "
            "`patronage backtest` uses them all."
        )
