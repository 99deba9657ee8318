"""Which column of a subscriber list plays which role."""

import re
from collections.abc import Mapping

from patronage.errors import InputError
from patronage.reading.headers import (
    MONEY_LIKE,
    Columns,
    Layout,
    choose,
    listed,
    matching,
    plain,
    recognise,
)
from patronage.reading.layouts import layouts
from patronage.reading.sources.source import Source

IDS = ("customer", "subscription")
TEXTS = ("status", "ended", "staying", "leaving", "interval", "plan", "currency")
DAYS = ("start", "end", "cancelled", "trial_end", "period_start", "period_end")
NUMBERS = ("tenure", "amount", "quantity", "tax", "interval_count")
_ENDINGS = ("end", "cancelled")
_FLAGS = ("ended", "staying", "status")


def is_list(source: Source, strictly: bool = False) -> bool:
    """`strictly` leaves out headers that an order log might have too."""
    layout = recognise(source, layouts("subscriptions"))

    def has(*roles: str) -> bool:
        names = (name for role in roles for name in layout.columns.get(role, ()))
        return any(matching(source.header, name) for name in names)

    if layout.marks or (has("tenure") and _flag(source, layout, {})):
        return True
    if strictly:
        ordinary = not recognise(source, layouts("orders")).marks
        named = matching(source.header, layout.columns["start"][0])
        return ordinary and has("start") and (has("end") or bool(named and has("cancelled")))
    return has("start") and has(*_ENDINGS, "status", "customer")


def list_columns(source: Source, given: Mapping[str, str | None]) -> Columns:
    """`given` holds the user's choices, by role."""
    layout = recognise(source, layouts("subscriptions"))

    def find(role: str, required: bool = False) -> str | None:
        option = f"--{role}" if role in given else None
        return choose(source, layout, role, given.get(role), option, required)

    roles = (*IDS, *TEXTS, *DAYS, *NUMBERS)
    found = {role: find(role) for role in roles if role not in ("ended", "staying")}
    found |= _flag(source, layout, given)
    if not any(found[role] for role in _ENDINGS) and not given.get("ended"):
        found["end"] = _dates_called_ended(source, layout)
    dated = found["start"] and any(found[role] for role in _ENDINGS) and not given.get("tenure")
    if dated:
        found["tenure"] = None
    elif found["tenure"] and any(found.get(role) for role in _FLAGS):
        found |= dict.fromkeys(DAYS)
    else:
        find("start", required=True)
        raise InputError(
            f"{source.name} does not say when anyone left. Name the column with --end, or give "
            "--tenure and --ended. If this is an export of active subscribers only, export again "
            "with the cancelled and expired ones too."
        )
    if not found["amount"]:
        found |= dict.fromkeys(("quantity", "currency", "tax"))
        if not given.get("amount") and (likely := matching(source.header, MONEY_LIKE + "|*value*")):
            raise InputError(
                f"{source.name}: the payment could be in {listed(likely)}. Name its column with "
                "--amount, or give one --price for all."
            )
    elif re.search("total|^mrr|^arr|revenue|charges", plain(found["amount"])):
        found["quantity"] = found["quantity"] if given.get("quantity") else None
    return Columns(layout, {role: name for role, name in found.items() if name})


def price_months(columns: Columns) -> int:
    """How many months the amount is for, if its header says: as with MRR on a yearly plan."""
    amount = plain(columns.names.get("amount", ""))
    return 1 if amount.startswith(("monthly", "mrr")) else 12 if amount == "arr" else 0


def _flag(source: Source, layout: Layout, given: Mapping[str, str | None]) -> dict[str, str]:
    """A column of yes and no that says who has ended, or who has not; or else a status."""
    if name := given.get("ended"):
        column, opposites = source.find(name, "--ended"), layout.columns.get("staying", ())
        return {"staying" if any(matching([column], n) for n in opposites) else "ended": column}
    for role in _FLAGS:
        for names in layout.columns.get(role, ()):
            for name in matching(source.header, names):
                cells = set(source.sample[name])
                if any(cells) and all(re.fullmatch(r"[01](\.0)?|\D*", cell) for cell in cells):
                    return {} if role == "status" and "status" in given else {role: name}
    return {}


def _dates_called_ended(source: Source, layout: Layout) -> str | None:
    """A column called `ended` or `cancelled` may hold the day."""
    found = [
        name for names in layout.columns.get("ended", ()) for name in matching(source.header, names)
    ]
    return next((n for n in found if re.search(r"\d\d", "|".join(source.sample[n]))), None)
