"""Open a file or a frame as a relation in the engine."""

from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any

import pyarrow as pa

from patronage.engines.base import Engine
from patronage.engines.duck import literal
from patronage.errors import InputError


@dataclass(frozen=True)
class Source:
    engine: Engine
    name: str
    sql: str
    """A FROM clause."""
    header: list[str]

    def column(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'


def open_source(source: Any, engine: Engine) -> Source:
    if isinstance(source, str | Path | list | tuple):
        patterns = [source] if isinstance(source, str | Path) else source
        paths = [path for pattern in patterns for path in sorted(glob(str(pattern)))]  # noqa: PTH207
        name = ", ".join(map(str, patterns))
        if not paths:
            raise InputError(f"{name}: no such file.")
        files = f"[{', '.join(map(literal, paths))}]"
        parquet = paths[0].endswith(".parquet")
        sql = f"read_parquet({files})" if parquet else f"read_csv({files}, all_varchar = true)"
    else:
        name, sql = "the table", engine.upload(pa.table(source))
    return Source(engine, name, sql, engine.columns(f"SELECT * FROM {sql}"))
