"""Which column of an export plays which role."""

import re
from collections.abc import Mapping

from patronage.errors import InputError
from patronage.reading.cells.reader import Wanted
from patronage.reading.headers import Columns, Layout, choose, listed, matching, plain, recognise
from patronage.reading.layouts import layouts
from patronage.reading.sources.source import Source

IDS = ("customer", "email", "payee")
NUMBERS = (
    *("amount", "quantity", "total", "converted", "tax", "refund"),
    *("cost", "unit_cost", "units", "profit"),
)
_CHOSEN = ("quantity", "tax", "refund", "status", "order", "cost", "profit")
_FOUND = ("email", "payee", "clock", "item", "kind", "cancelled", "currency", "converted_currency")
_MONEY_LIKE = "*amount*|*price*|*revenue*|*total*|*sales*|*betrag*"


class OrderColumns(Columns):
    """`total` is what `tax` and `refund` are parts of, where that is not `amount`."""

    @property
    def itemised(self) -> bool:
        """Whether the header shows that each amount is that of one line of an order."""
        named = re.search("line|item", plain(self.names.get("amount", "")))
        return bool(named) or "quantity" in self or "item" in self

    def wanted(self, traits: list[str]) -> Wanted:
        def some(roles: tuple[str, ...]) -> dict[str, str]:
            return {role: self.names[role] for role in roles if role in self}

        text = some(("status", "kind", "cancelled", "currency", "converted_currency"))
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
    amount = choose(source, layout, "amount", given.get("amount"), "--amount")
    quantity = found["quantity"] if given.get("quantity") else None
    total = converted = None
    if not given.get("amount"):
        price = choose(source, layout, "unit_price", option="--amount")
        if amount and price and plain(amount) == "amount" and not found["quantity"]:
            raise InputError(
                f"{source.name}: the money could be in {amount!r} or {price!r}. Choose one with "
                "--amount, and give --quantity if the other counts items."
            )
        if not amount:
            amount, quantity = price, found["quantity"]
        if not amount and (likely := matching(source.header, _MONEY_LIKE)):
            raise InputError(
                f"{source.name}: the money could be in {listed(likely)}. Name its column with "
                "--amount, or give --amount none to forecast purchases alone."
            )
        converted = found["currency"] and choose(source, layout, "converted", option="--amount")
    elif layout.marks:
        total = choose(source, layout, "amount")
    taxed = layout.marks or re.fullmatch(layout.words["taxed"], plain(amount or ""))
    money = {
        "amount": amount,
        "quantity": quantity,
        "total": None if total == amount else total,
        "converted": None if converted == amount else converted,
        "tax": found["tax"] if given.get("tax") or (taxed and not given.get("amount")) else None,
        "refund": _if_figures(source, found["refund"], given.get("refund")),
    }
    return money | _costs(source, layout, given, found, per_unit=bool(quantity))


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
    profit, cost = (_if_figures(source, found[r], given.get(r)) for r in ("profit", "cost"))
    unit = choose(source, layout, "unit_cost")
    if given.get("cost") or given.get("profit"):
        profit, cost = given.get("profit") and profit, given.get("cost") and cost
    else:
        cost = None if profit else cost or unit
    if cost and (cost == unit or (per_unit and "total" not in plain(cost))) and found["quantity"]:
        return {"profit": None, "cost": None, "unit_cost": cost, "units": found["quantity"]}
    return {"profit": profit, "cost": cost}


def _if_figures(source: Source, name: str | None, given: str | None) -> str | None:
    """A column called `refunded` may as well hold yes and no, or 1 and 0."""
    cells = {cell for cell in source.sample.get(name or "", ()) if cell}
    flags = cells == {"0", "1"} or (cells and not re.search("[0-9]", "".join(cells)))
    return None if flags and not given else name
