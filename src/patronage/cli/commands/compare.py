from typing import Any

import click

import patronage
from patronage.cli import options, output


@click.command("compare", short_help="Why the value moved between two results.")
@click.argument("old")
@click.argument("new")
@output.options
@options.no_report
@options.report_names
def command(old: str, new: str, **settings: Any) -> None:
    """Bridge the value in the result folder OLD to that in NEW, and check OLD's forecast.

    \b
    Example:
      patronage compare patronage-results/2025-02-28 patronage-results/2025-03-31
    """
    output.run(patronage.compare, old, new, **settings)
