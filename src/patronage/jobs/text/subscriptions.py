"""Subscription results in words, for an owner to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from patronage.contracts.maps import CHURN_TRENDS, GROWTH
from patronage.dates import Span
from patronage.jobs.text import decisions
from patronage.notes import counted
from patronage.settings import MAX_LIFETIME_YEARS
from patronage.words import figures, money, notes_section, paragraph, section

Summary = Mapping[str, Any]
Row = tuple[str, str, str]
MOST_POOLS = 8


def describe(summary: Summary) -> str:
    source, as_of, settings = summary["input"], summary["as_of"], summary["settings"]
    head = f"{counted(summary['active_customers'], 'active subscriber')} in {source['source']}"

    def spread(name: str) -> str:
        low, high = money(summary[f"{name}_low"]), money(summary[f"{name}_high"])
        return f"{settings['level']:.0%} range {low} to {high}"

    rows = [
        *_values(summary, spread("clv")),
        (
            f"Their revenue, next {_words(settings['horizon'])}",
            money(summary["expected_revenue"]),
            spread("revenue"),
        ),
        ("Monthly recurring revenue", money(summary["mrr"]), f"{money(summary['arr'])} a year"),
        *([] if "acquisition" in summary else [_newcomer(summary)]),
        *decisions.rows(summary),
    ]
    largest = sorted(summary["pools"], key=lambda pool: -pool["clv"])[:MOST_POOLS]
    used = ", ".join(f"{role} = {column}" for role, column in source["columns"].items())
    account = (
        f"{counted(source['rows'], 'row')} read: {source['rows_used']:,} used, "
        f"{source['rows_left_out']:,} left out."
    )
    return "\n".join(
        [
            paragraph(head + f", as of {as_of}" * bool(as_of)),
            "",
            *figures(rows),
            "",
            paragraph(f"{_basis(settings)} Model: {summary['model_title']}."),
            *section("Retention", [*map(_pool, largest), *_elasticities(summary)]),
            *decisions.lines(summary),
            *section("How far to trust it", [*summary["verdict"], *_holdout(summary["holdout"])]),
            *section("What makes a difference", (e["in_words"] for e in summary["effects"])),
            *section("Input", [f"Columns: {used}.", account]),
            *notes_section(summary),
        ]
    )


def describe_whatif(summary: Summary) -> str:
    settings, at, p = summary["settings"], summary["position"], summary["parameters"]
    head = (
        f"{settings['cohort_size']:,.0f} join every {at['period']}, for {settings['cohorts']} "
        f"periods, and {summary['active_customers']:,.0f} are still subscribed."
    )
    churn = (
        f"{at['r1']:.1%} stay at the first renewal and {at['r2']:.1%} at the second: mean churn "
        f"{at['mu']:.3f}, polarisation {at['phi']:.3f}; {_parameters(p)}."
    )
    lines = [paragraph(head), "", *figures([*_values(summary, ""), _newcomer(summary)])]
    lines += [
        "",
        paragraph(_basis(settings)),
        *section("Retention", [churn, *_elasticities(summary)]),
    ]
    gaps = {
        (row["growth"], row["churn_trend"]): row["underestimation"] for row in summary["scenarios"]
    }
    if gaps and None not in gaps.values():
        lines += ["", "How far too low the single rate is, if cohorts and their churn change"]
        lines.append(" " * 20 + "".join(f"{trend + ' churn':>16}" for trend in CHURN_TRENDS))
        for growth in GROWTH:
            cells = "".join(f"{gaps[growth, trend]:>16.1%}" for trend in CHURN_TRENDS)
            lines.append(f"  {growth + ' cohorts':<18}{cells}")
    return "\n".join([*lines, *notes_section(summary)])


def describe_backtest(summary: Summary) -> str:
    test = summary["backtest"]
    head = f"Backtest of {summary['input']['source']}, cut at {', '.join(test['cutoffs'])}"
    table = figures(
        (m["title"], f"{m['total_error']:.1%}", f"off in total, {m['monthly_error']:.1%} by month")
        for m in test["methods"].values()
    )
    lines = [
        paragraph(head),
        "",
        *table,
        *section("Verdict", [*summary["verdict"], *_holdout(summary["holdout"])]),
    ]
    return "\n".join([*lines, *notes_section(summary)])


def _words(span: str) -> str:
    return Span.parse(span, "span", MAX_LIFETIME_YEARS).words


def _gap(share: float) -> str:
    return f"{abs(share):.0%} too {'low' if share >= 0 else 'high'}"


def _values(summary: Summary, remark: str) -> Iterator[Row]:
    yield "Value of these subscribers", money(summary["clv"]), remark
    yield "By a single churn rate", money(summary["naive_value"]), _gap(summary["underestimation"])
    points = f"{summary['retention_point'] * 100:g} point" + "s" * (
        summary["retention_point"] < 0.01
    )
    yield f"{points} more retention adds", money(summary["retention_point_value"]), ""


def _newcomer(summary: Summary) -> Row:
    most = ": the most worth paying" * (summary["settings"]["basis"] == "margin")
    value = money(summary["new_customer_value"])
    return "Value of a new subscriber", value, f"first payment included{most}"


def _basis(settings: Summary) -> str:
    counts = "revenue (give --margin for profit)"
    if settings["basis"] == "margin":
        counts = f"profit at a {settings['margin'] * 100:.3g}% margin"
    cap = f" over {_words(settings['lifetime'])}" if settings["lifetime"] else ""
    rise = f", with prices rising {settings['price_rise'] * 100:.3g}% a year"
    return (
        f"Value is future {counts}{cap}, from the next renewal on, discounted at "
        f"{settings['discount'] * 100:.3g}% a year{rise * bool(settings['price_rise'])}."
    )


def _parameters(p: Summary) -> str:
    shown = [name for name in ("alpha", "beta", "c") if name != "c" or p.get("model") == "bdw"]
    return ", ".join(f"{name} {p[name]:,.3f}" for name in shown)


def _pool(pool: Summary) -> str:
    return (
        f"{pool['pool']}: {counted(pool['subscribers'], 'subscriber')} worth {money(pool['clv'])}; "
        f"{_parameters(pool)}. The single rate of {pool['single_rate']:.1%} a renewal is "
        f"{_gap(pool['underestimation'])} on value."
    )


def _elasticities(summary: Summary) -> Iterator[str]:
    if (rise := summary["retention_elasticity"]) is not None:
        fall = summary["churn_elasticity"]
        churn = "" if fall is None else f", and 1% more churn lowers it by {-fall:.2f}%"
        yield f"1% more retention raises the average subscriber's value by {rise:.2f}%{churn}."


def _holdout(holdout: Summary | None) -> Iterator[str]:
    if holdout:
        values = ", ".join(f"{name} {money(value)}" for name, value in holdout["values"].items())
        yield f"Value of the held-out periods: {values}."
