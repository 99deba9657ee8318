"""Options that say how to read the input."""

import click

from patronage.cli.options import together

orders = together(
    click.option("--customer", metavar="COLUMN", help="Column that identifies the customer."),
    click.option("--date", metavar="COLUMN", help="Column with the order's date."),
    click.option("--amount", metavar="COLUMN", help="Column with the order's money."),
    click.option("--count-free-orders", is_flag=True, help="Count orders of zero as purchases."),
)
