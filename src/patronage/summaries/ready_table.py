"""A frequency, recency and T table made elsewhere, taken as a summary."""

from datetime import date

from patronage.dates import UNIT_DAYS, day_number
from patronage.engines.base import number
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.headers import CUSTOMER, Layout, choose, plain
from patronage.reading.sources.frames import INDEX
from patronage.reading.sources.source import Source
from patronage.summaries.orders import customer_totals
from patronage.summaries.queries import LOT
from patronage.summaries.summary import Summary

NAMES = {
    "x": ("frequency", "x", "frequencycal"),
    "t_x": ("recency", "tx", "recencycal"),
    "T": ("t", "tcal", "periods", "nperiods", "n"),
    "spend": ("monetaryvalue", "monetary", "meanspend", "spend", "monetaryvaluecal"),
    "litt": ("litt",),
    "copies": ("count", "customers", "ncustomers", "ncusts", "weights", "weight", "donors"),
}
IDS = Layout("table", (), {"customer": (*CUSTOMER, "id", INDEX, "column 1|unnamed 0")})
UNNAMED = (
    "No column of ids was found, so customers are numbered by history. Name one with --customer."
)


def ready_columns(source: Source) -> dict[str, str]:
    """The table's column for each role; empty if this is not such a table."""
    header = {plain(name): name for name in source.header}
    found = {
        role: header[match]
        for role, names in NAMES.items()
        if (match := next((name for name in names if name in header), None))
    }
    return found if {"x", "t_x", "T"} <= set(found) else {}


def summarise_ready_table(
    source: Source, unit: str | None, as_of: date | None, customer: str | None
) -> Summary:
    if unit is None:
        raise InputError(
            f"{source.name} is a frequency/recency/T table, which does not say what its times "
            "count. Give --time-unit (time_unit= in Python): day, week, month, quarter or year."
        )
    engine, columns = source.engine, ready_columns(source)
    if customer := choose(source, IDS, "customer", customer, "--customer"):
        columns.pop("copies", None)  # A row that names one customer is no count of several.
    ids = {"given": customer} if customer else {}
    cells = source.read(ids=ids, numbers=columns)

    def value(role: str, default: int = 0) -> str:
        return f"CAST({role if role in columns else default} AS DOUBLE)"

    identifier = "row_number() OVER (ORDER BY x, t_x, T, spend, copies)"
    given = "given" if ids else "NULL"
    typed = engine.keep(f"""
        SELECT coalesce(given, concat('history ', CAST({identifier} AS STRING))) AS customer_id,
            x, t_x, T, litt, copies, CASE WHEN x = 0 THEN 0 ELSE spend END AS spend
        FROM (
            SELECT CAST({given} AS STRING) AS given, {value("x")} AS x, {value("t_x")} AS t_x,
                {value("T")} AS T, {value("spend", 1)} AS spend, {value("litt")} AS litt,
                {value("copies", 1)} AS copies
            FROM {cells.sql}
        ) AS cells""")
    cells.drop()
    _check(source, typed)
    if "copies" in columns:
        typed = f"""(
            SELECT concat(customer_id, '-', CAST(nth AS STRING)) AS customer_id,
                x, t_x, T, litt, spend
            FROM (
                SELECT *, explode(sequence(1, CAST(copies AS INT))) AS nth
                FROM {typed} WHERE copies > 0
            ) AS copies)"""
    end, days = day_number(as_of) if as_of else "NULL", number(UNIT_DAYS[unit])
    typical = f"(SELECT sum(x * spend) / nullif(sum(x), 0) FROM {typed})"
    table = engine.keep(f"""
        SELECT customer_id, x, t_x, T, litt, spend, 1e0 AS kept, CAST(x + 1 AS BIGINT) AS purchases,
            CAST({end} - round(T * {days}) AS INT) AS first_day,
            CAST({end} - round((T - t_x) * {days}) AS INT) AS last_day,
            x * spend AS revenue, x * spend AS gross, {typical} AS first_amount, {LOT}
        FROM {typed} ORDER BY customer_id""")
    whole = "x <= t_x AND t_x = floor(t_x) AND T = floor(T)"
    broken = engine.row(f"SELECT count(*) AS n FROM {table} WHERE NOT ({whole})")["n"]
    return Summary(
        engine,
        table,
        source.name,
        as_of,
        unit,
        discrete=not broken,
        has_amounts="spend" in columns,
        notes=(*cells.notes, *[Note("no_ids", UNNAMED)] * (not customer)),
        **customer_totals(engine, table),
    )


def _check(source: Source, table: str) -> None:
    rules = {
        "frequency must be a whole number, 0 or more": "x = floor(x) AND x BETWEEN 0 AND 1e6",
        "recency runs from the first purchase to the last, so it lies between 0 and T": (
            "t_x BETWEEN 0 AND T AND T <= 1e5"
        ),
        "recency must be 0 where frequency is 0 (frequency leaves out the first purchase)": (
            "x > 0 OR t_x = 0"
        ),
        "a repeat buyer's monetary value must be zero or more": "spend BETWEEN 0 AND 1e18",
        "litt must be a number": "abs(litt) < 1e18",
        "the count must be a whole number": "copies = floor(copies) AND copies BETWEEN 0 AND 1e8",
    }
    for rule, holds in rules.items():
        bad = source.engine.fetch(f"""
            SELECT customer_id, x, t_x, T FROM {table} WHERE NOT coalesce({holds}, FALSE)
            ORDER BY customer_id LIMIT 1""").to_pylist()
        if bad:
            who, x, t_x, age = bad[0].values()
            raise InputError(
                f"{source.name}: {rule}, but {who!r} has frequency {x}, recency {t_x} and T {age}."
            )
    seen = source.engine.row(f"""
        SELECT min(x) AS least, count(CASE WHEN x = 1 AND t_x = 0 THEN 1 END) AS once
        FROM {table}""")
    if seen["least"] and seen["once"]:
        raise InputError(
            f"{source.name}: frequency seems to count first purchases, since some have frequency 1 "
            "and recency 0, and none has 0. It must count repeat purchases: take 1 off."
        )
    if not source.engine.row(f"SELECT sum(copies) AS n FROM {table}")["n"]:
        raise InputError(f"{source.name} has a header but no customers.")
