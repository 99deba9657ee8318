"""What `auto` found in a log and what it made of it, in plain words."""

from calendar import month_name
from collections.abc import Iterator

import numpy as np

from patronage.dates import YEAR
from patronage.forecasting.auto.buying import Buying
from patronage.forecasting.auto.calendar import Calendar
from patronage.forecasting.auto.spending import Spending
from patronage.notes import Note

VIEW_WORDS = (
    "Pareto/NBD",
    "MBG/CNBD-k",
    "their pace in recent months",
    "their pace over the last year or so",
    "the anniversary of their last purchase",
)
CLEAR_SEASON = 1.15
CLEAR_DRIFT = 0.01
LIFTS_NAMED = 5


def explain(calendar: Calendar, buying: Buying, spending: Spending, days: int) -> Iterator[Note]:
    yield Note("auto_blend", _blend(buying))
    if season := _season(calendar, days):
        yield Note("auto_season", season)
    if abs(spending.drift) >= CLEAR_DRIFT:
        way = "rising" if spending.drift > 0 else "falling"
        trend = f"{way} {abs(np.expm1(spending.drift)):.0%}"
        text = f"A customer's spend per purchase has been {trend} a year. The forecast lets that "
        yield Note("auto_spend_drift", f"{text}fade within a few years.")
    if calendar.promotions:
        yield Note("auto_promotions", _promotions(calendar))


def _blend(buying: Buying) -> str:
    if buying.doubt < 0.25:
        return "Nothing foretold who would buy better than Pareto/NBD, so the forecast follows it."
    ranked = sorted(zip(buying.weights, VIEW_WORDS, strict=True), reverse=True)
    shares = ", ".join(f"{words} ({weight:.0%})" for weight, words in ranked if weight >= 0.02)
    regular = " Customers buy at fairly regular intervals." * (buying.regular.parameters["k"] > 1)
    return f"Weighted by the log's own backtests, each customer is judged on {shares}.{regular}"


def _season(calendar: Calendar, days: int) -> str:
    if days < YEAR:
        return "With under a year of history, seasons are mostly unknown and left out."
    season = np.array(calendar.season)
    if season.max() < CLEAR_SEASON * season.min():
        return ""
    high, low = int(season.argmax()), int(season.argmin())
    return (
        f"Repeat buying peaks in {month_name[high + 1]} ({season[high] - 1:+.0%}) and is lowest "
        f"in {month_name[low + 1]} ({season[low] - 1:+.0%}). The forecast follows that pattern."
    )


def _promotions(calendar: Calendar) -> str:
    if not calendar.kind_lifts:
        return "No promotion in the calendar falls within the log, so none changes the forecast."
    lifts = sorted(calendar.kind_lifts.items(), key=lambda pair: -pair[1])
    named = [f"{kind} {calendar.lift * lift - 1:+.0%}" for kind, lift in lifts[:LIFTS_NAMED]]
    text = f"Repeat purchases on promotion days: {', '.join(named)}."
    if not set(calendar.kinds) <= set(calendar.kind_lifts):
        text += f" A kind that has not run before is taken to give {calendar.lift - 1:+.0%}."
    return text
