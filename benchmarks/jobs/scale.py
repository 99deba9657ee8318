"""The default run on one log and on ten of its size, under a memory limit."""

from collections.abc import Iterator

from bench import Bench, Job


def jobs(bench: Bench, customers: int) -> Iterator[Job]:
    files = [bench.orders(customers, seed) for seed in range(1, 11)]
    for name, some in {"one file": files[:1], "ten files": files}.items():
        limited = ["--memory-limit", "4GB", "--scratch", bench.work]
        yield Job(f"value --memory-limit 4GB, {name}", bench.patronage("value", *some, *limited))
