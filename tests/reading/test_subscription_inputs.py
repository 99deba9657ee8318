"""Subscriber lists and cohort tables, as they are exported and as people keep them."""

from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from samples import PAPER_CURVE, add_months, clean_list, notes_of, paper_table, subscribers, table

import patronage as pt

TRIAL = timedelta(14)


def rows_of(data):
    rows = data.engine.fetch(f"""
        SELECT customer_id, date_from_unix_date(start_day) AS a, date_from_unix_date(end_day) AS b,
            CASE WHEN months = 1 THEN 'month' WHEN months = 12 THEN 'year' END AS c, price
        FROM {data.table} ORDER BY 1, 2""")
    return [tuple(row.values()) for row in rows.to_pylist()]


def stamp(day, zone=""):
    return f"{day} 09:30:00{zone}" if day else ""


def stripe():
    header = (
        "id,Customer ID,Plan,Quantity,Currency,Interval,Amount,Status,Start Date (UTC),"
        "Current Period End (UTC),Trial End (UTC),Canceled At (UTC),"
        "Cancel At Period End,Ended At (UTC)"
    )
    rows = []
    for who, start, end, interval, price in subscribers():
        asked = stamp(end and end - timedelta(9))
        terms = ("price_1x", 2, "usd", interval, price / 2, "canceled" if end else "active")
        days = (
            stamp(start - TRIAL),
            "2025-01-20 09:30:00",
            stamp(start),
            asked,
            "false",
            stamp(end),
        )
        rows.append((f"sub_{who}", who, *terms, *days))
    began, terms = date(2024, 3, 1), ("price_1x", 1, "usd", "month", 20)
    over = stamp(began + TRIAL)
    rows.append(
        ("sub_a", "a", *terms, "canceled", stamp(began), over, over, stamp(began), "true", over)
    )
    rows.append(
        ("sub_b", "b", *terms, "incomplete_expired", stamp(began), over, "", "", "false", over)
    )
    rows.append(
        (
            "sub_c",
            "c",
            *terms,
            "trialing",
            "2024-12-27",
            "2025-01-10",
            "2025-01-10",
            "",
            "false",
            "",
        )
    )
    return table(header, rows)


def woocommerce():
    header = (
        "customer_id,customer_email,subscription_status,start_date,trial_end_date,cancelled_date,"
        "end_date,billing_period,billing_interval,order_total,order_currency"
    )
    rows = [
        (
            0,
            w,
            "wc-cancelled" if e else "wc-active",
            stamp(s),
            0,
            0,
            stamp(e) or 0,
            "month",
            12 if i == "year" else 1,
            p,
            "USD",
        )
        for w, s, e, i, p in subscribers()
    ]
    return table(
        header, [*rows, (0, "p", "wc-pending", "2024-05-05", 0, 0, 0, "month", 1, 5, "USD")]
    )


def recurly():
    header = (
        "uuid,account_code,plan_code,state,currency,quantity,unit_amount,total_recurring_amount,"
        "current_period_started_at,current_period_ends_at,activated_at,canceled_at,expires_at"
    )
    rows = []
    for who, start, end, interval, price in subscribers():
        term = add_months(start, 12 if interval == "year" else 1)
        plan, state = "gold" if interval == "year" else "silver", "expired" if end else "active"
        days = (stamp(day, " PDT") for day in (start, term, start, end and end - timedelta(5), end))
        rows.append((f"u{who}", who, plan, state, "USD", 2, price / 2, price, *days))
    return table(header, rows)


def chargebee():
    fields = ["plan_id", "plan_unit_price", "status", "started_at", "trial_end", "cancelled_at"]
    header = ",".join(["subscriptions.id", "customers.id", *(f"subscriptions.{f}" for f in fields)])
    rows = [
        (
            f"x{w}",
            w,
            f"pro-{i}ly",
            p,
            "Cancelled" if e else "Active",
            f"{s:%d-%b-%Y} 10:00",
            "",
            e and f"{e:%d-%b-%Y} 10:00",
        )
        for w, s, e, i, p in subscribers()
    ]
    return table(
        header, [*rows, ("t", "t", "pro-monthly", 20, "In Trial", "20-Dec-2024 10:00", "", "")]
    )


def typed_by_hand():
    rows = [
        (
            w.upper(),
            f"{s:%d.%m.%Y}",
            f"{e:%d.%m.%Y}" if e else "31.12.9999",
            f"{i}ly".title(),
            f"{p:.0f},00 €",
        )
        for w, s, e, i, p in subscribers()
    ]
    return "Members\n\n" + table("E-Mail,Start,End,Billing Cycle,Price", rows, ";")


@pytest.mark.parametrize(
    "export", [clean_list, stripe, woocommerce, recurly, chargebee, typed_by_hand]
)
def test_an_export_equals_its_clean_equivalent(saved, engine, export):
    data = pt.read_subscriptions(saved(export()), engine=engine)
    assert rows_of(data) == subscribers()
    assert data.last_day == date(2024, 12, 28)
    assert data.rows_read - sum(n.rows for n in data.notes if n.left_out) == len(subscribers())


def test_the_dates_show_the_period(saved, engine):
    rows = [(*row[:3], row[4]) for row in subscribers()]
    data = pt.read_subscriptions(saved(table("email,start,end,price", rows)), engine=engine)
    assert rows_of(data) == subscribers()
    assert "monthly or yearly" in notes_of(data)["period_inferred"].message


def test_returns_switches_and_scheduled_ends(saved, engine):
    extra = [
        ("back", "2022-01-05", "2022-04-05", "month", 20),
        ("back", "2023-01-05", "", "month", 20),
        ("moved", "2022-01-05", "2022-04-05", "month", 20),
        ("moved", "2022-04-05", "", "year", 200),
        ("renewed", "2022-02-01", "2023-02-01", "year", 200),
        ("renewed", "2023-02-01", "", "year", 200),
        ("notice", "2024-01-10", "2025-01-10", "month", 20),
    ]
    path = saved(clean_list() + table("x", extra).partition("\n")[2])
    result = pt.subscriptions(path, model="sbg", report=False, engine=engine)
    counts = {note["reason"]: note.get("rows") for note in result.summary["notes"]}
    assert [counts[key] for key in ("returned", "switched", "continued", "scheduled_end")] == [
        1
    ] * 4
    assert result.summary["as_of"] == "2024-12-28"
    people = {row["customer_id"]: row for row in result.customers.to_pylist()}
    assert [people[who]["purchases"] for who in ("back", "moved", "renewed")] == [27, 6, 3]
    assert (people["notice"]["p_active"], people["notice"]["clv"]) == (1, 0)


@pytest.mark.parametrize("shift", [0, 1], ids=["from 1", "from 0"])
def test_tenures_and_flags_equal_the_curve_they_make(saved, engine, shift):
    curve = [round(n / 10) for n in PAPER_CURVE[:8]]
    rows = [(t - shift, "Yes") for t in range(1, 8) for _ in range(curve[t - 1] - curve[t])]
    listed = saved(table("tenure_years,churned", rows + [(7, "No")] * curve[7]), "list.csv")
    counted = saved(table("year,active", enumerate(curve)), "curve.csv")
    one, other = (
        pt.subscriptions(p, model="sbg", report=False, engine=engine).summary
        for p in (listed, counted)
    )
    assert one["parameters"] == pytest.approx(other["parameters"], rel=1e-6)
    assert one["clv"] == pytest.approx(other["clv"], rel=1e-3)


def triangle(cell=str, first=0, pad=""):
    return [[2001 + c, *map(cell, PAPER_CURVE[first : 7 - c]), *[pad] * c] for c in range(7)]


def by_calendar():
    return [[2001 + c, *[""] * c, *PAPER_CURVE[: 7 - c]] for c in range(7)]


def periods(word="", numbers=range(7)):
    return ",".join(f"{word}{n}" for n in numbers)


TABLES = {
    "long": lambda: table("cohort,tenure,active", paper_table()[::-1]),
    "long, by calendar": lambda: table(
        "Cohort,Year,Subscribers", [(c, c + t, n) for c, t, n in paper_table()]
    ),
    "triangle": lambda: table(f"cohort,{periods()}", triangle()),
    "ragged": lambda: table(
        f"Cohort,{periods('Year ')}", [[c for c in r if c != ""] for r in triangle()]
    ),
    "blank corner": lambda: (
        "Retention\n\n" + table(f",{periods('Y')}", triangle(lambda n: f"{n:,}"))
    ),
    "size by any name": lambda: table(f"cohort,Signed up,{periods('', range(1, 7))}", triangle()),
    "zeros to come": lambda: table(f"cohort,{periods()}", triangle(pad=0)),
    "from 1": lambda: table(f"cohort,{periods('Year ', range(1, 8))}", triangle()),
    "size and percent": lambda: table(
        f"Cohort,Size,{periods('Year ', range(1, 7))}",
        [[row[0], 10000, *row[1:]] for row in triangle(lambda n: f"{n / 100}%", first=1)],
    ),
    "calendar with totals": lambda: table(
        f"Cohort,{periods('', range(2001, 2008))}",
        [*by_calendar(), ["Total", *np.cumsum(PAPER_CURVE[:7])]],
    ),
}


def assert_is_the_papers_table(data):
    (cohorts,) = data.tables.values()
    assert (data.clock.name, data.last_day) == ("year", date(2007, 12, 31))
    assert cohorts.ages.tolist() == [6, 5, 4, 3, 2, 1, 0]
    expected = [PAPER_CURVE[: 7 - c] + [np.nan] * c for c in range(7)]
    assert cohorts.counts == pytest.approx(np.array(expected), nan_ok=True)


@pytest.mark.parametrize("layout", TABLES)
def test_cohort_tables(saved, layout):
    assert_is_the_papers_table(pt.read_subscriptions(saved(TABLES[layout]())))


def test_a_triangle_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Cohort", *range(7)])
    for cohort, *counts in triangle(int, pad=None):
        book.active.append([date(cohort, 1, 1), *counts])
    book.save(tmp_path / "cohorts.xlsx")
    assert_is_the_papers_table(pt.read_subscriptions(tmp_path / "cohorts.xlsx"))


@pytest.mark.parametrize(
    "label", ["{:%Y-%m}", "{:%b %y}", "{:%d/%m/%Y}", "{:%m/%d/%Y}", "{:%B %Y}"]
)
def test_monthly_cohorts_by_any_name(saved, label):
    rows = [(label.format(date(2024, c - 2000, 1)), t, n) for c, t, n in paper_table()]
    data = pt.read_subscriptions(saved(table("cohort,tenure,active", rows)))
    assert (data.clock.name, data.last_day) == ("month", date(2024, 7, 31))


@pytest.mark.parametrize("cells", [(100, 80, 70.5), ("100%", "80%", "70.5%"), (1, 0.8, 0.7050001)])
def test_a_curve_in_shares(saved, cells):
    data = pt.read_subscriptions(saved(table("month,retention", enumerate(cells))))
    assert data.tables[None].counts[0] == pytest.approx([1000, 800, 705])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "cohort,tenure,active\n2001,0,90\n2001,1,70\n2001,2,75\n2002,0,9\n2002,1,8\n",
            "line 4.*'2001' rises from 70 to 75",
        ),
        ("cohort,tenure,active\nA,0,90\nA,1,70\nA,2,60\n", "how long its periods are.*--period"),
        ("cohort,tenure,active\nA,0,90\nA,0,70\n", "two counts"),
        ("year,active\n0,90\n1,70\n", "too few periods"),
        (
            "email,start,end\na,2024-01-01,\nb,2024-03-01,2024-02-01\n",
            "line 3: end '2024-02-01' is before the start",
        ),
        (
            "email,start,end\na,2022-01-01,\nb,2024-03-01,\n",
            "nobody ever left.*active subscribers only",
        ),
        ("email,start,plan\na,2022-01-01,monthly\n", "active subscribers only"),
        (
            "email,start,end,status\na,2022-01-01,,active\nb,2022-01-01,,cancelled\n",
            "line 3.*no end date",
        ),
        ("a,b\n1,2\n", "not laid out in a known way"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(pt.InputError, match=message):
        pt.subscriptions(saved(text))


def relisted(header, cells):
    rows = [(*row[:3], *cells(*row[2:])) for row in subscribers()]
    return table(f"email,start,end,{header}", rows)


LISTS = {
    "no revenue from leavers": lambda: relisted(
        "interval,price", lambda e, i, p: (i, 0 if e else p)
    ),
    "mrr": lambda: relisted("interval,mrr", lambda e, i, p: (i, p / 12 if i == "year" else p)),
    "seats": lambda: relisted("interval,Price per seat,Licenses", lambda e, i, p: (i, p / 4, 4)),
    "offers in names": lambda: relisted(
        "plan,price", lambda e, i, p: (f"{i}ly (2 months free)", p)
    ),
    "daily news": lambda: relisted("plan,price", lambda e, i, p: ("Daily News", p)),
    "still active": lambda: clean_list().replace(",,", ",present,"),
}


@pytest.mark.parametrize("sheet", LISTS)
def test_an_ordinary_list_equals_its_clean_equivalent(saved, engine, sheet):
    found = rows_of(pt.read_subscriptions(saved(LISTS[sheet]()), engine=engine))
    assert [(*row[:4], round(row[4], 6)) for row in found] == subscribers()


def test_money_beside_a_triangle_is_not_its_size(saved):
    rows = [[cohort, 290_000, *counts] for cohort, *counts in triangle()]
    text = table(f"cohort,Starting MRR,{periods('Year ')}", rows)
    assert_is_the_papers_table(pt.read_subscriptions(saved(text)))


@pytest.mark.parametrize("word", ["Month ", ""])
def test_a_triangle_of_milestones(saved, word):
    tenures = (0, 1, 3, 6)
    rows = [[f"2024-0{c + 1}", *(PAPER_CURVE[t] for t in tenures if t < 7 - c)] for c in range(7)]
    data = pt.read_subscriptions(saved(table(f"cohort,{periods(word, tenures)}", rows)))
    assert (data.clock.name, data.last_day) == ("month", date(2024, 7, 31))
    assert data.tables[None].ages.tolist() == [6, 5, 4, 3, 2, 1, 0]
