"""The same orders, however they were saved, give the same customers."""

import bz2
import gzip
import io
import json
import sqlite3
import zipfile
from datetime import datetime, time

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import clean_log, customers_of, expected_customers, notes_of, shop, table
from support import real_data, run_cli

import patronage as pt

HEADER = "customer_id,date,amount"


def spelt(day="{:%Y-%m-%d}", amount="{:.2f}".format, who=str, header=HEADER, **dialect):
    rows = [(who(email), day.format(d), amount(money)) for _, email, d, money in shop()]
    return table(header, rows, **dialect)


def european(money):
    return f"{money:,.2f} €".translate(str.maketrans(",.", ".,"))


WAYS = {
    "semicolons": lambda: spelt("{:%d.%m.%Y}", european, delimiter=";"),
    "tabs": lambda: spelt(delimiter="\t"),
    "bars": lambda: spelt(delimiter="|"),
    "dollars": lambda: spelt("{0.month}/{0.day}/{0.year} 4:05 PM", "${:,.2f}".format),
    "words": lambda: spelt("{:%A, %B %d, %Y}"),
    "short years": lambda: spelt("{:%d-%b-%y}"),
    "compact": lambda: spelt("{:%Y%m%d}"),
    "offsets": lambda: spelt("{:%Y-%m-%d}T23:30:00-05:00"),
    "header in words": lambda: spelt(header="Customer E-Mail,ORDER DATE,Total (EUR)"),
    "emails as typed": lambda: spelt(who=lambda email: f" {email.title()} "),
    "windows": lambda: "\ufeff" + spelt(lineterminator="\r\n"),
    "old mac": lambda: spelt(lineterminator="\r"),
    "title": lambda: "Sales report\nExported:,2024-03-01\n\n" + clean_log(),
    "two headers": lambda: "Details,,Values\n" + clean_log(),
    "excel's hint": lambda: "sep=;\n" + spelt(delimiter=";"),
    "empty rows": lambda: clean_log().replace("\nc7@", "\n,,\n\nc7@") + ",,\n",
    "totals row": lambda: clean_log() + "Total,,12345.67\n",
    "no last newline": lambda: clean_log().rstrip(),
}


@pytest.mark.parametrize("way", WAYS)
def test_text_as_people_save_it(saved, way):
    assert customers_of(pt.read_orders(saved(WAYS[way]()))) == expected_customers()


@pytest.mark.parametrize("way", ["semicolons", "offsets", "totals row"])
def test_each_engine_cleans_alike(saved, engine, way):
    assert customers_of(pt.read_orders(saved(WAYS[way]()), engine=engine)) == expected_customers()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(saved, encoding):
    text = spelt(amount=european, who=lambda email: f"zoë.{email}", delimiter=";")
    found = customers_of(pt.read_orders(saved(text, encoding=encoding)))
    assert found == {f"zoë.{who}": row for who, row in expected_customers().items()}


def zipped(*texts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"part{number}.csv", text)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, zipped])
def test_compressed(saved, pack):
    assert customers_of(pt.read_orders(saved(pack(clean_log().encode())))) == expected_customers()


def frame():
    return pd.DataFrame([row[1:] for row in shop()], columns=HEADER.split(","))


def test_a_workbook_with_a_cover_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Quarterly figures"])
    sheet = book.create_sheet("Orders")
    for row in (["All orders"], [], ["Customer", "Date", "Amount"]):
        sheet.append(row)
    for _, who, day, amount in shop():
        sheet.append([who, datetime.combine(day, time(9)), amount])
    book.save(tmp_path / "orders.xlsx")
    assert customers_of(pt.read_orders(tmp_path / "orders.xlsx")) == expected_customers()
    book.copy_worksheet(sheet)
    book.save(tmp_path / "orders.xlsx")
    with pytest.raises(pt.InputError, match="--sheet"):
        pt.read_orders(tmp_path / "orders.xlsx")
    assert pt.read_orders(tmp_path / "orders.xlsx", sheet="orders").rows_read == len(shop())


def test_json_lines(saved):
    records = ({"customer": {"id": w}, "date": str(d), "amount": a} for _, w, d, a in shop())
    path = saved("\n".join(map(json.dumps, records)), "orders.jsonl")
    assert customers_of(pt.read_orders(path)) == expected_customers()


@pytest.mark.parametrize("kind", [lambda f: f, pl.from_pandas, pa.table, lambda f: f.astype(str)])
def test_frames(kind):
    assert customers_of(pt.read_orders(kind(frame()))) == expected_customers()


def test_several_parquet_files(tmp_path, engine):
    for number in range(3):
        frame()[number::3].to_parquet(tmp_path / f"{number}.parquet", index=False)
    for source in (tmp_path, tmp_path / "*.parquet"):
        assert customers_of(pt.read_orders(source, engine=engine)) == expected_customers()


def test_database_files_stay_untouched(tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        frame().astype({"date": str}).to_sql("orders", database, index=False)
    database.close()
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        database.from_arrow(pa.table(frame())).create("orders")
    for path in (tmp_path / "shop.db", tmp_path / "shop.duckdb"):
        before = path.read_bytes()
        for how in ({}, {"table": "ORDERS"}, {"query": "SELECT * FROM orders;"}):
            assert customers_of(pt.read_orders(path, **how)) == expected_customers()
        with pytest.raises(pt.InputError):
            pt.read_orders(path, query="DELETE FROM orders RETURNING *")
        assert path.read_bytes() == before


def test_standard_input(tmp_path):
    options = ["--model", "bg-nbd", "--no-report", "--json", "--out", tmp_path / "out"]
    assert json.loads(run_cli("value", "-", *options, input=clean_log()).stdout)["customers"] == 60


def test_an_odd_value_late_in_a_plain_file(saved):
    """The first rows promise a short way through, which has to be given up."""
    rows = [(f"c{i % 50}", f"2024-01-{1 + i % 28:02}", "10") for i in range(2000)]
    rows += [("c1", "Jan 29, 2024", "1.250"), ("c2", "2024-01-29", "2,50")]
    assert pt.read_orders(saved(table(HEADER, rows, ";"))).amount_read == 21_252.5


def test_a_time_zone_moves_the_day(saved):
    path = saved(spelt("{:%Y-%m-%d}T23:30:00Z"))
    moved = pt.read_orders(path, time_zone="Europe/Berlin")
    assert (moved.last_day - pt.read_orders(path).last_day).days == 1


def test_the_raw_gift_seller_is_accounted_for():
    result = pt.value(real_data("online_retail_raw.csv.gz"), model="pareto-nbd", report=False)
    account = result.summary["input"]
    assert (account["rows"], round(account["amount"], 2)) == (541_909, 9_747_747.93)
    assert account["amount_used"] + account["amount_left_out"] == pytest.approx(account["amount"])
    nobody = next(note for note in result.summary["notes"] if note["reason"] == "no_customer")
    assert (nobody["rows"], round(nobody["amount"], 2)) == (135_080, 1_447_682.12)
    assert result.summary["customers"] == 4334


def test_skipped_rows_are_counted(saved):
    orders = pt.read_orders(
        saved(clean_log() + ",,\nc1@example.com,,5\nc1,2023-05-05,\nTotal,,9\n")
    )
    assert orders.rows_read == len(shop()) + 4
    counts = {reason: note.rows for reason, note in notes_of(orders).items() if note.left_out}
    assert counts == {"empty_row": 1, "no_date": 1, "no_amount": 1, "total_row": 1}
