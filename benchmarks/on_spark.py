"""The default run on a standalone cluster of two one-core workers. Prints a Markdown table.

    python benchmarks/on_spark.py FOLDER_OF_PARQUET_ORDERS...

Needs Linux, for each process's peak memory.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from cluster import standalone


def peaks(pid: int) -> dict[str, float]:
    """Megabytes, by program, of a process and its children."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    states = (Path(f"/proc/{each}/status").read_text() for each in (pid, *children))
    found = (re.search(r"Name:\s+(\w+).*VmHWM:\s+(\d+)", state, re.S) for state in states)
    return {match[1]: int(match[2]) / 1024 for match in found if match}


def run(orders: str, master: str, work: Path) -> str:
    (events := work / "events").mkdir()
    logging = {"enabled": "true", "dir": events, "compress": "false", "rolling.enabled": "false"}
    lines = (f"spark.eventLog.{name} {value}\n" for name, value in logging.items())
    (work / "spark-defaults.conf").write_text("".join(lines))
    options = ["--master", master, "--format", "parquet", "--out", work / "out"]
    command = [sys.executable, "-m", "patronage", "value", orders, *options]
    environment, memory, started = os.environ | {"SPARK_CONF_DIR": str(work)}, {}, time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as job:
        while job.poll() is None:
            with suppress(OSError):
                memory |= peaks(job.pid)
            time.sleep(0.2)
    seconds, summary = (
        time.monotonic() - started,
        json.loads((work / "out/summary.json").read_text()),
    )
    with next(events.iterdir()).open() as log:
        ends = [json.loads(line) for line in log if '"SparkListenerTaskEnd"' in line[:50]]
    tasks = [end["Task Metrics"] for end in ends if "Task Metrics" in end]
    core_seconds = sum(task["Executor Run Time"] for task in tasks) / 1000
    shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
    rows = summary["input"]["rows"]
    figures = [summary["customers"], rows, seconds, memory["python"], memory["java"]]
    return " | ".join(f"{n:,.0f}" for n in (*figures, rows / core_seconds, shuffled / 1e6))


def main() -> None:
    print(
        "| Customers | Rows | Seconds | Python MB | Java MB | Rows per core-second | Shuffled MB |"
    )
    print("|--:" * 7 + "|")
    with standalone() as cluster:
        for orders in sys.argv[1:]:
            with TemporaryDirectory() as work:
                print(f"| {run(orders, cluster.address, Path(work))} |", flush=True)


if __name__ == "__main__":
    main()
