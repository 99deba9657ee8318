"""What every engine promises."""

from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from patronage import InputError, Table
from patronage.engines.duck import literal

ROWS = 70_000  # More than one batch.


@pytest.fixture
def numbers(engine):
    return engine.keep(f"SELECT explode(sequence(1, {ROWS})) AS i")


def test_scoring_gives_each_row_its_columns_and_adds_up_totals(engine, numbers):
    def scorer(rows):
        return {"half": rows["i"] / 2}, np.array([[len(rows["i"])], [rows["i"].sum()]])

    table, totals = engine.score(f"SELECT * FROM {numbers} ORDER BY i", scorer, ["half"])
    assert totals.tolist() == [[ROWS], [ROWS * (ROWS + 1) // 2]]
    assert engine.columns(f"SELECT * FROM {table}") == ["i", "half"]
    assert engine.row(f"SELECT count(*) AS n FROM {table} WHERE 2 * half = i")["n"] == ROWS
    assert engine.total(f"SELECT * FROM {table}", lambda r: (r["half"] > 10).sum()) == ROWS - 20


def test_an_error_in_a_scorer_reaches_the_user_as_it_was(engine):
    def measure(rows):
        raise InputError('Give "--lifetime".\nOr café.')

    with pytest.raises(InputError) as raised:
        engine.total("SELECT 1 AS i", measure)
    assert str(raised.value) == 'Give "--lifetime".\nOr café.'


@pytest.mark.parametrize("read", [pa.csv.read_csv, pq.read_table], ids=["csv", "parquet"])
def test_written_tables_keep_their_order(engine, numbers, tmp_path, read):
    path = tmp_path / "it's 100% a folder" / f"t.{'parquet' if read is pq.read_table else 'csv'}"
    path.parent.mkdir()
    engine.write(f"SELECT i FROM {numbers} ORDER BY i DESC", path)
    assert read(path)["i"].to_pylist() == list(range(ROWS, 0, -1))
    assert list(path.parent.iterdir()) == [path]


def test_files_tables_and_streams_are_cleaned_by_the_same_sql(engine, tmp_path):
    (tmp_path / "a.csv").write_text('Paid at.,n\n"3 Feb\n2024",1\n')
    rows = pa.table({"Paid at.": ["4 feb 2024", "never"], "n": pa.array([2, 3], pa.uint8())})
    sources = [f"read_csv({literal(tmp_path / 'a.csv')})", engine.upload(rows)]
    sources.append(engine.upload(rows.slice(0, 1).to_reader()))
    days = engine.scan(
        sources,
        lambda source: (
            f"""SELECT try_strptime("Paid at.", '%d %b %Y')::DATE AS day FROM {source}"""
        ),
    )
    known = engine.scan([days], lambda source: f"FROM {source} WHERE day IS NOT NULL")
    found = engine.fetch(f"SELECT day FROM {known} ORDER BY day")["day"].to_pylist()
    assert found == [date(2024, 2, 3), date(2024, 2, 4), date(2024, 2, 4)]


def test_uploads_keep_their_values(engine):
    moment = datetime(2024, 3, 31, 2, 30)
    table = pa.table(
        {
            "category": pa.array(["=1+1"]).dictionary_encode(),
            "long_text": pa.array(["é"], pa.large_string()),
            "nothing": pa.nulls(1),
            "huge": pa.array([2**64 - 1], pa.uint64()),
            "moment": pa.array([moment], pa.timestamp("ns")),
        }
    )
    found = engine.row(f"SELECT * FROM {engine.upload(table)}")
    assert list(found.values()) == ["=1+1", "é", None, 2**64 - 1, moment]


def test_small_tables_become_spark_frames_too(spark):
    frame = Table.of({"month": ["2025-01"], "revenue": [1.5]}, spark).to_spark()
    assert [row.asDict() for row in frame.collect()] == [{"month": "2025-01", "revenue": 1.5}]
