from pathlib import Path
from typing import Any

import click

import patronage
from patronage.cli.options import given
from patronage.errors import InputError


@click.command("simulate", short_help="Write example data from a model.")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--model", metavar="NAME", help="A model's name or a model.json. [default: pareto-nbd]"
)
@click.option("--customers", type=int, help="How many. [default: 2000]")
@click.option("--seed", type=int, help="The same seed gives the same file. [default: 1]")
@click.option("--start", metavar="DATE", help="First day. [default: 2022-01-01]")
@click.option("--end", metavar="DATE", help="Last day. [default: 2024-12-31]")
@click.option(
    "--last-join", metavar="DATE", help="Last day on which customers join. [default: the end]"
)
def command(file: Path, **settings: Any) -> None:
    """Write a simulated order log or subscriber list to FILE, a new .csv or .parquet."""
    from patronage.results.formats import FORMATS, write_table

    if file.suffix[1:] not in FORMATS:
        raise InputError(f"End the file's name in one of: .{', .'.join(FORMATS)}.")
    if file.exists():
        raise InputError(f"{file} already exists, and stays as it is. Choose another name.")
    rows = patronage.simulate(**given(settings))
    file.parent.mkdir(parents=True, exist_ok=True)
    write_table(patronage.Table.of(rows), file)
    click.echo(f"Wrote {len(rows):,} rows to {file}.")
