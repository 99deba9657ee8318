"""CSV and its kin. DuckDB splits the rows; Python's `csv` looks at the ends and finds faults."""

import csv
import io
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NoReturn

from patronage.engines.base import Engine
from patronage.engines.duck import exactly, literal
from patronage.errors import InputError
from patronage.notes import Note
from patronage.reading.sources.parts import SAMPLE_ROWS, Part, by_position, split_header

MAX_LINE_BYTES = 2_000_000
END_BYTES = 500_000


def delimited_part(name: str, path: Path, encoding: str | None, engine: Engine) -> Part:
    head, tail = _ends(name, path)
    notes: tuple[Note, ...] = ()
    encoding = encoding or _encoding(head + tail)
    if not encoding.lower().startswith("utf"):
        said = f"The text was read as {encoding}. If letters look wrong, give --encoding."
        notes = (Note("encoding", said),)
    line_ends = set(re.findall(rb"\r\n?|\n", head + tail))
    if encoding != "utf-8" or len(line_ends) > 1 or b"\r" in line_ends:
        path = _as_utf8(name, path, encoding, engine)
        head, tail = _ends(name, path)
    if b"\0" in head[:200]:
        _undecodable(name)
    text = _Text(name, path, _delimiter(head))

    top = list(islice(text.records(), SAMPLE_ROWS))
    header, start, units = split_header(name, [row for _, row in top])
    rows, width = [row for _, row in top[start:] if row], len(header)
    last = list(csv.reader(_lines(tail or head)[-5:], delimiter=text.delimiter))
    if not (tail or head).endswith(b"\n") and _is_cut(last[-1], rows[:-1], width):
        raise InputError(
            f"{name} ends in the middle of a row, so it was cut short. Export or copy it again."
        )
    # DuckDB pads short rows on one thread only, which a small file does not notice.
    pad = not tail or any(0 < len(row) < width for row in (*rows, *last))
    if pad:  # It then also takes an unclosed quotation mark for a short row, and loses the rest.
        text.check(start, width, pad)

    def relation(types: Mapping[int, str]) -> str:
        columns = ", ".join(f"c{i}: '{types.get(i, 'VARCHAR')}'" for i in range(width))
        return f"""read_csv({literal(exactly(path))}, columns = {{{columns}}}, auto_detect = false,
            delim = {literal(text.delimiter)}, quote = '"', escape = '"', header = false,
            skip = {start}, null_padding = {pad}, parallel = {not pad}, compression = 'none',
            max_line_size = {MAX_LINE_BYTES}, hive_partitioning = false)"""

    return Part(
        name,
        relation({}),
        header,
        by_position(header),
        [(row + [""] * width)[:width] for row in rows],
        exact_numbers=False,
        units_row=units,
        notes=notes,
        row_word="line",
        numbered_rows=lambda: islice(text.records(), start, None),
        typed_relation=relation,
        diagnose=lambda: text.check(start, width, pad),
    )


@dataclass(frozen=True)
class _Text:
    name: str
    path: Path
    delimiter: str

    def records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = iter(lambda: file.readline(2 * MAX_LINE_BYTES), "")
            reader = csv.reader(
                lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict
            )
            line = 1
            try:
                for row in reader:
                    yield line, [cell.strip() for cell in row]
                    line = reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"{self.name}, line {line}: a quotation mark is not closed where it should be, "
                    f"or the row is longer than {MAX_LINE_BYTES:,} bytes. Correct the line or, if "
                    "the file was cut short, export it again."
                ) from None

    def check(self, start: int, width: int, padded: bool) -> None:
        undecodable = None
        for line, row in islice(self.records(strict=True), start, None):
            if any(row[width:]) or (0 < len(row) < width and not padded):
                cause = f"Put quotes around any value with {self.delimiter!r} in it."
                raise InputError(
                    f"{self.name}, line {line} has {len(row)} fields but the header has {width}. "
                    + (cause if len(row) > width else "Complete or remove the line.")
                )
            if not undecodable and "\N{REPLACEMENT CHARACTER}" in "".join(row):
                undecodable = line
        if undecodable:
            _undecodable(f"{self.name}, line {undecodable}")


def _encoding(sample: bytes) -> str:
    if sample.isascii():  # Spares the usual file a slow import.
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    return str(UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding)


def _ends(name: str, path: Path) -> tuple[bytes, bytes]:
    """The start of a file and, if that is not all of it, the end; neither cuts a character."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if size <= 2 * END_BYTES:
            return file.read(), b""
        head = file.read(END_BYTES)
        rest = file.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES and b"\r" not in rest:
            raise InputError(
                f"{name} has a line longer than {MAX_LINE_BYTES:,} bytes, so it is not a table."
            )
        file.seek(size - END_BYTES)
        tail = file.read().partition(b"\n")[2] or b"\n"
    head += rest
    # Keeps UTF-16's pairs of bytes aligned across the join.
    return head, tail if (len(head) + len(tail)) % 2 == 0 else b"\0" * (b"\0" in tail[:2]) + tail


def _lines(end: bytes) -> list[str]:
    return io.StringIO(end[-20_000:].decode(errors="replace"), newline=None).readlines()


def _as_utf8(name: str, path: Path, encoding: str, engine: Engine) -> Path:
    """A copy with one kind of line end, in the encoding that DuckDB reads."""
    copy = engine.scratch / engine.new_name()
    try:
        with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8") as out:
            shutil.copyfileobj(text, out)
    except UnicodeError:
        _undecodable(name)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    return copy


def _undecodable(place: str) -> NoReturn:
    raise InputError(
        f"{place}: cannot read this as text. Save it as CSV UTF-8, or name its encoding, as in "
        "--encoding cp1252."
    ) from None


def _delimiter(head: bytes) -> str:
    """The one that splits the most lines: a decimal comma splits the rows, but not the header."""
    lines = _lines(head[:20_000])[:60]

    def splits(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1]
        return len(widths), sum(widths)

    return max(",;\t|", key=splits)


def _is_cut(last: list[str], rows: list[list[str]], width: int) -> bool:
    """A short last row among full ones, that looks like the start of one."""
    if not rows or len(last) >= width or any(len(row) < width for row in rows if any(row)):
        return False
    return any(last) and not re.match(r"(?i)total|sum|`|\S+ \S+ ", last[0])
