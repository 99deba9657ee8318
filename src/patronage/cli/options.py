"""Options that several commands share. Each is named as the library's keyword is."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what the user set, so that defaults live in the library alone."""
    return {k: v for k, v in options.items() if v is not None and v is not False and v != ()}


as_of = click.option(
    "--as-of",
    metavar="DATE",
    help="Last observed day, like 2025-03-31. Later rows are left out. [default: the data's last]",
)
horizon = click.option(
    "--horizon", metavar="SPAN", help="Length of the forecast: 90d, 26w, 12m, 3y. [default: 12m]"
)
level = click.option("--level", metavar="RATE", help="Chance that a range holds. [default: 80%]")
covariates = click.option(
    "--covariate",
    "covariates",
    metavar="COLUMN",
    multiple=True,
    help="A column, such as channel, that may explain how customers differ. Repeatable.",
)
no_report = click.option(
    "--no-report", is_flag=True, help="Skip report.html, and the work that only it needs."
)
report_names = click.option(
    "--report-names",
    is_flag=True,
    help="Show customer ids, small groups' names and file names in report.html.",
)
money = together(
    click.option("--discount", metavar="RATE", help="Yearly discount rate. [default: 10%]"),
    click.option(
        "--margin", metavar="RATE", help="Share of revenue that is profit. [default: count revenue]"
    ),
    click.option(
        "--lifetime",
        metavar="SPAN",
        help="Count value only this far ahead, like 5y. [default: no cap]",
    ),
)
