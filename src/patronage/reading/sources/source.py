"""Open whatever the user has: files, frames or a database."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from patronage.engines import open_engine
from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.cells.reader import Cells, Wanted, read_cells
from patronage.reading.cells.spelling import Spelling
from patronage.reading.headers import listed, plain
from patronage.reading.sources import databases
from patronage.reading.sources.files import Opener
from patronage.reading.sources.frames import frame_part
from patronage.reading.sources.parts import Part, stored_part

OPTIONS = ("engine", "sheet", "table", "query", "encoding", "date_format", "time_zone", "decimal")


@dataclass(frozen=True, eq=False)
class Source:
    """A table whose header and first rows are known. The rest is read on request."""

    engine: Engine
    name: str
    """How messages refer to it. Holds no password."""
    parts: tuple[Part, ...]
    spelling: Spelling

    @property
    def header(self) -> list[str]:
        return self.parts[0].header

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(dict.fromkeys(note for part in self.parts for note in part.notes))

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The first cells of each column, as text."""
        rows = self.parts[0].sample
        return {name: [row[i] for row in rows] for i, name in enumerate(self.header)}

    def find(self, name: str, option: str = "") -> str:
        """The column that the user means by `name`."""
        found = (
            [name] if name in self.header else [c for c in self.header if plain(c) == plain(name)]
        )
        if len(found) != 1:
            raise InputError(
                f"{self.name} has no column {name!r}{f' for {option}' * bool(option)}. "
                f"Its columns are {listed(self.header)}."
            )
        return found[0]

    def read(
        self,
        *,
        text: Mapping[str, str] | None = None,
        ids: Mapping[str, str] | None = None,
        days: Mapping[str, str] | None = None,
        numbers: Mapping[str, str] | None = None,
    ) -> Cells:
        """Read columns, given by role, in one scan. A value that cannot be read is refused."""
        return read_cells(self, Wanted(text or {}, ids or {}, days or {}, numbers or {}))


def open_source(
    source: Any,
    engine: Engine | str | None = None,
    *,
    sheet: str | None = None,
    table: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    date_format: str | None = None,
    time_zone: str | None = None,
    decimal: str | None = None,
    **unknown: object,
) -> Source:
    """Open a path, pattern, folder, `-`, file object, database URL or frame, or a list of them."""
    refuse_options(unknown)
    if isinstance(source, Source):
        return source
    spelling = Spelling.parse(date_format, time_zone, decimal)
    several = isinstance(source, list | tuple) and not any(isinstance(s, dict) for s in source[:1])
    items = list(source) if several else [source]
    if not items:
        raise InputError("There is nothing to read. Give at least one file.")
    opener = Opener(open_engine(engine, items[0]), sheet, table, query, encoding)
    parts: dict[object, Part] = {}
    for item in items:
        for part in _parts(item, opener):
            # A file that two patterns match is still one file.
            is_file = isinstance(item, str | os.PathLike)
            parts.setdefault(os.path.realpath(part.name) if is_file else len(parts), part)
    first, *others = parts.values()
    name = first.name + f" and {len(others)} more" * bool(others)
    return Source(opener.engine, name, (first, *others), spelling)


def refuse_options(unknown: Collection[str]) -> None:
    if unknown:
        raise InputError(f"There is no option {listed(list(unknown))} here. See the call's help.")


def take_source(source: Any, options: Mapping[str, Any]) -> tuple[Source, dict[str, Any]]:
    """Open `source` with those of the options that say how. Also returns the others."""
    opened = open_source(source, **{key: options[key] for key in OPTIONS if key in options})
    return opened, {key: value for key, value in options.items() if key not in OPTIONS}


def _parts(item: Any, opener: Opener) -> Iterator[Part]:
    engine, is_text = opener.engine, isinstance(item, str | os.PathLike)
    name = databases.without_secrets(item) if is_text and "://" in str(item) else None
    if databases.is_postgres(item):
        yield databases.postgres_part(item, opener.table, opener.query, engine)
    elif table := engine.attach(item):
        yield stored_part(name or (str(item) if is_text else "the table"), table, engine)
    elif name and item.startswith(("sqlite:///", "duckdb:///")):
        yield from opener.pattern(item.partition(":///")[2])
    elif name:
        raise InputError(
            f"Cannot open {name}. Give a file or a postgresql:// address; a cluster's storage "
            "needs --engine spark."
        )
    elif is_text:
        yield from opener.pattern(os.fspath(item))
    elif hasattr(type(item), "read"):
        yield from opener.stream("the stream", item)
    else:
        yield frame_part(item, engine)
