"""Which column of an export plays which role."""

import re
from collections.abc import Mapping

from patronage.errors import InputError
from patronage.reading.cells.reader import Wanted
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

IDS = ("customer", "email", "payee")
TEXTS = ("status", "kind", "cancelled", "refunded", "currency", "converted_currency")
NUMBERS = (
    *("amount", "quantity", "total", "converted", "tax", "refund"),
    *("unit_price", "units", "cost", "unit_cost", "profit"),
)
_CHOSEN = ("tax", "refund", "status", "order", "cost", "profit")
_FOUND = ("email", "payee", "clock", "item", "kind", "cancelled", "currency", "converted_currency")
_NOT_THE_SALE = "tax|vat|discount|shipping|cost|refund|fee|list|retail|original|quantity|qty"


class OrderColumns(Columns):
    """`total` is what `tax` and `refund` are parts of, where that is not `amount`."""

    @property
    def itemised(self) -> bool:
        """Whether the header shows that each amount is that of one line of an order."""
        named = re.search("line|item|^(unit)?price", plain(self.names.get("amount", "")))
        return bool(named) or "quantity" in self or "item" in self

    def wanted(self, traits: list[str]) -> Wanted:
        def some(roles: tuple[str, ...]) -> dict[str, str]:
            return {role: self.names[role] for role in roles if role in self}

        text = some(TEXTS)
        text |= {"order_id": self.names["order"]} if "order" in self else {}
        text |= {f"trait_{i}": name for i, name in enumerate(traits)}
        return Wanted(text, some(IDS), {"day": self.names["date"]}, some(NUMBERS), bool(traits))


def find_columns(source: Source, given: Mapping[str, str | None]) -> OrderColumns:
    """`given` holds the user's choices, by role."""
    layout = recognise(source, layouts("orders"))

    def find(role: str, required: bool = False) -> str | None:
        return choose(source, layout, role, given.get(role), f"--{role}", required)

    found = {role: find(role, required=True) for role in ("customer", "date")}
    found |= {role: find(role) for role in _CHOSEN}
    found |= {role: choose(source, layout, role) for role in _FOUND}
    found |= _money(source, layout, given, found)
    if given.get("customer") or found["email"] == found["customer"]:
        found["email"] = None
    if found["cancelled"] and found["cancelled"] == found["status"]:
        found["status"] = None
    if not found["amount"]:
        found |= dict.fromkeys([*NUMBERS, "currency", "converted_currency"])
    if source.spelling.time_zone and found.pop("clock"):
        raise InputError(
            f"{source.name} keeps its times apart from its dates, already on the account's own "
            "clock. Leave out --time-zone."
        )
    found.pop("clock", None)
    return OrderColumns(layout, {role: name for role, name in found.items() if name})


def _money(
    source: Source, layout: Layout, given: Mapping[str, str | None], found: Mapping[str, str | None]
) -> dict[str, str | None]:
    prices = [
        n for names in layout.columns.get("unit_price", ()) for n in matching(source.header, names)
    ]
    amount = _amount(source, layout, given.get("amount"), prices)
    per_unit = bool(given.get("quantity")) or amount in prices
    units = (
        choose(source, layout, "quantity", given.get("quantity"), "--quantity")
        if prices or per_unit
        else None
    )
    if prices and not units and not given.get("amount") and plain(amount or "") == "amount":
        raise InputError(
            f"{source.name}: the money could be in {amount!r} or {prices[0]!r}. Choose one with "
            "--amount, and give --quantity if the other counts items."
        )
    money = {"amount": amount, "quantity": units if per_unit else None}
    if given.get("amount"):
        money["total"] = choose(source, layout, "amount") if layout.marks else None
    elif found["currency"]:
        money["converted"] = choose(source, layout, "converted", option="--amount")
    money = {role: name for role, name in money.items() if role == "amount" or name != amount}
    if (
        found["order"] and prices and units and not per_unit
    ):  # Tells a line's total from an order's.
        money |= {"unit_price": prices[0], "units": units}
    taxed = layout.marks or re.fullmatch(layout.words["taxed"], plain(amount or ""))
    money["tax"] = found["tax"] if given.get("tax") or (taxed and not given.get("amount")) else None
    if found["refund"] and not _holds_figures(source, found["refund"]):
        money |= {"refund": None, "refunded": found["refund"]}
    return money | _costs(source, layout, given, found, per_unit)


def _amount(source: Source, layout: Layout, given: str | None, prices: list[str]) -> str | None:
    amount = choose(source, layout, "amount", given, "--amount")
    if amount or given:
        return amount
    likely = [
        n for n in matching(source.header, MONEY_LIKE) if not re.search(_NOT_THE_SALE, plain(n))
    ]
    if set(likely) - set(prices):
        raise InputError(
            f"{source.name}: the money could be in {listed(likely)}. Name its column with "
            "--amount, or give --amount none to forecast purchases alone."
        )
    return choose(source, layout, "unit_price", option="--amount")


def _costs(
    source: Source,
    layout: Layout,
    given: Mapping[str, str | None],
    found: Mapping[str, str | None],
    per_unit: bool,
) -> dict[str, str | None]:
    """One of `profit`, `cost` and `unit_cost`, the user's choice first."""
    if given.get("cost") and given.get("profit") and found["cost"] and found["profit"]:
        raise InputError("Give --cost or --profit, not both.")
    profit, cost = (
        name if name and (given.get(role) or _holds_figures(source, name)) else None
        for role, name in (("profit", found["profit"]), ("cost", found["cost"]))
    )
    unit = choose(source, layout, "unit_cost")
    if given.get("cost") or given.get("profit"):
        profit, cost = given.get("profit") and profit, given.get("cost") and cost
    else:
        cost = None if profit else cost or unit
    each = cost and (cost == unit or (per_unit and "total" not in plain(cost)))
    if each and (units := choose(source, layout, "quantity", given.get("quantity"), "--quantity")):
        return {"profit": None, "cost": None, "unit_cost": cost, "units": units}
    return {"profit": profit, "cost": cost}


def _holds_figures(source: Source, name: str) -> bool:
    """A column called `refunded` may as well hold yes and no."""
    cells = "".join(source.sample[name])
    return not cells or bool(re.search("[0-9]", cells))
