import numpy as np
import pandas as pd
import pytest

import patronage as pt


@pytest.fixture(scope="module")
def joined(log):
    firsts = log.sort_values("date").groupby("customer_id").first()
    return firsts.assign(month=firsts["date"].dt.to_period("M"))


@pytest.fixture(scope="module")
def spend(joined):
    """Exactly 90 for each customer from search and 30 for each from social, by the month."""
    costs = joined.assign(spend=joined["channel"].map({"Search": 90, "Social": 30}))
    table = costs.groupby(["month", "channel"], as_index=False)["spend"].sum()
    return table.assign(month=table["month"].dt.start_time, channel=table["channel"].str.upper())


def test_values_at_joining_equal_each_order_discounted_on_its_own(log, joined, value, engine):
    result = value(log, by="channel", margin=0.4, discount=0.2, engine=engine)
    years = (log["date"] - log["customer_id"].map(joined["date"])).dt.days / 365
    past = (0.4 * log["amount"] / 1.2**years).groupby(log["customer_id"]).sum()
    age = (log["date"].max() - joined["date"]).dt.days / 365
    whole = past + result.customers.to_pandas().set_index("customer_id")["clv"] / 1.2**age

    cohorts = result.acquisition.to_pandas()
    np.testing.assert_allclose(cohorts["value"], whole.groupby(joined["month"]).mean(), rtol=0.004)
    assert not cohorts["existing"].any()
    groups = result.acquisition_by.to_pandas().set_index("group").sort_index()
    np.testing.assert_allclose(groups["value"], whole.groupby(joined["channel"]).mean(), rtol=0.003)
    realised = past.groupby(joined["channel"]).sum() / whole.groupby(joined["channel"]).sum()
    np.testing.assert_allclose(groups["share_realised"], realised, rtol=0.003)


def test_payback_is_the_month_in_which_a_cohort_covered_its_cost(log, joined, value):
    rows = log[log["customer_id"].map(joined["month"]) == "2022-01"]
    running = rows.groupby(rows["date"].dt.to_period("M"))["amount"].sum().cumsum()
    cost = 0.5 * running[["2022-05", "2022-06"]].mean() / rows["customer_id"].nunique()
    result = value(log, margin=0.5, discount=0, lifetime="5y", cac=cost)
    assert result.acquisition.to_pylist()[0]["payback_month"] == 5

    for cac, month, words in ((1, 0, "at once"), (1e6, None, "never paid back")):
        result = value(log, margin=0.5, cac=cac)
        assert result.summary["acquisition"]["payback_month"] == month
        assert {row["payback_month"] for row in result.acquisition.to_pylist()} == {month}
        assert words in result.text


def test_a_lifetime_cap_counts_from_the_day_of_joining(log, joined, value):
    result = value(log, discount=0, lifetime="12m")
    rows = log[log["customer_id"].map(joined["month"]) == "2022-01"]
    first_year = rows.loc[rows["date"] < "2023-02", "amount"].sum() / rows["customer_id"].nunique()
    assert result.acquisition.to_pylist()[0]["value"] == pytest.approx(first_year)


def test_no_margin_means_no_payback(log, value):
    result = value(log)
    new = result.summary["acquisition"]
    assert new["most_worth_paying"] is new["value_over_cost"] is new["payback_month"] is None
    assert "--margin" in new["missing"]
    assert "payback_month" not in result.acquisition.columns
    assert result.summary["company"]["future_cost"] == 0


def test_marketing_spend_gives_each_group_its_cost(log, joined, spend, value, engine, tmp_path):
    extra = pd.DataFrame(
        [("2024-03-01", "radio", 500), ("2025-02-01", "SEARCH", 7777)], columns=spend.columns
    )
    table = pd.concat([spend.astype({"month": str}), extra])
    table.to_csv(tmp_path / "spend.csv", sep=";", index=False, header=["Date", "Channel", "Cost"])
    result = value(
        log, by="channel", margin=0.4, marketing_spend=tmp_path / "spend.csv", engine=engine
    )
    groups = result.acquisition_by.to_pandas().set_index("group")
    assert groups["cost"].to_dict() == pytest.approx({"Search": 90, "Social": 30})
    np.testing.assert_allclose(groups["value_over_cost"], groups["value"] / groups["cost"])
    last_year = spend.loc[spend["month"] >= "2024", "spend"].sum() + 500
    cost = last_year / (joined["date"] >= "2024").sum()
    assert result.summary["acquisition"]["cost"] == pytest.approx(cost)
    notes = {note["reason"]: note["message"] for note in result.summary["notes"]}
    assert "7,777.00" in notes["spend_outside"]
    assert "500.00" in notes["spend_unmatched"]


def test_a_month_that_the_spend_covers_in_part_has_no_cost(log, joined, value):
    daily = pd.DataFrame({"date": pd.date_range("2024-03-20", "2024-05-31"), "spend": 100})
    result = value(log, marketing_spend=daily)
    costs = result.acquisition.to_pandas().set_index("cohort")["cost"].dropna()
    sizes = joined["month"].value_counts()
    expected = {"2024-04": 3000 / sizes["2024-04"], "2024-05": 3100 / sizes["2024-05"]}
    assert costs.to_dict() == pytest.approx(expected)


def test_many_groups_are_cut_to_the_largest_and_keep_their_text(log, value):
    number = pd.factorize(log["customer_id"])[0]
    names = np.where(number % 2, "O'Neil; --", (number % 400).astype(str))
    names = np.where(number % 10 == 1, "o'neil; --", np.where(number % 10 == 2, "", names))
    groups = value(log.assign(channel=names), by="channel").acquisition_by.to_pandas()
    assert (len(groups), groups["customers"].sum()) == (51, 3000)
    assert groups["group"][:3].tolist() == ["O'Neil; --", "(other)", "(blank)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cac": "12 euros"}, "plain number"),
        ({"cac": -1}, "0 or more"),
        ({"new_customers": "nan"}, "plain number"),
        ({"growth": "15"}, "like 10%"),
        ({"by": "colour"}, "colour"),
        ({"cac": 1, "marketing_spend": "spend.csv"}, "not both"),
        ({"marketing_spend": "nowhere.csv"}, "nowhere.csv"),
        (
            {"marketing_spend": pd.DataFrame({"date": ["2024-01-01"], "clicks": [5]})},
            "date and spend",
        ),
        (
            {"marketing_spend": pd.DataFrame({"date": ["2019-01-01"], "spend": [5]})},
            "no whole month",
        ),
    ],
)
def test_bad_questions_are_refused(log, value, options, message):
    with pytest.raises(pt.InputError, match=message):
        value(log, **options)
