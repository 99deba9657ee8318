"""Write a table in the format that the user chose."""

from pathlib import Path

from patronage.engines.table import Table

FORMATS = ("csv", "parquet")


def write_table(table: Table, path: Path) -> None:
    table.engine.write(table.sql, path)
