"""JSON Lines, or one JSON array of records. A nested field is the column `customer.id`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from patronage.engines.base import Engine
from patronage.engines.duck import exactly, literal
from patronage.errors import InputError
from patronage.reading.sources.parts import SAMPLE_ROWS, Part, table_part


def json_part(name: str, path: Path, engine: Engine) -> Part:
    records = f"read_json_objects({literal(exactly(path))}, format = 'auto', compression = 'none')"
    # Every record is looked at, because a field such as a refund may first appear late. Merging
    # holds its records in memory, so it gets only one of each structure.
    kinds = f"""(SELECT json_structure(json) AS kind, any_value(json) AS json FROM {records}
        GROUP BY kind ORDER BY kind)"""
    try:
        shape = engine.local.row(f"SELECT json_group_structure(json) AS s FROM {kinds}")["s"]
    except duckdb.Error as error:
        line = re.search(r"in (line|record/value) (\d+)", str(error))
        place = f"{name}, near line {line[2]}" if line else name
        raise InputError(f"{place} is not valid JSON. Correct it, or export it again.") from None
    fields = list(_fields(json.loads(shape or "null")))
    if not fields or not fields[0]:
        raise InputError(f"{name} needs one JSON object per row, with a field for each column.")
    # As text, so that long ids keep every digit.
    columns = [f"json_extract_string(json, {literal(_pointer(field))})" for field in fields]
    named = ", ".join(f"{column} AS c{i}" for i, column in enumerate(columns))
    head = engine.local.fetch(f"SELECT {named} FROM {records} LIMIT {SAMPLE_ROWS}")
    part = table_part(name, records, head, [".".join(field) for field in fields])
    return replace(part, columns=columns)


def _fields(shape: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(shape, dict):
        for key, inner in shape.items():
            yield from _fields(inner, (*path, key))
    else:
        yield path


def _pointer(field: tuple[str, ...]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in field)
