"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path

import fastexcel
import pyarrow as pa

from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.reading.headers import HEADER_ROWS, listed, plain
from patronage.reading.sources.parts import SAMPLE_ROWS, Part, by_position, split_header


def workbook_part(name: str, path: Path, sheet: str | None, engine: Engine) -> Part:
    try:
        book = fastexcel.read_excel(path)
        cells = _sheet(name, book, sheet)
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({str(error).splitlines()[0]}). It may be cut "
            "short or have a password. Save it again."
        ) from None
    top = list(_rows(cells.slice(0, SAMPLE_ROWS)))
    header, start, units = split_header(name, top)
    columns = by_position(header)
    data = cells.slice(start).select(range(len(header))).rename_columns(columns)
    return Part(
        name,
        engine.upload(data),
        header,
        columns,
        [row[: len(header)] for row in top[start:]],
        units_row=units,
        numbered_rows=lambda: enumerate(_rows(data), start + 1),
    )


def _sheet(name: str, book: fastexcel.ExcelReader, wanted: str | None) -> pa.Table:
    """The sheet asked for, or else the only visible one that holds a table."""
    names = book.sheet_names
    if wanted is not None:
        names = [sheet for sheet in names if plain(sheet) == plain(wanted)][:1]
        if not names:
            raise InputError(f"{name} has no sheet {wanted!r}, only {listed(book.sheet_names)}.")
    tables = {}
    for sheet in names:
        loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
        if wanted is not None or loaded.visible == "visible":
            tables[sheet] = _cells(loaded)
    filled = [sheet for sheet, cells in tables.items() if _holds_table(cells)]
    if len(filled) > 1:
        raise InputError(f"{name} has tables on the sheets {listed(filled)}. Choose with --sheet.")
    return tables[filled[0]] if filled else next(iter(tables.values()), pa.table({}))


def _cells(sheet: fastexcel.ExcelSheet) -> pa.Table:
    return pa.table(sheet.to_arrow())


def _holds_table(cells: pa.Table) -> bool:
    """As opposed to a cover page or a few remarks."""
    rows = [row for row in _rows(cells.slice(0, 2 * HEADER_ROWS)) if sum(map(bool, row)) > 1]
    return sum(any(map(str.isdigit, "".join(row))) for row in rows) > 1 and len(rows) > 2


def _rows(cells: pa.Table) -> Iterator[list[str]]:
    for batch in cells.to_batches(SAMPLE_ROWS):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            yield [(cell or "").strip() for cell in row]
