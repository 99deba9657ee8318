"""Options that say where the work is done."""

from typing import Any

import click

from patronage.cli.options import together

engine = together(
    click.option("--engine", metavar="NAME", help="Where the rows are held. [default: duckdb]"),
)


def with_engine(options: dict[str, Any]) -> dict[str, Any]:
    """Replace the engine options by the one `engine` keyword that the library takes."""
    return options
