"""Ids survive every format, and none runs as a formula."""

import csv

import openpyxl
import pandas as pd
import pytest

import patronage as pt
from patronage.results import formats

IDS = [
    "=1+1",
    "+49 30",
    "-2+3",
    "@SUM(A1)",
    "{=1+1}",
    "'=x",
    "007",
    "12345678901234567890",
    'a,"b"',
]


@pytest.fixture(scope="module")
def log():
    rows = pt.simulate(customers=300).to_pandas()
    names = dict(zip(rows["customer_id"].unique(), IDS, strict=False))
    rows["customer_id"] = rows["customer_id"].replace(names)
    return rows.assign(channel="=HYPERLINK(1)")


@pytest.fixture(scope="module")
def result(log):
    return pt.value(log, model="bg-nbd", by="channel", report=False)


def test_no_csv_cell_starts_like_a_formula(log, engine, tmp_path):
    result = pt.value(log, model="bg-nbd", by="channel", report=False, engine=engine)
    cells = {
        cell
        for path in result.save(tmp_path / "out").glob("*.csv")
        for row in csv.reader(path.read_text("utf-8").splitlines())
        for cell in row
    }
    assert {"'=1+1", "'+49 30", "'-2+3", "'=HYPERLINK(1)", "007"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_a_workbook_holds_text_as_text(result, tmp_path):
    sheet = openpyxl.load_workbook(result.save(tmp_path / "out", "xlsx") / "customers.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert {"=1+1", "{=1+1}", "007"} <= {cell.value for cell in sheet["A"]}


@pytest.mark.parametrize("kind", formats.FORMATS)
def test_a_saved_result_opens_as_it_was(result, tmp_path, kind):
    opened = pt.load_result(result.save(tmp_path / "out", kind))
    assert opened.text == result.text
    mine, theirs = opened.customers.to_pandas(), result.customers.to_pandas()
    pd.testing.assert_frame_equal(mine, theirs, check_dtype=False, rtol=1e-12)
    assert set(opened.tables) == set(result.tables)


def test_too_many_rows_for_a_sheet_leave_nothing_behind(result, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "SHEET_ROWS", 100)
    with pytest.raises(pt.InputError, match="--format csv"):
        result.save(tmp_path / "out", "xlsx")
    assert not list(tmp_path.iterdir())
