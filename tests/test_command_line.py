"""The `value` command as a user meets it."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from support import CASES, run_cli

ORDERS = CASES / "discount-and-time-units" / "orders.csv"
QUICK = ("--model", "bg-nbd", "--no-report")


def test_the_default_run_writes_a_dated_folder(tmp_path):
    shown = run_cli("value", ORDERS, cwd=tmp_path).stdout
    folder = tmp_path / "patronage-results" / "2024-12-31"
    summary = json.loads((folder / "summary.json").read_text())
    assert f"{summary['clv']:,.0f}" in shown
    assert {"customers.csv", "forecast.csv", "model.json", "backtest.csv", "report.html"} <= {
        path.name for path in folder.iterdir()
    }
    customers = pd.read_csv(folder / "customers.csv")
    assert len(customers) == 500
    assert (customers["revenue_low"] <= customers["revenue_high"]).all()
    assert summary["revenue_low"] < summary["expected_revenue"] < summary["revenue_high"]


def test_json_is_all_that_standard_output_holds(tmp_path):
    shown = run_cli("value", ORDERS, *QUICK, "--json", "--out", tmp_path / "out").stdout
    assert json.loads(shown) == json.loads((tmp_path / "out" / "summary.json").read_text())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--discount", "10"], "like 10% or 0.1"),
        (["--margin", "nan"], "between 0% and 100%"),
        (["--horizon", "a year"], "like 90d"),
        (["--horizon", "900y"], "at most 50 years"),
        (["--as-of", "31/12/2024"], "like 2025-03-31"),
        (["--as-of", "2001-01-01"], "runs from 2023-01-02 to 2024-12-31"),
        (["--model", "arima"], "Choose from auto"),
        (["--model", "gone.json"], "Cannot open gone.json"),
        (["--amount", "nope"], "nope"),
    ],
)
def test_a_bad_option_says_what_would_work(options, message, tmp_path):
    assert message in run_cli("value", ORDERS, *options, expect=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_no_repeat_buyers_and_the_earlier_result_stays(tmp_path):
    out, single = tmp_path / "out", tmp_path / "single.csv"
    run_cli("value", ORDERS, *QUICK, "--out", out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    pd.read_csv(ORDERS).drop_duplicates("customer_id").to_csv(single, index=False)
    error = run_cli("value", single, "--out", out, expect=2).stderr
    assert "single.csv: of 500 customers, none bought again" in error
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_simulate_is_seeded_and_overwrites_nothing(tmp_path):
    for name in ("a.csv", "b.csv"):
        run_cli("simulate", tmp_path / name, "--customers", 50, "--seed", 7)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert "already exists" in run_cli("simulate", tmp_path / "a.csv", expect=2).stderr


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "patronage", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "What an order log's customers are worth" in done.stdout
    assert not [name for name in ("numpy", "duckdb", "pyarrow") if name in done.stderr]
