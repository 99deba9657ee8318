"""Each shop's export, traps included, gives the customers of its clean equivalent."""

from datetime import timedelta

import pytest
from samples import customers_of, expected_customers, notes_of, shop, table

import patronage as pt

DAY = shop()[-1][2] - timedelta(3)


def shopify():
    header = (
        "Name,Email,Financial Status,Paid at,Currency,Subtotal,Shipping,Taxes,Total,Created at,"
        "Lineitem quantity,Lineitem name,Lineitem price,Notes,Cancelled at,Refunded Amount,Id"
    )

    def order(number, who, day, net, status="paid", refunded=0.0, cancelled=""):
        stamp, total = f"{day} 23:01:12 +0200", 1.25 * (net + refunded)
        money = ("USD", net, 0, total / 5, total)
        first = (
            f"#{number}",
            who,
            status,
            "",
            *money,
            stamp,
            1,
            "Tea",
            3,
            "a\nnote, with",
            cancelled,
        )
        line = (f"#{number}", who, *[""] * 7, stamp, 2, "Pot", 9, "", "", "", "")
        return [(*first, 1.25 * refunded, number), *[line] * (number % 3)]

    rows = [
        row
        for number, *rest in shop()
        for row in order(
            number, *rest, *[("paid", 0), ("pending", 0), ("partially_refunded", 8)][number % 3]
        )
    ]
    rows += order(1, "c1@example.com", DAY, 50, "voided") + order(2, "", DAY, 50)
    rows += order(3, "gone@example.com", DAY, 0, "refunded", 40)
    return table(header, rows + order(4, "c1@example.com", DAY, 9, "pending", cancelled=DAY))


def stripe():
    header = (
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Converted Amount,"
        "Converted Amount Refunded,Converted Currency,Fee,Status,Customer ID,Customer Email"
    )
    rows = []
    for number, who, day, net in reversed(shop()):
        rate, back = (2, 5) if number % 4 else (1, 0)
        own = (rate * (net + back), rate * back, "eur" if rate == 2 else "usd", "true")
        rows.append(
            (f"ch_{number}", f"{day} 16:17:09", *own, net + back, back, "usd", 1, "Paid", "", who)
        )
    failed = (
        f"{DAY} 01:00:00",
        70,
        0,
        "gbp",
        "false",
        "",
        "",
        "",
        0,
        "Failed",
        "",
        "c1@example.com",
    )
    return table(header, [("ch_1", *failed), *rows])


def woocommerce_analytics():
    header = (
        "Date,Order #,N. Revenue (formatted),Status,Customer,Customer type,Items sold,Net Sales"
    )
    rows = [(f"{d} 10:00:00", n, f"${a}", "completed", w, "new", 2, a) for n, w, d, a in shop()]
    rows += [
        (f"{DAY} 10:00:00", 1, "$5", s, "c1@example.com", "new", 1, 5)
        for s in ("failed", "pending")
    ]
    return table(header, [*rows, (f"{DAY} 10:00:00", 2, "$5", "completed", "", "new", 1, 5)])


def woocommerce():
    header = (
        "order_id,order_date,status,tax_total,order_total,order_currency,customer_id,billing_email"
    )
    rows = [(n, f"{d} 10:00:00", "wc-completed", 2, a + 2, "EUR", 0, w) for n, w, d, a in shop()]
    extra = [(1, "wc-cancelled"), (2, "wc-refunded")]
    return table(header, rows + [(n, DAY, s, 0, 30, "EUR", 0, "c1@example.com") for n, s in extra])


def square():
    header = (
        "Date,Time,Time Zone,Gross Sales,Net Sales,Tax,Tip,Total Collected,Transaction ID,"
        "Event Type,Customer ID,Customer Name,Transaction Status"
    )

    def row(number, who, day, net, event="Payment"):
        money = f"{'-' * (net < 0)}${abs(net):,.2f}"
        clock = ("16:17:56", "Eastern Time (US & Canada)")
        return (
            day,
            *clock,
            money,
            money,
            "$1.00",
            "$2.00",
            "$99.00",
            number,
            event,
            "",
            who,
            "Complete",
        )

    rows = [row(n, w, d, a + 45 * (n == 1001)) for n, w, d, a in shop()]
    return table(header, [*rows, row(1, shop()[0][1], DAY, -45, "Refund"), row(2, "", DAY, 7)])


def paypal():
    header = (
        "Date,Time,TimeZone,Name,Type,Status,Currency,Gross,Fee,Net,From Email Address,"
        "To Email Address,Transaction ID"
    )
    us = "shop@example.com"

    def row(number, payer, payee, day, gross, kind="Website Payment", currency="USD"):
        head = (f"{day:%m/%d/%Y}", "03:46:20", "PDT", "", kind, "Completed", currency)
        return (*head, f"{gross:,.2f}", "-0.30", "1.00", payer, payee, number)

    rows = [row(n, w, us, d, a + 20 * (n == 1001)) for n, w, d, a in shop()]
    rows += [
        row(1, us, shop()[0][1], DAY, -20, "Payment Refund"),
        row(2, us, "supplier@example.com", DAY, -300, currency="EUR"),
        row(3, "supplier@example.com", us, DAY, 30, "Payment Refund"),
        row(4, "", us, DAY, 500, "Bank Deposit to PP Account "),
        row(5, us, "", DAY, 80, "General Currency Conversion", "EUR"),
    ]
    return "\ufeff" + table(header, rows)


def line_items():
    rows = [
        (n, w, d, q, p) for n, w, d, a in shop() for q, p in ((2, 0.25), (1, round(a - 0.5, 2)))
    ]
    return table("Invoice,Customer,Date,Qty,Unit Price", rows)


def total_on_first_line():
    rows = [row for n, w, d, a in shop() for row in ((n, w, d, "tea", a), (n, w, d, "pot", ""))]
    return table("order_id,email,date,product,order_total", rows)


def total_on_every_line():
    rows = [(n, w, d, f"item {i}", a) for n, w, d, a in shop() for i in range(1 + n % 3)]
    return table("order_id,email,date,product,order_total", rows)


EXPORTS = [shopify, stripe, woocommerce_analytics, woocommerce, square, paypal]
EXPORTS += [line_items, total_on_first_line, total_on_every_line]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_equals_its_clean_equivalent(saved, engine, export):
    orders = pt.read_orders(saved(export()), engine=engine)
    assert customers_of(orders) == expected_customers()
    summary = pt.summarise(orders)
    left_out = sum(n.amount or 0 for n in (*orders.notes, *summary.notes) if n.left_out)
    assert summary.revenue + left_out == pytest.approx(orders.amount_read)


@pytest.mark.parametrize("order", [1, -1])
def test_overlapping_exports_count_an_order_once(saved, engine, order):
    header = "order_id,email,date,amount,status"
    older = [(*row, "paid") for row in [*shop()[:150], (7, "c1@example.com", shop()[140][2], 99)]]
    newer = [(*row, "paid") for row in shop()[100:]] + [(*older[-1][:4], "voided")]
    files = [saved(table(header, older), "a.csv"), saved(table(header, newer), "b.csv")]
    orders = pt.read_orders(files[::order], engine=engine)
    assert customers_of(orders) == expected_customers()
    assert notes_of(orders)["in_two_files"].rows == 51


def test_an_order_split_between_two_files_keeps_its_lines(saved):
    header, *lines = line_items().splitlines(keepends=True)
    files = [
        saved(header + "".join(lines[:101]), "a.csv"),
        saved(header + "".join(lines[101:]), "b.csv"),
    ]
    assert customers_of(pt.read_orders(files)) == expected_customers()


def test_without_ids_identical_rows_are_real(saved):
    text = table("email,date,amount", [row[1:] for row in shop()])
    orders = pt.read_orders([saved(text, "a.csv"), saved(text, "b.csv")])
    assert pt.summarise(orders).revenue == pytest.approx(2 * sum(row[3] for row in shop()))


def test_a_guest_is_known_by_an_email_that_has_an_id(saved, engine):
    rows = [(7, "a@example.com", "2024-01-01", 5), ("", "A@example.com", "2024-02-01", 6)]
    rows.append(("", "b@example.com", "2024-02-01", 1))
    found = customers_of(
        pt.read_orders(saved(table("customer_id,email,date,amount", rows)), engine=engine)
    )
    assert {who: row[3] for who, row in found.items()} == {"7": 11, "b@example.com": 1}


def test_zero_is_a_guest_only_where_many_share_it(saved):
    def customers(guests):
        rows = [row[1:] for row in shop()] + [(0, day, 5) for _, _, day, _ in shop()[:guests]]
        return customers_of(pt.read_orders(saved(table("customer_id,date,amount", rows))))

    assert "0" in customers(4)
    assert customers(100) == expected_customers()


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("cogs", lambda amount: 0.6 * amount),
        ("profit", lambda amount: 0.4 * amount),
        ("margin", lambda amount: 0.4),
        ("margin", lambda amount: "40%"),
        ("margin_pct", lambda amount: 40),
    ],
)
def test_a_cost_or_margin_column_makes_value_profit(saved, column, cell):
    rows = [(w, d, a, cell(a) if n % 10 else "") for n, w, d, a in shop()]
    path, options = (
        saved(table(f"email,date,amount,{column}", rows)),
        {"model": "bg-nbd", "report": False},
    )
    revenue = pt.value(path, cost="none", profit="none", **options).summary
    assert revenue["settings"]["basis"] == "revenue"
    assert pt.value(path, **options).summary["clv"] == pytest.approx(0.4 * revenue["clv"])


def refunded(header, yes, no):
    """The shop, and one more order that a column marks as undone."""
    rows = [(*row, no) for row in shop()] + [(7, "c1@example.com", DAY, 99, yes)]
    return table(f"order_id,email,date,amount,{header}", rows)


def priced(header, cells):
    return table(f"order_id,email,date,{header}", [(*row[:3], *cells(row[3])) for row in shop()])


def two_equal_lines(header, cells):
    rows = [(*row[:3], *cells(row[3] / 2, line)) for row in shop() for line in (1, 2)]
    return table(f"order_id,email,date,{header}", rows)


ORDINARY = {
    "refunds, mostly blank": lambda: refunded("refund_amount", 99, ""),
    "refunded: yes": lambda: refunded("Refunded", "Yes", "No"),
    "refunded: 1": lambda: refunded("Refunded", 1, ""),
    "cancelled: true": lambda: refunded("Cancelled", "True", "False"),
    "cancelled by": lambda: refunded("Status", "Cancelled by customer", "Shipped"),
    "payment failed": lambda: refunded("Status", "Payment failed", "Paid"),
    "tax, some blank": lambda: priced("total,tax", lambda a: (a + 2, 2) if a > 50 else (a, "")),
    "tax rate": lambda: priced("Total,VAT %", lambda a: (1.25 * a, 25)),
    "tax rate with its sign": lambda: priced("Total,VAT", lambda a: (1.25 * a, "25%")),
    "tax named by its rate": lambda: priced("Total,Tax 5%", lambda a: (a + 3, 3)),
    "units sold": lambda: priced("Price Each,Units Sold", lambda a: (a / 4, 4)),
    "final amount": lambda: priced("Price,Qty,Final Amount", lambda a: (a, 2, a)),
    "a price on each line": lambda: two_equal_lines("order_item_id,price", lambda a, n: (n, a)),
    "line totals": lambda: two_equal_lines("Quantity,Price,Total", lambda a, n: (n, a / n, a)),
    "walk-ins": lambda: (
        priced("amount", lambda a: (a,)) + f"1,Walk-in Customer,{DAY},5\n2,Cash Sale,{DAY},5\n"
    ),
}


@pytest.mark.parametrize("sheet", ORDINARY)
def test_an_ordinary_sheet_equals_its_clean_equivalent(saved, sheet):
    assert customers_of(pt.read_orders(saved(ORDINARY[sheet]()))) == expected_customers()


@pytest.mark.parametrize(
    ("rows", "revenue"),
    [
        ([(1, 100, 1, "refunded"), (2, 50, 1, "paid"), (2, -10, 1, "paid")], 40),
        ([(1, 100, 1, "refunded"), (2, 50, 1, "paid"), (3, -100, 1, "paid")], 50),
        ([(1, 100, 2, "paid"), (2, -100, -1, "paid")], 100),
    ],
    ids=["unrelated refund", "refund row too", "two minus signs"],
)
def test_a_refund_counts_once(saved, engine, rows, revenue):
    text = table("email,date,order_id,price,qty,status", [("a", DAY, *row) for row in rows])
    assert pt.summarise(saved(text), engine=engine).revenue == revenue


def test_one_currency_of_several(saved, engine):
    rows = [("a", DAY, "€10.00", "€"), ("b", DAY, "$7.00", "$"), ("c", DAY, 5000, "")]
    path = saved(table("email,date,amount,currency", rows))
    assert pt.summarise(path, currency="€", engine=engine).revenue == 10
