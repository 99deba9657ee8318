"""Reference values, sample files and the command line, for all tests."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
ROOT = TESTS.parent
CASES = TESTS / "cases"
REAL_DATA = ROOT.parent / "shared" / "data"


def real_data(name):
    """Public data sets whose licences keep them out of this repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return REAL_DATA / name


@cache
def _reference(name):
    return json.loads((TESTS / "reference" / f"{name}.json").read_text())


def formula_rows(section):
    """Inputs and outputs computed to 50 digits. An output of None is infinite."""
    return [(row["inputs"], row["outputs"]) for row in _reference("formula_values")[section]]


def paper_rows(*sections):
    """Published figures by id, each with `inputs`, `printed`, `recomputed` and `tolerance`."""
    values = _reference("paper_values")
    return {row["id"]: row for section in sections or values for row in values[section]}


def assert_formulas(found, outputs):
    """Every output, to nine digits."""
    for name, expected in outputs.items():
        value = float(found[name])
        if expected is None:
            assert abs(value) == float("inf"), name
        else:
            floor = 1e-9 if name.startswith("log_") else 1e-300
            assert value == pytest.approx(expected, rel=1e-9, abs=floor), name


def run_cli(*arguments, expect=0, **options):
    """Run the real command. No run may end in a traceback."""
    command = [sys.executable, "-m", "patronage", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return done
