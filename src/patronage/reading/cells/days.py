"""Dates, however they are spelled.

A column has few distinct days, even in billions of rows. The scan only cuts the time off each
value; the distinct spellings are then parsed once, all together, and joined back.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.engines.duck import literal
from patronage.reading.cells.spelling import Spelling
from patronage.reading.cells.texts import one_of

if TYPE_CHECKING:
    from patronage.reading.cells.reader import Cells

MAX_SPELLINGS = 200_000
_TIME = r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\b\.?)?\s*"
_ZONE = r"(?:gmt|utc)?([+-])(\d\d?):?(\d\d)?(?: \(.*\)| utc)?|([a-z]{1,5})\b"
_HOURS_AHEAD = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "jst": 9,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "hst": -10,
    "akst": -9,
    "akdt": -8,
}
_CERTAIN = [
    *("%d %b %y", "%d %b %Y", "%d %B %y", "%d %B %Y", "%b %d %y", "%b %d %Y", "%B %d %y"),
    *("%B %d %Y", "%Y %b %d", "%b %y", "%B %y", "%b %Y", "%B %Y"),
]
_BY_ORDER = {
    "dmy": ["%d %m %y", "%d %m %Y"],
    "mdy": ["%m %d %y", "%m %d %Y"],
    "ymd": ["%y %m %d"],
}
_OPEN_ENDS = ("active", "present", "current", "ongoing", "open", "never", "1900-01-00")
_WORDS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


def as_written(text: str) -> str:
    """DuckDB's SQL that turns counts of seconds or days into dates with times."""
    count = f"TRY_CAST(replace({text}, ',', '.') AS DOUBLE)"

    def stamp(microseconds: str) -> str:
        return f"CAST(make_timestamp(CAST({microseconds} AS BIGINT)) AS VARCHAR)"

    return f"""CASE WHEN contains({text}, ':') THEN {text}
        WHEN {text} = '0' OR starts_with({text}, '0000-00-00') THEN NULL
        WHEN ({text} > ':' OR {text} < '1901') AND lower({text}) IN {one_of(_OPEN_ENDS)} THEN NULL
        WHEN {count} IS NULL THEN {text}
        WHEN {count} BETWEEN 15000 AND 80000 THEN {stamp(f"round(({count} - 25569) * 86400) * 1e6")}
        WHEN {count} BETWEEN 1e8 AND 5e9 THEN {stamp(f"{count} * 1e6")}
        WHEN {count} BETWEEN 1e11 AND 5e12 THEN {stamp(f"{count} * 1e3")}
        WHEN {count} BETWEEN 1.9e13 AND 2.2e13
            THEN coalesce(CAST(try_strptime({text}, '%Y%m%d%H%M%S') AS VARCHAR), {text})
        ELSE {text} END"""


def day_part(written: str) -> str:
    """DuckDB's SQL for a value less its time. The usual forms need no regular expression."""
    word = f"split_part({written}, ' ', 1)"
    return f"""CASE WHEN NOT contains({written}, ':') THEN {written}
        WHEN starts_with({written}, '0000-00-00') THEN NULL
        WHEN {written} LIKE '____-__-___%' AND {written}[11] IN (' ', 'T') THEN {written}[:10]
        WHEN ({written} LIKE '%/%/% %:%' OR {written} LIKE '__.__.____ %:%')
            AND strlen({word}) BETWEEN 6 AND 10 THEN {word}
        ELSE regexp_replace({written}, {literal(f"(?i)[ ,t]*(?:at )?{_TIME}(?:{_ZONE})?")}, ' ')
        END"""


def clock_parts(written: str) -> str:
    names = "['h', 'm', 's', 'half', 'sign', 'zone_h', 'zone_m', 'zone']"
    return f"regexp_extract(lower({written}), {literal(f'{_TIME}(?:{_ZONE})?')}, {names})"


def seconds(clock: str, utc: bool) -> str:
    """DuckDB's SQL for the seconds into the day. In UTC, it is NULL for an unknown zone."""

    def whole(field: str) -> str:
        return f"coalesce(TRY_CAST({clock}.{field} AS INT), 0)"

    hour = f"""CASE {clock}.half WHEN 'a' THEN {whole("h")} % 12
        WHEN 'p' THEN {whole("h")} % 12 + 12 ELSE {whole("h")} END"""
    local = f"3600 * {hour} + 60 * {whole('m')} + {whole('s')}"
    if not utc:
        return local
    named = " ".join(f"WHEN '{zone}' THEN {3600 * hours}" for zone, hours in _HOURS_AHEAD.items())
    offset = f"(3600 * {whole('zone_h')} + 60 * {whole('zone_m')})"
    return f"""{local} - CASE {clock}.sign WHEN '+' THEN {offset} WHEN '-' THEN -{offset}
        ELSE CASE {clock}.zone WHEN '' THEN 0 {named} END END"""


def on_clock(day: str, utc_seconds: str, zone: str) -> str:
    """DuckDB's SQL for the seconds since 1970 that the zone's clock shows."""
    instant = f"to_timestamp(86400 * CAST({day} AS BIGINT) + {utc_seconds})"
    return f"CAST(epoch(timezone({literal(zone)}, {instant})) AS BIGINT)"


def calendar(cells: "Cells", roles: list[str], spelling: Spelling) -> pa.Table:
    """The `day` for each `spelt` in the roles' columns, which share one order of day and month."""
    each = " UNION ".join(
        f"SELECT DISTINCT {role}_spelt AS spelt FROM {cells.sql}" for role in roles
    )
    spellings = cells.engine.fetch(
        f"SELECT spelt FROM ({each}) AS t WHERE spelt IS NOT NULL LIMIT {MAX_SPELLINGS}"
    )
    readings = _readings(cells.engine, spellings)

    def refuse(spelt: str, problem: str) -> None:
        table = cells.engine.upload(pa.table({"spelt": [spelt]}))
        for role in roles:
            cells.refuse(f"{role}_spelt IN (SELECT spelt FROM {table})", role, problem)

    orders = spelling.date_orders
    failures = {order: [row for row in readings if row[order] is None] for order in orders}
    best = min(orders, key=lambda order: len(failures[order]))
    for row in failures[best][:1]:
        if any(row[order] is not None for order in _BY_ORDER):
            others = "as --date-format says" if spelling.date_order else "as other dates here are"
            refuse(row["spelt"], f"is not {_WORDS[best]}, {others}. Write all dates one way.")
        refuse(row["spelt"], "is not a date. Write it like 2025-03-31, or choose another column.")
    if len(readings) == MAX_SPELLINGS:
        refuse(readings[0]["spelt"], "is one of too many different dates. Choose another column.")
    possible = _plausible([order for order in orders if not failures[order]], readings)
    for row in readings:
        if len({row[order] for order in possible}) > 1:
            words = [_WORDS[order] for order in possible]
            choices = " or ".join(f"--date-format {word}" for word in words)
            refuse(
                row["spelt"], f"could be {' or '.join(words)}, as could every date. Give {choices}."
            )
    days = [row[possible[0]] for row in readings]
    spelt = pa.array([row["spelt"] for row in readings], pa.string())
    return pa.table({"spelt": spelt, "day": pa.array(days, pa.int32())})


def _plausible(orders: list[str], readings: list[dict[str, Any]]) -> list[str]:
    """Reading 31/01/24 as 2031, or 24-01-31 as 2031, scatters a log over decades."""

    def span(order: str) -> int:
        days = [row[order] for row in readings] or [0]
        return int(max(days) - min(days))

    usual = [order for order in orders if order != "ymd"]
    if not usual or "ymd" not in orders:
        return orders
    if span("ymd") >= min(map(span, usual)):
        return usual
    return ["ymd"] if min(map(span, usual)) > max(3 * span("ymd"), 20 * 365) else orders


def label_readings(engine: Engine, labels: Sequence[str], spelling: Spelling) -> list[list[int]]:
    """The labels' days, for each order of day and month under which all of them are dates."""
    table = engine.local.upload(pa.table({"label": labels, "place": range(len(labels))}))
    spellings = engine.local.fetch(f"""
        SELECT coalesce({day_part("written")}, '') AS spelt
        FROM (SELECT {as_written("label")} AS written, place FROM {table}) ORDER BY place""")
    found = {row["spelt"]: row for row in _readings(engine, spellings)}
    orders = spelling.date_orders
    readings = [found[spelt] for spelt in spellings["spelt"].to_pylist()]
    usable = [order for order in orders if all(row[order] is not None for row in readings)]
    return [[row[order] for row in readings] for order in _plausible(usable, readings)]


def _readings(engine: Engine, spellings: pa.Table) -> list[dict[str, Any]]:
    """Each spelling's day number under each order, or None."""
    local = engine.local
    noise = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bof\b"
    words = f"regexp_replace(lower(spelt), '{noise}', '', 'g')"
    for pattern, replacement in _TIDYING.items():
        words = f"regexp_replace({words}, '{pattern}', '{replacement}', 'g')"

    def parsed(formats: list[str]) -> str:
        return f"CAST(try_strptime(words, {formats}) AS DATE)"

    def day(order: str) -> str:
        return f"""unix_date(CASE
            WHEN NOT regexp_matches(words, '[0-9]') THEN NULL
            WHEN regexp_matches(words, '^[0-9]{{4}}( [0-9]+)*$')
                THEN {parsed(["%Y %m %d", "%Y %m"])}
            WHEN regexp_matches(words, '^[0-9]+ [0-9]{{4}}$') THEN {parsed(["%m %Y"])}
            WHEN regexp_matches(words, '[a-z]') THEN {parsed(_CERTAIN)}
            ELSE {parsed(_BY_ORDER[order])} END) AS {order}"""

    table = local.upload(spellings)
    rows: list[dict[str, Any]] = local.fetch(f"""
        SELECT spelt, {", ".join(map(day, _BY_ORDER))}
        FROM (SELECT spelt, trim({words}) AS words FROM {table}) ORDER BY spelt""").to_pylist()
    local.drop(table)
    return rows


_TIDYING: Mapping[str, str] = {
    r"(\d)(st|nd|rd|th)\b": r"\1",
    r"\bsept\b": "sep",
    r"^((?:19|20)\d\d)(0\d|1[0-2])(\d\d)?(?:\.0)?$": r"\1 \2 \3",
    r"^(\d\d)(\d\d)(\d\d|\d{4})$": r"\1 \2 \3",
    r"^((?:19|20)\d\d)(?:\.0)?$": r"\1 1",
    r"^(\d{4}-\d\d-\d\d)(?:z|[+-]\d\d:\d\d)$": r"\1",
    r"(\d)([a-z]{3})(\d)": r"\1 \2 \3",
    r"[-/., 年月日]+": " ",
}
