"""Options that say where the work is done."""

from typing import Any

import click

from patronage.cli.options import together
from patronage.errors import InputError

SETTINGS = ("master", "memory_limit", "threads", "scratch")

engine = together(
    click.option("--engine", metavar="NAME", help="duckdb or spark. [default: duckdb]"),
    click.option(
        "--master",
        metavar="URL",
        help="Spark cluster to join: spark://HOST:7077, or sc://HOST:15002 for Spark Connect. "
        "[default: a local session]",
    ),
    click.option(
        "--memory-limit",
        metavar="SIZE",
        help="Most memory to use, like 4GB. The rest goes to disk. [default: 80% of the machine's]",
    ),
    click.option("--threads", metavar="N", type=int, help="Cores to use. [default: all]"),
    click.option(
        "--scratch",
        metavar="DIR",
        help="Where rows that do not fit in memory go. [default: the system's temporary folder]",
    ),
)


def with_engine(options: dict[str, Any]) -> dict[str, Any]:
    """Replace the engine options by the one `engine` keyword that the library takes."""
    settings = {name: options[name] for name in SETTINGS if name in options}
    if not settings:
        return options
    from patronage.engines import open_engine

    name = options.get("engine", "spark" if "master" in settings else "duckdb")
    if "master" in settings and name.strip().lower() != "spark":
        raise InputError(f"--master names a Spark cluster, so it cannot go with --engine {name}.")
    others = {key: value for key, value in options.items() if key not in settings}
    return others | {"engine": open_engine(name, **settings)}
