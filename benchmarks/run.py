"""Time patronage beside its peers, in one run, and print a Markdown table.

    python benchmarks/run.py orders --customers 100000 1000000

Each module in jobs/ has `jobs(bench, customers)`, which yields the commands to time.
"""

import argparse
import re
from importlib import import_module
from pathlib import Path

from bench import ROOT, Bench, Timing, measure

AREAS = sorted(path.stem for path in (Path(__file__).parent / "jobs").glob("[a-z]*.py"))


def comparison(ours: Timing, others: list[Timing]) -> str:
    if not others:
        return "|"
    faster = min(other.seconds for other in others) / ours.seconds
    return f"{faster:.1f}x | {ours.megabytes / min(other.megabytes for other in others):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="+", choices=AREAS)
    parser.add_argument("--customers", type=int, nargs="+", default=[100_000])
    parser.add_argument("--only", default="", help="run the jobs whose name matches this pattern")
    parser.add_argument(
        "--repeat", type=int, default=3, help="report the fastest of this many runs"
    )
    parser.add_argument("--work", type=Path, default=ROOT / ".benchmarks")
    parser.add_argument("--tools", type=Path, default=ROOT.parent / "shared" / "tools")
    parser.add_argument("--peer-python", default="python3.12", help="pymc-marketing needs 3.12")
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    bench = Bench(args.work.resolve(), args.tools, args.peer_python)

    print("| Customers | Job | Seconds | MB | Speed | Memory |\n|--:|---|--:|--:|--:|--:|")
    for customers in args.customers:
        found = (
            job for a in args.areas for job in import_module(f"jobs.{a}").jobs(bench, customers)
        )
        jobs = {job.name: job for job in found if re.search(args.only, job.name)}
        # In turns, so that a slow spell of the machine falls on every job alike.
        turns = [
            {name: measure(job.command, bench.work / "log") for name, job in jobs.items()}
            for _ in range(args.repeat)
        ]
        best = {name: min((turn[name] for turn in turns), key=lambda t: t.seconds) for name in jobs}
        for name, timing in best.items():
            ratios = comparison(timing, [best[peer] for peer in jobs[name].against if peer in best])
            figures = f"{timing.seconds:.2f} | {timing.megabytes:,.0f} | {ratios}"
            print(f"| {customers:,} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
