"""An order log from CSV to a CSV of customers, by patronage and by each peer."""

from collections.abc import Iterator

from bench import Bench, Job

BG_NBD_PEERS = ("lifetimes BG/NBD", "pymc-marketing BG/NBD", "clvkit BG/NBD")
PARETO_PEERS = ("lifetimes Pareto/NBD", "pymc-marketing Pareto/NBD")
OTHER_MODELS = ("mbg-nbd", "bg-cnbd-k", "mbg-cnbd-k", "bg-bb")


def jobs(bench: Bench, customers: int) -> Iterator[Job]:
    orders = bench.orders(customers)
    yield from (bench.peer(name, orders) for name in (*BG_NBD_PEERS, *PARETO_PEERS))

    def named(model: str, against: tuple[str, ...] = ()) -> Job:
        command = bench.patronage("value", orders, "--model", model, "--no-report")
        return Job(f"value --model {model} --no-report", command, against)

    yield named("bg-nbd", BG_NBD_PEERS)
    yield named("pareto-nbd", PARETO_PEERS)
    yield from map(named, OTHER_MODELS)
    yield Job("value --no-report", bench.patronage("value", orders, "--no-report"), BG_NBD_PEERS)
    yield Job("value", bench.patronage("value", orders), BG_NBD_PEERS)

    models = ",".join(["pareto-nbd", "bg-nbd", *OTHER_MODELS])
    backtest = bench.patronage("backtest", orders, "--model", models)
    yield Job("backtest, six models at three cut-offs", backtest, BG_NBD_PEERS)

    call = f"pt.value({str(orders)!r}, model='bg-nbd', report=False).customers.to_arrow()"
    library = [bench.python, "-c", f"import patronage as pt; {call}"]
    yield Job("pt.value(model='bg-nbd', report=False)", library, BG_NBD_PEERS)
    scan = f"SELECT max(COLUMNS(*)) FROM read_csv({str(orders)!r}, types={{'order_date': 'DATE'}})"
    yield Job(
        "one read of the file",
        [bench.python, "-c", f"import duckdb; duckdb.sql({scan!r}).fetchall()"],
    )
