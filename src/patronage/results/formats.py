"""Tables in the format that the user chose, and back again. Parquet keeps every value exact."""

from pathlib import Path

import pyarrow as pa

from patronage.engines.csv_text import restored
from patronage.engines.duck import DuckDB, exactly, literal, quoted
from patronage.engines.table import Table
from patronage.errors import InputError

FORMATS = ("csv", "parquet", "xlsx")
SHEET_ROWS = 1_048_575
LABELS = {"customer_id", "cohort", "group", "pool", "level", "covariate"}
"""Columns of users' text, which may look like numbers or dates."""


def write_table(table: Table, path: Path) -> None:
    if path.suffix == ".xlsx":
        _write_workbook(table, path)
    else:
        table.engine.write(table.sql, path)


def _write_workbook(table: Table, path: Path) -> None:
    from xlsxwriter import Workbook

    if len(table) > SHEET_ROWS:
        raise InputError(
            f"{path.stem} has {len(table):,} rows, and a sheet holds {SHEET_ROWS:,}. "
            "Give --format csv or --format parquet."
        )
    settings = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(path, settings | as_text | {"tmpdir": table.engine.scratch}) as book:
        rows, sheet = table.to_arrow(), book.add_worksheet(path.stem[:31])
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, rows.num_columns - 1, 18)
        sheet.write_row(0, 0, rows.column_names, book.add_format({"bold": True}))
        # Plain `write` would still take {=1+1} for a formula.
        writers = [
            sheet.write_string if pa.types.is_string(kind) else sheet.write
            for kind in rows.schema.types
        ]
        lines = (line for batch in rows.to_batches(4096) for line in batch.to_pylist())
        for number, line in enumerate(lines, 1):
            for position, cell in enumerate(line.values()):
                if cell is not None:
                    writers[position](number, position, cell)


def read_table(path: Path, engine: DuckDB) -> Table:
    """A copy in the engine, so that the file may be replaced afterwards."""
    if path.suffix == ".xlsx":
        import fastexcel

        sheet = fastexcel.read_excel(path).load_sheet(0, schema_sample_rows=None)
        cells = pa.table(sheet.to_arrow())
        kinds = [pa.date32() if pa.types.is_timestamp(k) else k for k in cells.schema.types]
        return Table.of(cells.cast(pa.schema(zip(cells.column_names, kinds, strict=True))), engine)
    if path.suffix == ".parquet":
        files = literal(exactly(path) + "/*.parquet" * path.is_dir())
        rows = f"SELECT * FROM read_parquet({files}, hive_partitioning = false)"
    else:
        with path.open(encoding="utf-8-sig") as file:
            labels = [name for name in file.readline().strip().split(",") if name in LABELS]
        types = f", types = {dict.fromkeys(labels, 'VARCHAR')}" * bool(labels)
        texts = ", ".join(f"{restored(quoted(name))} AS {quoted(name)}" for name in labels)
        rows = f"""SELECT * {f"REPLACE ({texts})" * bool(labels)}
            FROM read_csv({literal(exactly(path))}, header = true, delim = ',', quote = '"',
                sample_size = -1, hive_partitioning = false{types})"""
    return Table(engine, f"SELECT * FROM {engine.keep(rows)}")
