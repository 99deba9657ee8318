"""Where the rows live. Everything else talks to them through `Engine` and one SQL text."""

from typing import Any

from patronage.engines.base import Engine
from patronage.errors import InputError


def open_engine(engine: Engine | str | None = None, source: Any = None, **options: Any) -> Engine:
    """The engine of that name. With no name, a Spark frame as `source` stays in its session."""
    if isinstance(engine, Engine):
        return engine
    in_spark = is_spark_frame(source)
    name = engine.strip().lower() if engine else "spark" if in_spark else "duckdb"
    if name == "duckdb":
        from patronage.engines.duck import DuckDB

        return DuckDB(**options)
    if name == "spark":
        from patronage.engines.spark import Spark

        return Spark(source.sparkSession) if in_spark else Spark(**options)
    raise InputError(f"Unknown engine {engine!r}. Choose duckdb or spark.")


def is_spark_frame(source: object) -> bool:
    """Tells without importing pyspark, which may not be there."""
    return hasattr(type(source), "sparkSession")
