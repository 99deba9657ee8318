"""Read a subscriber list: a row per subscription."""

from collections.abc import Iterable, Iterator

from patronage.dates import YEAR, from_day_number
from patronage.engines.base import Engine, number
from patronage.errors import InputError
from patronage.notes import Note, counted
from patronage.reading.account import (
    Reason,
    leave_out,
)
from patronage.reading.cells.reader import Cells
from patronage.reading.currencies import currencies, one_currency
from patronage.reading.headers import Columns
from patronage.reading.sources.source import Source
from patronage.reading.subscriptions import spans
from patronage.reading.subscriptions.billing import with_clocks
from patronage.reading.subscriptions.clock import Clock
from patronage.reading.subscriptions.columns import DAYS, IDS, NUMBERS, TEXTS, price_months
from patronage.reading.subscriptions.data import NO_PRICE, SubscriberList
from patronage.reading.subscriptions.successors import link

_UNPRICED = "coalesce(stated_price, 0) <= 0"


def read_list(
    source: Source,
    columns: Columns,
    traits: list[str],
    clock: Clock | None,
    price: float,
    currency: str | None,
) -> SubscriberList:
    engine, dated, priced = source.engine, "start" in columns, "amount" in columns
    cells, rows = _read(source, columns, traits, price)
    zeroed = _leavers_lost_their_price(engine, rows, columns)
    rows, reasons = _unusable(source, rows, columns, currency, zeroed)
    money = "stated_price" if priced else None
    account = leave_out(engine, rows, reasons, money)
    rows, notes = account.kept, list(account.notes)
    if dated:
        first, last = spans.body_of_starts(engine, rows)
        stray = f"start_cell NOT BETWEEN {first} AND {last}"
        left = leave_out(engine, rows, [Reason("stray_date", stray, "with a stray start")], money)
        rows, notes = left.kept, [*notes, *left.notes]
    if sum(note.rows or 0 for note in notes) == account.rows:
        why = " ".join(note.message for note in notes)
        raise InputError(f"{source.name} has no paid subscription. {why}")
    rows, remarks = with_clocks(engine, source.name, rows, columns, clock)
    day, end = None, "end_day"
    if dated:
        day = spans.last_day(engine, rows, columns, last)
        end, more = spans.without_term_ends(engine, rows, day)
        remarks += more
    else:
        rows = spans.from_tenures(engine, rows, columns)
    rows = _with_usual_prices(rows) if zeroed else f"(SELECT *, stated_price AS paid FROM {rows})"
    table = engine.keep(_finished(rows, columns, len(traits), end, day))
    cells.drop()
    seen = engine.row(f"""
        SELECT count(*) - count(DISTINCT customer_id) AS repeats,
            CAST(sum(switched) AS BIGINT) AS paused FROM {table}""")
    if seen["repeats"] and dated:
        table, more = link(engine, table, [f"trait_{i}" for i in range(len(traits))])
        remarks += more
    return SubscriberList(
        engine=engine,
        name=source.name,
        last_day=None if day is None else from_day_number(day),
        columns=columns.names,
        rows_read=account.rows + cells.skipped,
        amount_read=account.amount,
        notes=(*cells.notes, *notes, *remarks, *_remarks(columns, seen["paused"], zeroed, price)),
        traits=tuple(traits),
        table=table,
        has_repeats=bool(seen["repeats"]),
    )


def _read(source: Source, columns: Columns, traits: list[str], price: float) -> tuple[Cells, str]:
    """Each role's column is called ROLE_cell, since SQL has its own uses for `end` and such."""

    def some(roles: tuple[str, ...]) -> dict[str, str]:
        return {f"{role}_cell": columns.names[role] for role in roles if role in columns}

    kept = {f"trait_{i}_cell": source.find(name) for i, name in enumerate(traits)}
    cells = source.read(
        text=some(TEXTS) | kept, ids=some(IDS), days=some(DAYS), numbers=some(NUMBERS)
    )
    spans.check(cells, columns)
    paid = "amount_cell" if "amount" in columns else number(price)
    paid += " * coalesce(quantity_cell, 1)" * ("quantity" in columns)
    paid += " - coalesce(tax_cell, 0)" * ("tax" in columns)
    rows = f"(SELECT {', '.join(cells.wanted.columns)}, {paid} AS stated_price FROM {cells.sql})"
    return cells, spans.with_dates(rows, columns) if "start" in columns else rows


def _leavers_lost_their_price(engine: Engine, rows: str, columns: Columns) -> int:
    """A column of today's revenue has nothing for those who left, but they were no free plan."""
    ended = "end_day IS NOT NULL" if "start" in columns else spans.has_ended(columns)
    seen = engine.row(f"""
        SELECT count(*) AS n, count(CASE WHEN {ended} THEN 1 END) AS ended FROM {rows}
        WHERE {_UNPRICED} AND NOT ({_any(spans.never_paid(columns))})""")
    return int(seen["ended"]) if seen["ended"] >= 0.95 * seen["n"] else 0


def _any(reasons: Iterable[Reason]) -> str:
    return " OR ".join(f"coalesce({reason.where}, FALSE)" for reason in reasons)


def _unusable(
    source: Source, rows: str, columns: Columns, currency: str | None, zeroed: int
) -> tuple[str, list[Reason]]:
    engine, reasons = source.engine, list(spans.never_paid(columns))
    paid = f"(SELECT * FROM {rows} WHERE NOT ({_any(reasons)}))"
    codes = currencies(engine, paid, "currency_cell") if "currency" in columns else []
    reasons += one_currency(source.name, codes, "currency_cell", currency)
    if "subscription" in columns and _has_copies(engine, rows):
        order = "end_day NULLS LAST" if "start" in columns else "tenure_cell DESC"
        same = [f"{role}_cell" for role in ("subscription", "start", "customer") if role in columns]
        # Within one file, another price under the same id is an add-on.
        same += ["stated_price"] * (len(source.parts) == 1)
        window = f"PARTITION BY {', '.join(same)} ORDER BY {order}, stated_price DESC"
        rows = f"(SELECT *, row_number() OVER ({window}) AS nth FROM {rows})"
        again = "nth > 1 AND subscription_cell IS NOT NULL"
        reasons.insert(0, Reason("repeated_subscription", again, "repeating a subscription"))
    if not zeroed:
        reasons.append(Reason("no_amount", "stated_price IS NULL", "with no price"))
        reasons.append(Reason("free", _UNPRICED, "with a price of zero"))
    return rows, reasons


def _with_usual_prices(rows: str) -> str:
    """`rows` with `paid`: for those without a price, the mean of others billed as often."""
    price = f"CASE WHEN NOT ({_UNPRICED}) THEN stated_price END"
    usual = f"round(avg({price}) OVER (PARTITION BY months, days), 6)"
    return f"(SELECT *, coalesce({price}, {usual}, 0) AS paid FROM {rows})"


def _has_copies(engine: Engine, rows: str) -> bool:
    counts = "count(subscription_cell) - count(DISTINCT subscription_cell)"
    return bool(engine.row(f"SELECT {counts} AS n FROM {rows}")["n"])


def _finished(rows: str, columns: Columns, traits: int, end: str, day: int | None) -> str:
    """The columns of `SubscriberList.table`. A pause is an end that does not count as leaving."""
    names = [f"coalesce(trait_{i}_cell, '')" for i in range(traits)]
    ids = [f"{role}_cell" for role in IDS if role in columns]
    everything = ", ".join(["start_day", "end_day", "months", "days", "stated_price", *names])
    numbered = f"concat('row ', CAST(row_number() OVER (ORDER BY {everything}) AS STRING))"
    nameless = f"coalesce({', '.join([*ids, 'CAST(NULL AS STRING)'])}) IS NULL"
    paused = "FALSE"
    if "status" in columns and day is not None:
        paused = f"{columns.layout.says('status_cell', 'paused')} AND start_day < {day}"
        paused += f" AND coalesce(end_day > {day}, TRUE)"
        end = f"CASE WHEN {paused} THEN {day} ELSE {end} END"
    months = price_months(columns)
    scale = f" * (months + days * 12e0 / {YEAR}) / {months}" * bool(months)

    def select(identifier: str, among: str) -> str:
        return f"""SELECT {identifier} AS customer_id, start_day, {end} AS end_day, months, days,
            paid{scale} AS price, CASE WHEN {paused} THEN 1 ELSE 0 END AS switched
            {"".join(f", {name} AS trait_{i}" for i, name in enumerate(names))}
        FROM {rows} WHERE {among}"""

    named = [select(f"coalesce({', '.join(ids)}, '')", f"NOT {nameless}")] if ids else []
    return " UNION ALL ".join([*named, select(numbered, nameless)])


def _remarks(columns: Columns, paused: int, zeroed: int, price: float) -> Iterator[Note]:
    yield from columns.layout.notes
    if zeroed:
        text = "ended with no price. They count as leavers, who paid the others' average"
        yield Note("leavers_without_price", f"{counted(zeroed, 'subscription')} {text}.", zeroed)
    if paused:
        text = "paused or unpaid: given no value, and not counted as having left"
        yield Note("paused", f"{counted(paused, 'subscription')} {text}.", paused)
    if "amount" not in columns and price == 1:
        yield NO_PRICE
