from typing import Any

import click

import patronage
from patronage.cli import (
    decision_options,
    engine_options,
    options,
    output,
    reading_options,
    subscription_options,
)


@click.command("subscriptions", short_help="What a subscriber list or cohort table is worth.")
@click.argument("files", nargs=-1, required=True)
@options.as_of
@options.horizon
@options.money
@click.option(
    "--model",
    metavar="NAME",
    help="auto, sbg, bdw, or a saved model.json to score with and not refit. [default: auto]",
)
@click.option(
    "--period", metavar="UNIT", help="week, month, quarter or year, if the data does not show it."
)
@subscription_options.price
@subscription_options.price_rise
@options.covariates
@options.level
@subscription_options.holdout
@decision_options.questions
@reading_options.subscriptions
@engine_options.engine
@output.options
@options.no_report
@options.report_names
def command(files: tuple[str, ...], **settings: Any) -> None:
    """Value the subscribers in FILES, and show what a single churn rate gets wrong.

    FILES hold a subscriber list (start and end dates, or a tenure and an ended flag), a cohort
    table (long, or a spreadsheet's triangle), or a retention curve. With --by, each group gets
    its own curve.

    \b
    Examples:
      patronage subscriptions subscribers.csv --margin 70%
      patronage subscriptions cohorts.xlsx --period month --price 9.99
      patronage subscriptions subscribers.csv --by plan --price-rise 3%
    """
    output.run(patronage.subscriptions, list(files), **settings)
