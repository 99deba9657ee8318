"""Options that say how to read the input."""

import click

from patronage.cli.options import together

source = together(
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook."),
    click.option("--table", metavar="NAME", help="Table of a database."),
    click.option("--query", metavar="SQL", help="Query that gives a database's rows."),
    click.option("--encoding", metavar="NAME", help="Text encoding, like cp932. [default: detect]"),
    click.option(
        "--date-format",
        metavar="FORMAT",
        help="For dates like 01/02/2025: day-first, month-first, or a pattern like DD/MM/YYYY.",
    ),
    click.option(
        "--time-zone",
        metavar="ZONE",
        help="The clock that cuts days, like Europe/Berlin. [default: as the file has them]",
    ),
    click.option("--decimal", metavar="MARK", help="For amounts like 1,234: point or comma."),
)
columns = together(
    click.option("--customer", metavar="COLUMN", help="Column that identifies the customer."),
    click.option("--amount", metavar="COLUMN", help="Column with the money."),
    click.option("--quantity", metavar="COLUMN", help="Column to multiply it by, or none."),
    click.option(
        "--status", metavar="COLUMN", help="Column that says what became of a row, or none."
    ),
    click.option("--currency", metavar="CODE", help="Use only the rows in this currency, or any."),
)
order_columns = together(
    click.option("--date", metavar="COLUMN", help="Column with the order's date."),
    click.option("--tax", metavar="COLUMN", help="Column with the tax within the amount, or none."),
    click.option("--refund", metavar="COLUMN", help="Column with the money refunded, or none."),
    click.option("--order", metavar="COLUMN", help="Column that identifies the order, or none."),
    click.option("--cost", metavar="COLUMN", help="Column with the cost of the goods, or none."),
    click.option("--profit", metavar="COLUMN", help="Column with the margin, as money or a rate."),
    click.option("--count-free-orders", is_flag=True, help="Count orders of zero as purchases."),
)
subscription_columns = together(
    click.option("--start", metavar="COLUMN", help="Column with the day a subscription began."),
    click.option("--end", metavar="COLUMN", help="Column with the day it ended, blank if active."),
    click.option("--tenure", metavar="COLUMN", help="Column with the periods it has lasted."),
    click.option("--ended", metavar="COLUMN", help="Column that says whether it has ended."),
    click.option("--interval", metavar="COLUMN", help="Column with the billing period, or none."),
)
orders = together(columns, order_columns, source)
subscriptions = together(columns, subscription_columns, source)
either = together(columns, order_columns, subscription_columns, source)
