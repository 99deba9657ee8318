"""Options that the commands for subscriptions share."""

import click

from patronage.cli.options import together

price = click.option(
    "--price", type=float, help="One payment per period for all. [default: the data's, else 1]"
)
price_rise = click.option(
    "--price-rise", metavar="RATE", help="Yearly rise in prices. [default: 0%]"
)
holdout = together(
    click.option(
        "--holdout",
        metavar="N",
        type=int,
        help="Periods at the end to forecast as a test. [default: half of them]",
    ),
    click.option(
        "--project-from",
        type=click.Choice(["latest", "sizes"], case_sensitive=False),
        help="Start that test from the latest counts, or from cohort sizes. [default: latest]",
    ),
)
