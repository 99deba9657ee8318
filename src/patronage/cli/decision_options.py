"""Options about winning customers, which `value` and `subscriptions` share."""

import click

from patronage.cli.options import together

questions = together(
    click.option("--by", metavar="COLUMN", help="Value new customers by a column, like channel."),
    click.option("--cac", metavar="AMOUNT", help="What it costs to win one customer."),
    click.option(
        "--marketing-spend",
        metavar="FILE",
        help="Dates and spend, and perhaps the --by column, to work that cost out from.",
    ),
    click.option(
        "--new-customers",
        metavar="N",
        help="New customers a month from now on. [default: the last 12 months' average]",
    ),
    click.option("--growth", metavar="RATE", help="Yearly change in that number. [default: 0%]"),
    click.option("--acquire-for", metavar="SPAN", help="How long they keep coming. [default: 5y]"),
)
