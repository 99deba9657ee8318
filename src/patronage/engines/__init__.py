"""Where the rows live. Everything else talks to them through `Engine` and one SQL text."""

from patronage.engines.base import Engine
from patronage.errors import InputError


def open_engine(engine: Engine | str = "duckdb") -> Engine:
    if isinstance(engine, Engine):
        return engine
    if engine == "duckdb":
        from patronage.engines.duck import DuckDB

        return DuckDB()
    raise InputError(f"Unknown engine {engine!r}. Choose duckdb.")
