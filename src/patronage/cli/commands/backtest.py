from typing import Any

import click

import patronage
from patronage.cli import engine_options, options, output, reading_options, subscription_options


@click.command("backtest", short_help="How well each method would have forecast the past.")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--cutoff",
    metavar="DATE",
    multiple=True,
    help="Last day that a forecast may see. Repeatable. [default: up to three, rolling]",
)
@click.option(
    "--horizon",
    metavar="SPAN",
    help="Length of each test: 90d, 26w, 12m, 3y. [default: 12m, or what the data allows]",
)
@options.as_of
@click.option(
    "--model",
    metavar="NAME",
    multiple=True,
    help="auto, pareto-nbd, bg-nbd, mbg-nbd, bg-cnbd-k, mbg-cnbd-k or bg-bb; for subscriptions, "
    "sbg or bdw. Repeatable. [default: all]",
)
@click.option(
    "--period",
    metavar="UNIT",
    help="For bg-bb and the rules of thumb: week, month, quarter or year. [default: month]",
)
@options.money
@options.covariates
@click.option("--promotions", metavar="FILE", help="Calendar of promotions, for auto.")
@click.option(
    "--zero-inactive",
    is_flag=True,
    help="An activity rule forecasts nothing for the customers it calls inactive.",
)
@click.option(
    "--by", metavar="COLUMN", help="For subscriptions: a curve for each value of a column."
)
@subscription_options.price
@subscription_options.holdout
@reading_options.either
@engine_options.engine
@output.options
@options.no_report
@options.report_names
def command(files: tuple[str, ...], **settings: Any) -> None:
    """Cut FILES at past dates, forecast from there, and compare with what came.

    FILES are an order log, a subscriber list or a cohort table. Every model is scored beside
    the rules of thumb, and the verdict says which did best and how far to trust it.

    \b
    Examples:
      patronage backtest orders.csv
      patronage backtest orders.csv --cutoff 2024-06-30 --horizon 6m --model bg-nbd
    """
    output.run(patronage.backtest, list(files), **settings)
