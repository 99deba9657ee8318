"""When each subscription was first paid for and when it ended, from dates or from tenures."""

from collections.abc import Iterator

from patronage.dates import UNDATED, UNIT_DAYS, day_number
from patronage.engines.base import Engine, number
from patronage.notes import Note
from patronage.reading.account import EARLIEST, LATEST, Reason, stray_days
from patronage.reading.cells.reader import Cells
from patronage.reading.headers import NO, YES, Columns, is_yes
from patronage.reading.subscriptions.clock import Clock, renewal_sql

_LENGTH = f"(months * {number(UNIT_DAYS['month'])} + days)"
MAX_YEARS = 150


def has_ended(columns: Columns) -> str | None:
    """SQL for whether a flag or status says so; None if there is neither."""
    if "ended" in columns:
        return is_yes("ended_cell")
    if "staying" in columns:
        return f"NOT {is_yes('staying_cell')}"
    return columns.layout.says("status_cell", "ended") if "status" in columns else None


def check(cells: Cells, columns: Columns) -> None:
    """Refuse the first row that contradicts itself."""
    for role in {"ended", "staying"} & set(columns.names):
        neither = "NOT " + is_yes(f"{role}_cell", f"{YES}|{NO}" + "|" * (role == "ended"))
        cells.refuse(neither, f"{role}_cell", "is neither yes nor no. Write 1 or 0.")
    if "amount" in columns:
        cells.refuse("amount_cell < 0", "amount_cell", "is negative. Give the regular payment.")
    if "tenure" in columns:
        cells.refuse("tenure_cell < 0", "tenure_cell", "is negative. Correct it.")
        return
    endings = [f"{role}_cell" for role in ("end", "cancelled") if role in columns]
    paid = f"NOT {columns.layout.says('status_cell', 'unpaid')}" if "status" in columns else "TRUE"
    problem = "is before the start. Correct it, or check --start and --end."
    early = f"{_real(endings[0])} < start_cell AND start_cell < {LATEST} AND {paid}"
    cells.refuse(early, endings[0], problem)
    if ended := has_ended(columns):
        role = next(role for role in ("ended", "staying", "status") if role in columns)
        undated = " AND ".join(f"{_real(column)} IS NULL" for column in endings)
        problem = "says that it has ended, but the row has no end date. Fill that in."
        cells.refuse(f"{ended} AND {undated} AND start_cell IS NOT NULL", f"{role}_cell", problem)


def _real(day: str) -> str:
    """NULL for a placeholder such as 9999-12-31 or 1970-01-01."""
    return f"CASE WHEN {day} BETWEEN {EARLIEST} AND {LATEST - 1} AND {day} <> 0 THEN {day} END"


def with_dates(rows: str, columns: Columns) -> str:
    """`rows` with `start_day`, after any trial, and `end_day`."""

    def day(role: str) -> str:
        return _real(f"{role}_cell") if role in columns else "CAST(NULL AS INT)"

    leaving = f"{day('cancelled')} IS NOT NULL"
    leaving += f" OR {is_yes('leaving_cell')}" * ("leaving" in columns)
    live = f"NOT {has_ended(columns) or 'TRUE'}"
    return f"""(SELECT *,
        greatest(start_cell, coalesce({day("trial_end")}, start_cell)) AS start_day,
        coalesce({day("end")}, CASE WHEN {live} AND ({leaving}) THEN {day("period_end")} END,
            {day("cancelled")}) AS end_day
        FROM {rows})"""


def never_paid(columns: Columns) -> Iterator[Reason]:
    if "status" in columns:
        unpaid = columns.layout.says("status_cell", "unpaid")
        yield Reason("never_paid", unpaid, "still in a trial or never paid for")
    if "trial_end" in columns:
        dropped = "trial_end_cell > start_cell AND end_day <= trial_end_cell"
        yield Reason("trial_never_paid", dropped, "of trials that ended before any payment")
    role = "tenure" if "tenure" in columns else "start"
    yield Reason(f"no_{role}", f"{role}_cell IS NULL", f"with no {role}")


def body_of_starts(engine: Engine, rows: str) -> tuple[int, int]:
    days = engine.arrays(f"SELECT start_cell AS day, count(*) AS n FROM {rows} GROUP BY start_cell")
    return stray_days(days["day"], days["n"])


def last_day(engine: Engine, rows: str, columns: Columns, last_start: int) -> int:
    """The last day on which something is known to have happened. Later ends are scheduled."""
    ended = has_ended(columns)
    if not ended:
        # Had the export been made on the last joining day, these would be within a period of it.
        late = engine.row(f"""
            SELECT count(*) AS n, count(CASE WHEN end_day > {last_start + 3} + {_LENGTH} THEN 1 END)
                AS far
            FROM {rows} WHERE end_day > {last_start}""")
        ended = str(late["far"] > max(late["n"] / 4, 2))
    events = ["start_cell", *(f"{r}_cell" for r in ("cancelled", "period_start") if r in columns)]
    if not columns.layout.marks and "end" not in columns:
        events = events[:1]  # A cancellation date is then the end, which may be scheduled.
    if columns.layout.marks and "trial" in columns.layout.words["unpaid"]:
        events.append("start_day")  # Trials have a status of their own, so these are over.
    events.append(f"CASE WHEN {ended} THEN end_day END")
    each = " UNION ALL ".join(f"SELECT {_real(f'({day})')} AS day FROM {rows}" for day in events)
    days = engine.arrays(f"""
        SELECT day, count(*) AS n FROM ({each}) AS t WHERE day IS NOT NULL GROUP BY day""")
    return max(stray_days(days["day"], days["n"])[1], last_start)


def without_term_ends(engine: Engine, rows: str, day: int) -> tuple[str, list[Note]]:
    """If every live subscription has an end, that is its next renewal and not a cancellation."""
    seen = engine.row(f"""
        SELECT count(CASE WHEN end_day IS NULL THEN 1 END) AS open,
            count(CASE WHEN end_day > {day} THEN 1 END) AS later FROM {rows}""")
    if seen["later"] <= 9 * seen["open"]:
        return "end_day", []
    text = "Nearly all live subscriptions have an end after the data's last day. It was taken as"
    note = Note("term_ends", f"{text} their next renewal, not as a cancellation.", seen["later"])
    return f"CASE WHEN end_day <= {day} THEN end_day END", [note]


def from_tenures(engine: Engine, rows: str, columns: Columns) -> str:
    """`rows` with days that give the right tenures, each next renewal being due tomorrow.

    The active have survived `tenure` renewals. The others left at that renewal, or at the next
    if the list counts from 0.
    """
    unit, ended = Clock.within(columns.names["tenure"]), has_ended(columns)
    periods = f"tenure_cell * {number(unit.length)} / {_LENGTH}" if unit else "tenure_cell"
    seen = engine.row(f"""
        SELECT min(CASE WHEN {ended} THEN tenure_cell END) AS least,
            max(tenure_cell - floor(tenure_cell)) AS fraction FROM {rows}""")
    from_zero = seen["least"] == 0 and not seen["fraction"]
    periods = f"round(least({periods}, {MAX_YEARS * 366} / {_LENGTH}), 6)"
    paid = f"floor({periods}) + 1" if from_zero else f"greatest(ceil({periods}), 1)"
    tomorrow = str(day_number(UNDATED) + 1)
    return f"""(SELECT *, {renewal_sql(tomorrow, "-1 - renewals")} AS start_day,
            CASE WHEN {ended} THEN {renewal_sql(tomorrow, "-1")} END AS end_day
        FROM (SELECT *, CAST(CASE WHEN {ended} THEN {paid} ELSE floor({periods}) END AS INT)
            AS renewals FROM {rows}) AS t)"""
