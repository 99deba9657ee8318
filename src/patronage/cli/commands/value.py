from typing import Any

import click

import patronage
from patronage.cli import decision_options, engine_options, options, output, reading_options


@click.command("value", short_help="What an order log's customers are worth.")
@click.argument("orders", nargs=-1, required=True)
@options.as_of
@options.horizon
@options.money
@click.option(
    "--model",
    metavar="NAME",
    help="auto, pareto-nbd, bg-nbd, mbg-nbd, bg-cnbd-k, mbg-cnbd-k, bg-bb, or a saved model.json "
    "to score with and not refit. [default: auto]",
)
@click.option(
    "--period", metavar="UNIT", help="For bg-bb: week, month, quarter or year. [default: month]"
)
@click.option("--time-unit", metavar="UNIT", help="What a frequency/recency/T table's times count.")
@options.covariates
@click.option("--promotions", metavar="FILE", help="Calendar of promotions, past and planned.")
@options.level
@click.option(
    "--active-on", metavar="DATE", help="Add each customer's chance of being active then."
)
@decision_options.questions
@reading_options.orders
@engine_options.engine
@output.options
@options.no_report
@options.report_names
def command(orders: tuple[str, ...], **settings: Any) -> None:
    """Forecast what each customer in ORDERS will buy, and what that is worth today.

    ORDERS is one or more files with a row per order: a customer, a date and, if you have it,
    an amount.

    \b
    Examples:
      patronage value orders.csv
      patronage value orders.csv --margin 40% --horizon 6m --out results
      patronage value orders.csv --margin 40% --by channel --marketing-spend spend.csv
      patronage value newer.csv --model results/model.json
    """
    output.run(patronage.value, list(orders), **settings)
