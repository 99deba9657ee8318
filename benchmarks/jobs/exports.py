"""The bare run on the first million orders, as each kind of source holds them."""

import atexit
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack

from bench import ROOT, Bench, Job
from jobs.shapes import BARE


def jobs(bench: Bench, customers: int) -> Iterator[Job]:
    plain = bench.reshaped(customers, "first million")
    sources = {
        "CSV": plain,
        "Shopify export": bench.reshaped(customers, "Shopify"),
        "workbook": bench.reshaped(customers, "first million", "xlsx"),
        "SQLite": bench.reshaped(customers, "first million", "db"),
        "PostgreSQL": _table(str(plain)),
    }
    for name, source in sources.items():
        yield Job(f"a million orders, {name}", bench.patronage("value", source, *BARE))


def _table(orders: str) -> str:
    sys.path.append(str(ROOT / "scripts"))
    import postgres

    running = ExitStack()
    address = running.enter_context(postgres.server())
    atexit.register(running.close)  # Registered last, so it runs before the server's folder goes.
    create = "CREATE TABLE orders (customer_id text, order_date timestamp, amount numeric)"
    load = f"\\copy orders FROM '{orders}' CSV HEADER"
    subprocess.run(["psql", "--quiet", address, "-c", create, "-c", load], check=True)
    return address
