"""A subscriber list from CSV to results, and the commands that need no data."""

import subprocess
from collections.abc import Iterator

from bench import ROOT, Bench, Job

PEER = "pymc-marketing sBG"


def jobs(bench: Bench, customers: int) -> Iterator[Job]:
    path, program = bench.work / f"subscribers-{customers}.csv", bench.python.with_name("patronage")
    if not path.exists():
        options = ["--model", "sbg", "--customers", str(customers)]
        subprocess.run([program, "simulate", path, *options], check=True, capture_output=True)
    script = ROOT / "benchmarks" / "peer_subscriptions.py"
    yield Job(PEER, [bench.peer_python, script, path, bench.work / "peer.csv"])
    for options in (["--model", "sbg", "--no-report"], []):
        command = bench.patronage("subscriptions", path, *options)
        yield Job(" ".join(["subscriptions", *options]), command, (PEER,))
    yield Job("backtest of subscriptions", bench.patronage("backtest", path))
    for grid in ("2", "200"):
        yield Job(f"whatif --grid {grid}", bench.patronage("whatif", "--grid", grid, "--no-report"))
    yield Job("--help", [program, "--help"])
