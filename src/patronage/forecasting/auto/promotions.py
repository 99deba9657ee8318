"""Read a calendar of promotions."""

from typing import Any

from patronage.errors import InputError
from patronage.forecasting.auto.calendar import Promotion
from patronage.reading.headers import Layout, choose
from patronage.reading.sources.source import open_source

MAX_PROMOTIONS = 5_000
MAX_KINDS = 100
UNNAMED = "promotion"
LAYOUT = Layout(
    "calendar of promotions",
    (),
    {
        "start_date": ("start|start date|starts|from|first day|begin", "date|day"),
        "end_date": ("end|end date|ends|to|until|last day",),
        "kind": ("kind|type|promotion type", "promotion|promo|campaign|event", "name"),
    },
)


def read_promotions(source: Any) -> list[Promotion]:
    """A row per promotion: its first day and, optionally, its last day and its kind."""
    if source is None:
        return []
    opened = open_source(source)
    start = choose(opened, LAYOUT, "start_date", required=True)
    end, kind = choose(opened, LAYOUT, "end_date"), choose(opened, LAYOUT, "kind")
    assert start
    cells = opened.read(
        text={"kind": kind} if kind else {}, days={"first_day": start, "last_day": end or start}
    )
    cells.refuse("first_day IS NULL", "first_day", "is blank. Give each promotion a first day.")
    cells.refuse("last_day < first_day", "last_day", "is before the start. Correct it.")
    rows = opened.engine.fetch(f"""
        SELECT DISTINCT coalesce({"kind" if kind else "NULL"}, '{UNNAMED}') AS kind,
            first_day, coalesce(last_day, first_day) AS last_day
        FROM {cells.sql} LIMIT {MAX_PROMOTIONS + 1}""").to_pylist()
    found = sorted(
        {Promotion(row["kind"].lower(), row["first_day"], row["last_day"]) for row in rows}
    )
    if not found:
        raise InputError(f"{opened.name} lists no promotions.")
    if len(rows) > MAX_PROMOTIONS or len({promotion.kind for promotion in found}) > MAX_KINDS:
        raise InputError(
            f"{opened.name} has over {MAX_PROMOTIONS:,} promotions or over {MAX_KINDS} kinds of "
            "them. Keep the large ones, and give those that are alike the same kind."
        )
    return found
