from typing import Any

import click

import patronage
from patronage.cli import options, output, subscription_options


@click.command("whatif", short_help="Values and maps from retention rates alone, with no file.")
@click.option(
    "--retention",
    nargs=2,
    metavar="RATE RATE",
    help="Share who stay at the first renewal, and share of those who stay at the second.",
)
@click.option("--mean", "--mu", "mean", metavar="RATE", help="Mean churn of new subscribers.")
@click.option(
    "--polarisation",
    "--phi",
    "polarisation",
    metavar="RATE",
    help="From 0, everyone alike, to 1, some never leave and the rest leave at once.",
)
@click.option("--alpha", type=float, help="The sBG's first parameter.")
@click.option("--beta", type=float, help="The sBG's second parameter.")
@click.option("--period", metavar="UNIT", help="week, month, quarter or year. [default: year]")
@subscription_options.price
@subscription_options.price_rise
@options.money
@click.option("--cohorts", type=int, help="Periods for which subscribers have joined. [default: 5]")
@click.option("--cohort-size", type=float, help="How many join each period. [default: 10000]")
@click.option(
    "--payments",
    type=int,
    help="Map the elasticity after this many payments. [default: the mean over the active]",
)
@click.option("--grid", type=int, help="Points along each side of the maps. [default: 50]")
@output.options
@options.no_report
def command(**settings: Any) -> None:
    """Value a subscription business from its retention, and see what a single rate gets wrong.

    \b
    Examples:
      patronage whatif --retention 63% 74%
      patronage whatif --mean 20% --polarisation 0.75 --price 120 --margin 60%
      patronage whatif --alpha 0.749 --beta 1.269 --grid 200
    """
    output.run(patronage.whatif, **settings)
