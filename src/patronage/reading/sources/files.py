"""Find files, unpack them, and hand each to the reader of its kind."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from glob import glob
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import duckdb
import pyarrow as pa

from patronage.engines.base import Engine
from patronage.engines.duck import exactly, literal
from patronage.errors import InputError
from patronage.reading.sources import databases
from patronage.reading.sources.delimited import delimited_part
from patronage.reading.sources.parts import Part, stored_part

MAX_PACKING = 300
"""Tables shrink some 5 to 50 times. Beyond `FREE_BYTES`, a file may unpack to this multiple."""
FREE_BYTES = 200_000_000
MAX_WORKBOOK_BYTES = 4_000_000_000
_PACKED = {b"\x1f\x8b": "gzip", b"BZh9": "bz2", b"\xfd7zXZ": "lzma", b"\x28\xb5\x2f\xfd": "zstd"}
_TABLES = {".csv", ".tsv", ".txt", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx", ".xls"}


@dataclass(frozen=True)
class Opener:
    engine: Engine
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    encoding: str | None = None

    def stream(self, name: str, stream: IO[Any]) -> Iterator[Part]:
        """What can be read only once goes to a file first."""
        path = self._new_path()
        binary = isinstance(stream.read(0), bytes)
        with path.open("wb") if binary else path.open("w", encoding="utf-8", newline="") as out:
            shutil.copyfileobj(stream, out)
        return self.file(name, path)

    def file(self, name: str, path: Path, depth: int = 0) -> Iterator[Part]:
        """Goes by the first bytes, since exports are often named for what they are not."""
        with path.open("rb") as file:
            start = file.read(4096)
        packing = next((kind for magic, kind in _PACKED.items() if start.startswith(magic)), None)
        if not start.strip(b"\xef\xbb\xbf \r\n\t") and len(start) < 4096:
            raise InputError(f"{name} is empty. Export it again.")
        if packing and depth < 2:
            yield from self.file(name, self._decompressed(name, path, packing), depth + 1)
        elif start.startswith(b"PK\x03\x04") and depth < 2:
            yield from self._zip(name, path, depth + 1)
        elif start.startswith(b"\xd0\xcf\x11\xe0"):
            yield self._workbook(name, path, ".xls")
        elif start.startswith(b"PAR1"):
            yield self.parquet(name, [path])
        elif start.startswith(b"SQLite format 3"):
            yield databases.sqlite_part(name, path, self.table, self.query, self.engine)
        elif start[8:12] == b"DUCK" and b"\0" in start:
            yield databases.duckdb_part(name, path, self.table, self.query, self.engine)
        elif start.lstrip(b"\xef\xbb\xbf[ \r\n\t").startswith(b"{"):
            from patronage.reading.sources.json_lines import json_part

            yield json_part(name, path, self.engine)
        elif self.query or self.table:
            raise InputError(f"--table and --query are for databases, and {name} is not one.")
        else:
            yield delimited_part(name, path, self.encoding, self.engine)

    def pattern(self, pattern: str) -> Iterator[Part]:
        if pattern == "-":
            yield from self.stream("standard input", sys.stdin.buffer)
            return
        for path in _paths(pattern):
            if path.is_dir():
                yield from self._folder(path)
            elif path.is_file():
                yield from self.file(str(path), path)
            else:
                with path.open("rb") as pipe:
                    yield from self.stream(str(path), pipe)

    def parquet(self, name: str, paths: list[Path]) -> Part:
        files = ", ".join(literal(exactly(path)) for path in paths)
        many = len(paths) > 1
        relation = f"read_parquet([{files}], union_by_name = {many}, hive_partitioning = {many})"
        try:
            part = stored_part(name, relation, self.engine.local)
        except duckdb.Error:
            raise InputError(f"{name} is cut short or damaged. Export or copy it again.") from None
        return replace(part, types=_with_zones(part, paths[0]))

    def _folder(self, folder: Path) -> Iterator[Part]:
        if pieces := [path for path in sorted(folder.rglob("*.parquet")) if _is_data(path.name)]:
            yield self.parquet(str(folder), pieces)
            return
        paths = [path for path in sorted(folder.iterdir()) if _is_data(path.name)]
        if not paths:
            raise InputError(f"{folder} is a folder with no CSV, Parquet or Excel files in it.")
        for path in paths:
            yield from self.file(str(path), path)

    def _zip(self, name: str, path: Path, depth: int) -> Iterator[Part]:
        import zipfile

        try:
            with zipfile.ZipFile(path) as archive:
                names = archive.namelist()
                size = sum(member.file_size for member in archive.infolist())
                _check_size(name, size, path)
                if suffix := _workbook_suffix(names):
                    if size > MAX_WORKBOOK_BYTES:
                        raise InputError(f"{name} is too large a workbook. Save it as CSV.")
                    yield self._workbook(name, path, suffix)
                    return
                members = [member for member in names if _is_data(member.rpartition("/")[2])]
                if not members:
                    raise InputError(f"{name} holds no CSV, Parquet or Excel file.")
                for member in sorted(members):
                    copy = self._unpacked(name, path, archive.open(member))
                    yield from self.file(f"{name}/{member}", copy, depth)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise _damaged(name, error) from None

    def _workbook(self, name: str, path: Path, suffix: str) -> Part:
        from patronage.reading.sources.workbooks import workbook_part

        if path.suffix != suffix:
            path = shutil.copyfile(path, self._new_path().with_suffix(suffix))
        return workbook_part(name, path, self.sheet, self.engine)

    def _decompressed(self, name: str, path: Path, packing: str) -> Path:
        if packing == "lzma":
            return self._unpacked(name, path, import_module("lzma").open(path))
        return self._unpacked(name, path, pa.input_stream(path, compression=packing))

    def _unpacked(self, name: str, packed: Path, stream: IO[bytes]) -> Path:
        path = self._new_path()
        with stream, path.open("wb") as out:
            while True:
                try:
                    chunk = stream.read(1 << 20)
                except Exception as error:  # Each codec has errors of its own.
                    raise _damaged(name, error) from None
                if not chunk:
                    return path
                out.write(chunk)
                _check_size(name, out.tell(), packed)

    def _new_path(self) -> Path:
        return self.engine.scratch / self.engine.new_name()


def _paths(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    found = [path] if path.exists() else sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise InputError(f"{pattern}: no such file. Check the name and the folder.")
    return found


def _is_data(name: str) -> bool:
    hidden = name.startswith((".", "_", "~$"))
    return not hidden and bool(_TABLES.intersection(Path(name.lower()).suffixes[-2:]))


def _workbook_suffix(members: list[str]) -> str | None:
    marks = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb", "content.xml": ".ods"}
    return next((suffix for mark, suffix in marks.items() if mark in members), None)


def _check_size(name: str, size: int, packed: Path) -> None:
    if size > max(FREE_BYTES, MAX_PACKING * packed.stat().st_size):
        raise InputError(
            f"{name} unpacks to over {MAX_PACKING} times its size, which no real table does. "
            "If you trust it, unpack it first."
        )


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be unpacked ({error}). If it was cut short, export or copy it again."
    )


def _with_zones(part: Part, path: Path) -> dict[int, pa.DataType]:
    """DuckDB gives instants this machine's zone, in place of the one that the file records."""
    types = dict(part.types)
    if instants := [i for i, kind in types.items() if getattr(kind, "tz", None)]:
        written = import_module("pyarrow.parquet").read_schema(path)
        types |= {i: written.field(i).type for i in instants}
    return types
