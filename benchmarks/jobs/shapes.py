"""The default run on logs of other shapes, and the bare run on other formats."""

from collections.abc import Iterator

from bench import Bench, Job

SHAPES = (
    "mostly one-time buyers",
    "very heavy buyers",
    "ten years",
    "long text ids",
    "shuffled rows",
)
BARE = ("--model", "bg-nbd", "--no-report")


def jobs(bench: Bench, customers: int) -> Iterator[Job]:
    for shape in SHAPES:
        yield Job(f"value, {shape}", bench.patronage("value", bench.reshaped(customers, shape)))
    levels = [bench.reshaped(customers, "many levels"), "--covariate", "place", "--by", "place"]
    yield Job("value, a covariate of 500 levels", bench.patronage("value", *levels))
    formats = {"Parquet": ("plain", "parquet"), "gzip": ("plain", "csv.gz")}
    formats |= {"JSON Lines": ("plain", "jsonl"), "European CSV": ("European", "csv")}
    for name, how in formats.items():
        yield Job(f"bare, {name}", bench.patronage("value", bench.reshaped(customers, *how), *BARE))
    months = [bench.work / name for name in ("november", "december")]
    for folder, day in zip(months, ("2024-11-30", "2024-12-31"), strict=True):
        command = bench.patronage("value", bench.orders(customers), "--as-of", day, *BARE)
        yield Job(f"bare, as of {day}", [*command[:-1], folder])
    yield Job("compare", bench.patronage("compare", *months))
