"""What cannot be read one way only is refused, with the place, the cause and the way out."""

import gzip
from datetime import date

import pytest
from samples import clean_log, customers_of, expected_customers, notes_of, shop, table

import patronage as pt

HEADER = "customer_id,date,amount"


def with_line(number, line):
    lines = clean_log().splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]]) + "\n"


REFUSED = {
    "bad date": (lambda: with_line(9, "x,2023-13-45,5"), "line 9: date '2023-13-45' is not a date"),
    "bad amount": (
        lambda: with_line(7, "x,2023-02-02,ten"),
        "line 7: amount 'ten' is not a number",
    ),
    "infinite": (lambda: with_line(7, "x,2023-02-02,inf"), "line 7.*not a number"),
    "extra field": (lambda: with_line(5, "x,2023-02-02,1,50"), "line 5 has 4 fields"),
    "open quote": (lambda: with_line(5, 'x,"2023-02-02,1'), "line 5: a quotation mark"),
    "open quote, far in": (
        lambda: (
            HEADER + "\na,2024-01-01,1.5" * 90_000 + '\n"b,2024-01-01,1' + "\nc,2024-01-01,1" * 9
        ),
        "line 90002: a quotation mark",
    ),
    "rounded id": (lambda: with_line(3, "1.23457E+18,2023-02-02,1"), "line 3.*rounded"),
    "day or month": (
        lambda: f"{HEADER}\na,01/02/2024,5\na,03/04/2024,5\n",
        "--date-format day-first",
    ),
    "thousands or not": (lambda: f"{HEADER}\na,2024-01-01,1.250\n", "--decimal"),
    "two signs": (lambda: f"{HEADER}\na,2024-01-01,$5\nb,2024-01-02,€5\n", "one currency"),
    "two currencies": (
        lambda: f"{HEADER},currency\na,2024-01-01,5,usd\nb,2024-01-02,5,EUR\n",
        "mixes the currencies 'EUR', 'USD'.*--currency",
    ),
    "two amounts": (
        lambda: "email,date,revenue,total\na,2024-01-01,5,6\n",
        "'revenue' or 'total'.*--amount",
    ),
    "unknown amount": (
        lambda: "email,date,amount_billed\na,2024-01-01,5\n",
        "'amount_billed'.*--amount",
    ),
    "no customer": (lambda: "who,date,amount\na,2024-01-01,5\n", "--customer.*'who'"),
    "empty": (lambda: "", "is empty"),
    "header alone": (lambda: f"{HEADER}\n", "no rows"),
    "nobody": (lambda: f"{HEADER}\n,2024-01-01,5\n", "no usable rows.*no customer"),
    "cut short": (lambda: clean_log() + "c1@example.com,2024-0", "cut short"),
    "cut archive": (lambda: gzip.compress(clean_log().encode())[:-200], "cut short"),
    "not text": (lambda: bytes(range(256)) * 9, "cannot read this as text"),
    "endless line": (lambda: "a" * 5_000_000, "longer than"),
    "endless header": (
        lambda: ",".join(f"c{i}" for i in range(6000)) + "\n" + "1," * 5999 + "1\n",
        "limit",
    ),
    "packed zeros": (lambda: gzip.compress(b"0" * 210_000_000), "unpacks to over"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refusal(saved, fault):
    content, message = REFUSED[fault]
    with pytest.raises(pt.InputError, match=f"orders.csv.*{message}"):
        pt.read_orders(saved(content()))


def test_the_ways_out_work(saved):
    days = pt.read_orders(saved(REFUSED["day or month"][0]()), date_format="DD/MM/YYYY")
    assert (days.first_day, days.last_day) == (date(2024, 2, 1), date(2024, 4, 3))
    assert (
        pt.read_orders(saved(REFUSED["thousands or not"][0]()), decimal="comma").amount_read == 1250
    )
    euros = pt.read_orders(saved(REFUSED["two currencies"][0]()), currency="eur")
    assert list(customers_of(euros)) == ["b"]
    assert not pt.read_orders(saved(REFUSED["unknown amount"][0]()), amount="none").has_amounts


@pytest.mark.parametrize(
    "day", ["1900-01-01", "1970-01-01", "2003-03-03", "2025-02-20", "9999-12-31"]
)
def test_a_stray_date_is_left_out_and_named(saved, day):
    orders = pt.read_orders(saved(with_line(4, f"c1@example.com,{day},5")))
    assert customers_of(orders) == expected_customers()
    assert orders.last_day == shop()[-1][2]
    assert day in notes_of(orders)["stray_date"].message


@pytest.mark.parametrize("model", ["auto", "pareto-nbd"])
@pytest.mark.parametrize("purchase", [0, -1], ids=["first", "repeat"])
def test_a_huge_amount_is_kept_and_moves_nobody_else(model, purchase):
    log = pt.simulate(customers=1500).to_pandas()
    who = log["customer_id"].value_counts().index[200]
    huge = log.copy()
    huge.loc[log.index[log["customer_id"] == who][purchase], "amount"] = 1e9
    before, after = (pt.value(rows, model=model, report=False) for rows in (log, huge))
    assert after.summary["revenue"] > 1e9
    assert "1,000,000,000.00" in after.text
    others = [
        r.customers.to_pandas().set_index("customer_id")["clv"].drop(who) for r in (before, after)
    ]
    assert others[1].sum() == pytest.approx(others[0].sum(), rel=0.01)
    assert others[1].to_numpy() == pytest.approx(others[0].to_numpy(), rel=0.05)
    assert after.summary["new_customer_value"] == pytest.approx(
        before.summary["new_customer_value"], rel=0.02
    )


def test_a_century_is_the_limit(saved):
    rows = [(f"c{year}", f"{year}-01-01", 5) for year in range(1905, 2030)]
    with pytest.raises(pt.InputError, match="100 years"):
        pt.read_orders(saved(table(HEADER, rows)))
