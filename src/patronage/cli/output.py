"""Run a job, then save and show its result."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import click

from patronage.cli.engine_options import with_engine
from patronage.cli.options import given, together

if TYPE_CHECKING:
    from patronage.results.result import Result

RESULTS = Path("patronage-results")

options = together(
    click.option(
        "--out",
        metavar="DIR",
        type=click.Path(path_type=Path),
        help=f"Result folder. Replaces only an earlier result. [default: under {RESULTS}/]",
    ),
    click.option(
        "--format",
        type=click.Choice(["csv", "parquet", "xlsx"], case_sensitive=False),
        default="csv",
        help="Format of the tables. [default: csv]",
    ),
    click.option(
        "--json", is_flag=True, help="Print summary.json in place of the readable summary."
    ),
)


def run(job: Callable[..., "Result"], *sources: Any, **settings: Any) -> None:
    """Call `job` with the options that the user set, less those of the output."""
    from patronage.results.folder import check_destination

    out, table_format, as_json = settings.pop("out"), settings.pop("format"), settings.pop("json")
    if settings.pop("no_report", False):
        settings = given(settings) | {"report": False}
    else:
        settings = given(settings)
    if out:
        check_destination(out)
    if sources:  # This slow import then overlaps the reading, which needs no Python.
        Thread(target=import_module, args=["scipy.optimize"]).start()
    result = job(*sources, **with_engine(settings))
    kind, as_of = result.summary["kind"], result.summary.get("as_of")
    parts = [kind] * (kind not in ("value", "subscriptions")) + [as_of] * bool(as_of)
    folder = result.save(out or RESULTS / ("-".join(parts) or "undated"), table_format)
    if as_json:
        click.echo((folder / "summary.json").read_text(encoding="utf-8"), nl=False)
    else:
        page = f" Open {folder / 'report.html'}" * (folder / "report.html").exists()
        click.echo(f"{result.text}\n\nSaved in {folder}.{page}")
