"""DuckDB past the edge of memory and disk, and when it is stopped."""

import logging
import resource
import signal
import subprocess
import sys
import threading
import time

import pytest
from support import CASES, run_cli

import patronage as pt
from patronage.engines import base

ORDERS = CASES / "heavy-buyers" / "orders.csv"
WIDE_ROWS = "SELECT i, repeat('x', 500) || i AS text FROM range(600000) AS t(i)"
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SPILLER = f"""
import sys, patronage as pt
engine = pt.DuckDB("500MB", scratch=sys.argv[1])
engine.keep("{WIDE_ROWS}")
engine.fetch("SELECT sum(hash(i)) FROM range(1000000000000) AS t(i)")
"""


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def spilling_process(folder):
    process = subprocess.Popen(
        [sys.executable, "-c", SPILLER, folder],
        stderr=subprocess.PIPE,
        text=True,
        # Under nohup or in the background, a child would inherit some of these as ignored.
        preexec_fn=lambda: [signal.signal(stop, signal.SIG_DFL) for stop in STOPS],
    )
    while not files(folder):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process


def test_rows_beyond_the_limit_go_to_a_private_folder_that_is_removed(tmp_path):
    with pt.DuckDB("500MB", scratch=tmp_path) as engine:
        table = engine.keep(WIDE_ROWS)
        assert sum(path.stat().st_size for path in files(tmp_path)) > 0
        assert [folder.stat().st_mode & 0o777 for folder in tmp_path.iterdir()] == [0o700]
        found = engine.row(f"SELECT sum(CAST(ltrim(text, 'x') AS INT)) AS n FROM {table}")
        assert found["n"] == sum(range(600_000))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("stop", STOPS)
def test_a_stopped_run_removes_its_files(tmp_path, stop):
    process = spilling_process(tmp_path)
    process.send_signal(stop)
    assert "RuntimeError" not in process.communicate()[1]
    assert process.returncode == -stop
    assert not any(tmp_path.iterdir())


def test_the_next_run_removes_a_killed_runs_files_but_not_a_living_ones(tmp_path):
    process = spilling_process(tmp_path)
    pt.DuckDB(scratch=tmp_path).close()
    survived = files(tmp_path)
    process.kill()
    process.communicate()
    assert survived
    pt.DuckDB(scratch=tmp_path).close()
    assert not any(tmp_path.iterdir())


def test_running_out_of_memory_is_named():
    with pytest.raises(pt.PatronageError, match=r"Out of memory, with a limit of 0\.5 GB"):
        pt.DuckDB("500MB").keep("SELECT list(i) FROM range(100000000) AS t(i)")


def test_a_full_disk_is_named_and_the_earlier_result_stays(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    command = ["value", ORDERS, "--model", "bg-nbd", "--no-report", "--out", tmp_path / "out"]
    run_cli(*command, "--memory-limit", "1 GiB", "--threads", "1", "--scratch", tmp_path)
    before = {path: path.read_bytes() for path in files(tmp_path)}
    assert "disk is full" in run_cli(*command, expect=2, preexec_fn=small_disk).stderr
    assert {path: path.read_bytes() for path in files(tmp_path)} == before


@pytest.mark.parametrize(
    ("size", "expected"),
    [("4GB", 4e9), ("4g", 4e9), (" 1.5 GiB", 1.5 * 2**30), ("800mb", 8e8), (10**9, 1e9)],
)
def test_memory_limits_as_people_write_them(size, expected):
    assert pt.DuckDB(size).memory_limit == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"memory_limit": "4"}, "like 4GB"),
        ({"memory_limit": "lots'; --"}, "like 4GB"),
        ({"memory_limit": "10MB"}, "too little"),
        ({"threads": 0}, "between 1 and"),
        ({"scratch": ORDERS}, "Cannot write in"),
    ],
)
def test_impossible_limits_are_refused(options, cause):
    with pytest.raises(pt.InputError, match=cause):
        pt.DuckDB(**options)


def test_a_long_query_shows_signs_of_life(monkeypatch, caplog):
    def measure(rows):
        while "still working" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.01)
        return rows["i"].sum()

    monkeypatch.setattr(base, "HEARTBEAT_SECONDS", 0.01)
    deadline = time.monotonic() + 30
    with caplog.at_level(logging.INFO, "patronage"):
        assert pt.DuckDB().total("SELECT 7 AS i", measure) == 7
    assert "still working" in caplog.text


def test_no_thread_outlives_its_query():
    """One that held the engine as Python shut down would abort the process."""
    engine, before = pt.DuckDB(), set(threading.enumerate())
    for _ in range(50):
        engine.row("SELECT 1 AS n")
        assert set(threading.enumerate()) <= before


def test_json_lines_need_not_fit_in_memory(tmp_path):
    path = tmp_path / "orders.jsonl"
    line = '{"customer": "c%d", "date": "2024-01-%02d", "amount": 2}\n'
    with path.open("w") as file:
        file.writelines(line % (i % 1000, 1 + i % 28) for i in range(600_000))
        file.write('{"customer": "c0", "date": "2024-01-28", "amount": 2, "status": "failed"}\n')
    orders = pt.read_orders(path, engine=pt.DuckDB("600MB"))
    assert (orders.rows_read, orders.amount_read) == (600_001, 1_200_002)
    assert [note.rows for note in orders.notes if note.left_out] == [1]
