"""The detailed comparison of models with rules of thumb, at the latest cut-off."""

from collections.abc import Callable, Iterator

from patronage.report.blocks import Column, Listing, Row
from patronage.report.facts import Facts
from patronage.report.phrases import count, decimal, money, precise, signed

METHOD = Column("method", "Method")


def _deciles(show: Callable[[float], str]) -> list[Column]:
    tenths = [Column(f"decile_{i}", f"{i}0%", show) for i in range(1, 10)]
    return [*tenths, Column("mean", "Mean", show)]


BY_METHOD = {
    "purchase_deciles": ("Purchases per customer, by decile", _deciles(decimal)),
    "purchase_errors": (
        "Errors in each customer's purchases",
        [
            Column("mean_squared", "Mean squared", decimal),
            Column("median_squared", "Median squared", decimal),
            Column("mean_absolute", "Mean absolute", decimal),
            Column("median_absolute", "Median absolute", decimal),
        ],
    ),
    "hit_rates": (
        "Customers rightly called active or inactive",
        [
            Column("among_inactive", "Of the inactive", precise),
            Column("among_active", "Of the active", precise),
            Column("overall", "Of all", precise),
        ],
    ),
    "revenue_totals": (
        "Total revenue by method",
        [
            Column("actual", "Actual", count),
            Column("expected", "Forecast", count),
            Column("error", "Error", signed),
        ],
    ),
    "revenue_error_deciles": ("Errors in each customer's revenue, by decile", _deciles(money)),
    "value_distribution": (
        "Lifetime value by method, by decile",
        [
            *_deciles(money),
            Column("sd", "SD", money),
            Column("variation", "SD / mean", decimal),
            Column("total", "Total", count),
        ],
    ),
}


def titles(facts: Facts) -> dict[str, str]:
    """Beside a valuation, its own model needs no technical name."""
    record = facts.summary["backtest"]
    names = {name: method["title"] for name, method in record["methods"].items()}
    return names | ({record["model"]: "This forecast"} if "clv" in facts.summary else {})


def tables(facts: Facts, folded: bool) -> Iterator[Listing | None]:
    record = facts.summary.get("backtest")
    if not record:
        return
    names = titles(facts)

    def rows(table: str) -> list[Row]:
        found = facts.rows(f"backtest_{table}")
        named = [row | {"method": names.get(row["model"], "Actual")} for row in found]
        return sorted(named, key=lambda row: row.get("counts") not in (None, "purchases"))

    def by_frequency(table: str, title: str, show: Callable[[float], str]) -> Listing | None:
        """The judged model beside repeating the last period, in the model's own units."""
        judged = [row for row in rows(table) if row["model"] == record["model"]]
        repeated = {
            (row.get("counts"), row["frequency"]): row["expected"]
            for row in rows(table)
            if row["model"] == "repeat-last-period"
        }
        columns = [
            Column("frequency", "Past frequency"),
            Column("customers", "Customers", count),
            Column("actual", "Actual", show),
            Column("expected", names[record["model"]], show),
            Column("repeated", "Repeat last period", show),
        ]
        both = [r | {"repeated": repeated.get((r.get("counts"), r["frequency"]))} for r in judged]
        return Listing.of(title, both, columns, folded=folded)

    yield by_frequency("purchases_by_frequency", "Purchases by past frequency", count)
    for table, (title, columns) in BY_METHOD.items():
        mixed = len({row.get("counts") for row in rows(table)}) > 1
        shown = [METHOD, *[Column("counts", "Counts")] * mixed, *columns]
        yield Listing.of(title, rows(table), shown, folded=folded)
        if table == "hit_rates":
            title = "Revenue per customer by past frequency"
            yield by_frequency("revenue_by_frequency", title, money)
