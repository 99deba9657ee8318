"""Tables 1 to 8 of Sant'Anna and Ribeiro (2008), in long form: a row per method, or more."""

from collections.abc import Iterator, Sequence

import numpy as np

from patronage.backtesting.distribution import Distribution
from patronage.backtesting.scores import Card, Row, ratio, relative_error


def purchase_tables(cards: Sequence[Card]) -> dict[str, list[Row]]:
    """Tables 1 to 3. A method may come once for each way of counting purchases."""
    actuals = {card.counts: card.spreads["actual_purchases"] for card in cards}
    return {
        "purchases_by_frequency": [row for card in cards for row in _purchases_by_frequency(card)],
        "purchase_deciles": [
            *({"model": "actual", "counts": k, **_deciles(found)} for k, found in actuals.items()),
            *(_counting(card) | _deciles(card.spreads["purchases"]) for card in cards),
        ],
        "purchase_errors": [_counting(card) | _purchase_errors(card) for card in cards],
    }


def hit_rates(cards: Sequence[Card]) -> list[Row]:
    """Table 4, for the methods that say who is active. "Really active" is having bought."""
    rows = (_named(card) | _hit_rates(card.total) for card in cards)
    return [row for row in rows if row["overall"] is not None]


def revenue_tables(cards: Sequence[Card]) -> dict[str, list[Row]]:
    """Tables 5 to 8."""
    return {
        "revenue_by_frequency": [row for card in cards for row in _revenue_by_frequency(card)],
        "revenue_totals": [_named(card) | _compared(card.total, "revenue") for card in cards],
        "revenue_error_deciles": [
            _named(card) | _deciles(card.spreads["revenue_error"]) for card in cards
        ],
        "value_distribution": [
            _named(card) | _value(card.spreads["clv"]) for card in cards if "clv" in card.spreads
        ],
    }


def _named(card: Card) -> Row:
    return {"model": card.entrant.name}


def _counting(card: Card) -> Row:
    return _named(card) | {"counts": card.counts}


def _compared(sums: dict[str, float], flow: str) -> Row:
    actual, expected = sums[f"actual_{flow}"], sums[f"expected_{flow}"]
    return {"actual": actual, "expected": expected, "error": relative_error(expected, actual)}


def _deciles(found: Distribution) -> Row:
    values = found.quantile(np.arange(1, 10) / 10)
    return {f"decile_{i}": value for i, value in enumerate(values, 1)} | {"mean": found.mean}


def _purchases_by_frequency(card: Card) -> Iterator[Row]:
    for frequency, sums in card.by("frequency"):
        group = {"frequency": frequency, "customers": int(sums["customers"])}
        yield _counting(card) | group | _compared(sums, "purchases")


def _purchase_errors(card: Card) -> Row:
    errors = card.spreads["purchases_error"]
    median = float(errors.quantile(0.5))
    return {
        "mean_squared": errors.squares.sum() / errors.customers.sum(),
        "median_squared": median**2,
        "mean_absolute": errors.mean,
        "median_absolute": median,
    }


def _hit_rates(total: dict[str, float]) -> Row:
    return {
        "among_inactive": ratio(total["inactive_hits"], total["customers"] - total["buyers"]),
        "among_active": ratio(total["active_hits"], total["buyers"]),
        "overall": ratio(total["active_hits"] + total["inactive_hits"], total["customers"]),
    }


def _revenue_by_frequency(card: Card) -> Iterator[Row]:
    for frequency, sums in card.by("frequency"):
        yield _named(card) | {
            "frequency": frequency,
            "customers": int(sums["customers"]),
            "actual": sums["actual_revenue"] / sums["customers"],
            "expected": sums["expected_revenue"] / sums["customers"],
        }


def _value(values: Distribution) -> Row:
    spread = {"sd": values.sd, "variation": ratio(values.sd, values.mean)}
    return _deciles(values) | spread | {"total": values.total.sum()}
