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
        timings: dict[str, Timing] = {}
        for area in args.areas:
            for job in import_module(f"jobs.{area}").jobs(bench, customers):
                if job.name in timings or not re.search(args.only, job.name):
                    continue
                runs = [measure(job.command, bench.work / "log") for _ in range(args.repeat)]
                timings[job.name] = best = min(runs, key=lambda run: run.seconds)
                ratios = comparison(
                    best, [timings[name] for name in job.against if name in timings]
                )
                figures = f"{best.seconds:.2f} | {best.megabytes:,.0f} | {ratios}"
                print(f"| {customers:,} | {job.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
