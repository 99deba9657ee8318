"""What it cost to win customers: one figure from the user, or a file of marketing spend."""

from dataclasses import dataclass, field

import numpy as np

from patronage.arrays import Array
from patronage.decisions.base import Base, Timeline, ratio
from patronage.decisions.questions import Questions
from patronage.errors import InputError
from patronage.notes import Note, counted
from patronage.reading.headers import Layout, choose, plain
from patronage.reading.sources.source import open_source

LAYOUT = Layout(
    "marketing spend",
    (),
    {
        "date": ("date|day|dt|spend date|reporting starts", "month|week|period"),
        "spend": ("spend|amount spent|ad spend|marketing spend", "cost|costs", "amount"),
        "group": ("channel", "source|source id", "campaign|campaign name", "medium"),
    },
)


@dataclass(frozen=True)
class Costs:
    each: float | None = None
    monthly: Array | None = None
    """Spend in each month of the timeline; NaN where the file does not cover the month."""
    by_group: dict[str, Array] = field(default_factory=dict)
    """The same, by the group's name in lower case."""
    notes: tuple[Note, ...] = ()

    def per_customer(self, joiners: Array, months: Array, group: str | None = None) -> float:
        """Over those of `months` whose spend is known. `joiners` counts every month's."""
        spend = self.monthly if group is None else self.by_group.get(group.lower())
        if spend is None:
            return np.nan if self.each is None else self.each
        months = months[~np.isnan(spend[months])]
        return float(ratio(max(spend[months].sum(), 0), joiners[months].sum()))


def read_costs(base: Base, questions: Questions) -> Costs:
    if questions.marketing_spend is None:
        return Costs(questions.cac)
    name, rows = _read(base, questions)
    past, days = base.past, rows["day"].astype("datetime64[D]")
    month = (days.astype("datetime64[M]") - past.months[0]).astype(int)
    covered = _covered(past, np.unique(days))
    used = np.isin(month, np.flatnonzero(covered)) & (days <= np.datetime64(past.as_of))
    if not used.any():
        raise InputError(
            f"{name} runs from {days.min()} to {days.max()}, which covers no whole month in which "
            f"customers joined ({past.first_day} to {past.as_of})."
        )

    def monthly(among: Array) -> Array:
        totals = np.bincount(month[among], rows["spend"][among], len(covered))
        return np.where(covered, totals, np.nan)

    notes = []
    if not used.all():
        text = (
            f"{counted(rows['n'][~used].sum(), 'row')} of marketing spend "
            f"({rows['spend'][~used].sum():,.2f}) left out: outside the dates of the customer "
            "data, or in a month that the spend file covers only in part."
        )
        notes.append(Note("spend_outside", text))
    groups = {g: monthly(used & (rows["name"] == g)) for g in set(rows["name"]) if g}
    return Costs(None, monthly(used), groups, tuple(notes))


def _read(base: Base, questions: Questions) -> tuple[str, dict[str, Array]]:
    source = open_source(questions.marketing_spend, base.engine)
    day, spend = (choose(source, LAYOUT, role) for role in ("date", "spend"))
    if not (day and spend):
        raise InputError(
            f"{source.name}: marketing spend needs columns named date and spend. "
            f"It has {', '.join(source.header)}."
        )
    group = None
    if questions.by:
        same = [name for name in source.header if plain(name) == plain(questions.by)]
        group = same[0] if same else choose(source, LAYOUT, "group")
    cells = source.read(
        text={"name": group} if group else {}, days={"day": day}, numbers={"spend": spend}
    )
    cells.refuse("day IS NULL AND spend <> 0", "day", "is blank. Give each amount its date.")
    name = "coalesce(lower(name), '')" if group else "''"
    rows = base.engine.arrays(f"""
        SELECT day, name, coalesce(sum(spend), 0) AS spend, count(*) AS n
        FROM (SELECT day, {name} AS name, spend FROM {cells.sql} WHERE day IS NOT NULL) AS spent
        GROUP BY day, name ORDER BY day, name""")
    if not len(rows["day"]) or rows["spend"].sum() < 0:
        raise InputError(f"{source.name} holds no spend. Write it as positive amounts.")
    return source.name, rows


def _covered(past: Timeline, days: Array) -> Array:
    """The months whose every observed day the file reaches, at its own pace of entries."""
    gaps = np.diff(days).astype(int)
    slack = min(int(np.median(gaps)) + 2, 31) if len(gaps) else 31
    starts = np.maximum(past.months.astype("datetime64[D]"), np.datetime64(past.first_day))
    ends = np.minimum((past.months + 1).astype("datetime64[D]") - 1, np.datetime64(past.as_of))
    first, last = days[[0, -1]].astype("datetime64[M]")
    within = (past.months >= first) & (past.months <= last)
    return np.asarray(within & (starts >= days[0] - slack) & (ends <= days[-1] + slack))
