"""What a user reads when Spark cannot start."""

import os
import socket
import sys

import pytest
from support import CASES, run_cli

import patronage as pt

ORDERS = CASES / "refunds" / "orders.csv"


def test_without_pyspark(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(pt.PatronageError, match=r"needs pyspark.*pip install"):
        pt.Spark()


@pytest.mark.parametrize(("java", "cause"), [(None, "there is none"), ("exit 1", "17 or later")])
def test_without_a_java_that_works(tmp_path, java, cause):
    if java:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "java").write_text(f"#!/bin/sh\n{java}")
        (tmp_path / "bin" / "java").chmod(0o755)
    environment = os.environ | {"JAVA_HOME": str(tmp_path)}
    assert cause in run_cli("value", ORDERS, "--engine", "spark", env=environment, expect=2).stderr


@pytest.mark.parametrize("address", ["spark://127.0.0.1:{}", "sc://127.0.0.1:{}/;token=hush"])
def test_with_nothing_listening_at_the_address(address):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        master = address.format(closed.getsockname()[1])
        message = run_cli("value", ORDERS, "--master", master, expect=2).stderr
    assert "Cannot reach Spark" in message and "refused" in message
    assert "hush" not in message and len(message) < 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--master", "127.0.0.1"], "not a Spark address"),
        (["--master", "local", "--engine", "duckdb"], "cannot go with"),
        (["--engine", "flink"], "Choose duckdb or spark"),
    ],
)
def test_options_that_make_no_sense(options, cause):
    assert cause in run_cli("value", ORDERS, *options, expect=2).stderr
