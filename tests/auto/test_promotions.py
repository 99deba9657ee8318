import numpy as np
import pandas as pd
import pytest
from auto_logs import AS_OF, DAYS, day, shop

import patronage as pt

PAST = [("sale", start, 10) for start in (130, 410, 560, 800, 1000)]
PAST += [("coupon", start, 14) for start in (250, 480, 690, 900)]
PLANNED = [("sale", 1200, 10)]
LIFTS = {"sale": 3.0, "coupon": 1.5}


def calendar(promotions):
    rows = [(kind, day(start), day(start + days - 1)) for kind, start, days in promotions]
    return pd.DataFrame(rows, columns=["kind", "start", "end"])


def april(result):
    return result.tables["forecast"].to_pandas().set_index("month").expected_purchases["2023-04"]


@pytest.fixture(scope="module")
def promoted():
    busy = np.ones(DAYS)
    for kind, start, days in PAST + PLANNED:
        busy[start : start + days] = LIFTS[kind]
    return shop(busy=busy)


@pytest.fixture(scope="module")
def fit(promoted):
    return pt.fit(promoted.past, as_of=AS_OF, promotions=calendar(PAST))


def test_lifts_are_recovered_and_planned_ones_forecast(promoted):
    result = promoted.value(promotions=calendar(PAST + PLANNED))
    assert result.summary["parameters"]["promotion_lifts"] == pytest.approx(LIFTS, rel=0.15)
    bought = promoted.future.drop_duplicates(["customer_id", "date"])
    assert april(result) == pytest.approx((bought.date.dt.month == 4).sum(), rel=0.1)
    assert promoted.monthly_error(result) < 0.6 * promoted.monthly_error(promoted.value())


def test_a_saved_model_takes_a_newer_calendar(promoted, fit, tmp_path):
    fit.save(tmp_path / "model.json")

    def forecast(planned):
        return april(
            promoted.value(model=tmp_path / "model.json", promotions=calendar(PAST + planned))
        )

    usual = forecast([])
    assert forecast(PLANNED) / usual == pytest.approx((20 + 10 * 3) / 30, rel=0.1)
    assert usual < forecast([("never tried", 1200, 10)]) < forecast(PLANNED)


def test_a_calendar_as_people_type_it(promoted, fit, tmp_path):
    lines = ["Our promotions", "", "Campaign;From;Until"]
    lines += [f"{k.title()};{s:%d.%m.%Y};{e:%d.%m.%Y}" for k, s, e in calendar(PAST).to_numpy()]
    (tmp_path / "plan.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    typed = pt.fit(promoted.past, as_of=AS_OF, promotions=tmp_path / "plan.csv")
    assert typed.parameters == fit.parameters


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end\n2021-05-09,2021-05-01\n", "line 2.*before the start"),
        ("kind,start\nsale,2021-05-01\nsale,\n", "blank"),
        ("what,when\nsale,2021-05-01\n", "no start date column"),
        ("start,kind\n" + "".join(f"2021-05-01,k{i}\n" for i in range(101)), "100 kinds"),
    ],
    ids=["backwards", "blank", "no dates", "too many kinds"],
)
def test_a_bad_calendar_is_refused(promoted, tmp_path, text, message):
    (tmp_path / "plan.csv").write_text(text)
    with pytest.raises(pt.InputError, match=message):
        pt.fit(promoted.past, promotions=tmp_path / "plan.csv")


def test_promotions_are_never_silently_ignored(promoted):
    with pytest.raises(pt.InputError, match="needs --model auto"):
        promoted.value(model="bg-nbd", promotions=calendar(PAST))
    with pytest.raises(pt.InputError, match="seen no promotion"):
        promoted.value(model=pt.fit(promoted.past), promotions=calendar(PLANNED))
    notes = promoted.value(promotions=calendar(PLANNED)).summary["notes"]
    assert any("none changes the forecast" in note["message"] for note in notes)
