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
)
order_columns = together(
    click.option("--date", metavar="COLUMN", help="Column with the order's date."),
    click.option("--quantity", metavar="COLUMN", help="Column to multiply the amount by."),
    click.option("--cost", metavar="COLUMN", help="Column with the cost of the goods, or none."),
    click.option("--profit", metavar="COLUMN", help="Column with the margin, as money or a rate."),
    click.option("--status", metavar="COLUMN", help="Column that marks failed orders, or none."),
    click.option("--currency", metavar="CODE", help="Use only the orders in this currency."),
    click.option("--count-free-orders", is_flag=True, help="Count orders of zero as purchases."),
)
orders = together(columns, order_columns, source)
