"""A frequency/recency/T table as other libraries leave it."""

import pandas as pd
import pytest

import patronage as pt


@pytest.fixture(scope="module")
def table():
    histories = pt.summarise(pt.simulate(customers=300)).histories.to_pandas()
    return histories.drop(columns="customer_id").set_axis(range(300, 0, -1))


@pytest.mark.parametrize("name", [None, "CustomerNo", "user"])
def test_ids_in_the_index_stay_with_their_rows(table, name):
    given = table.rename_axis(name).assign(count=table["frequency"] + 1)
    result = pt.value(given, model="bg-nbd", time_unit="day", report=False)
    found = {row["customer_id"]: row["purchases"] for row in result.customers.to_pylist()}
    assert found == {str(who): x + 1 for who, x in table["frequency"].items()}


def test_without_ids_none_is_passed_off_as_real(table):
    result = pt.value(table.reset_index(drop=True), model="bg-nbd", time_unit="day", report=False)
    assert result.customers.to_polars()["customer_id"][0] == "history 1"
    assert "--customer" in result.text


def test_a_frequency_that_counts_first_purchases_is_refused(table):
    with pytest.raises(pt.InputError, match="take 1 off"):
        pt.fit(table.assign(frequency=table["frequency"] + 1), "bg-nbd", time_unit="day")


def test_another_librarys_parameters_and_keywords(table):
    purchases = pd.Series({"r": 0.8, "alpha": 40.0, "a": 0.5, "b": 3.0})
    fit = pt.from_parameters("bg-nbd", purchases, spend=pd.Series({"p": 6, "q": 4, "v": 25}))
    assert fit.parameters["gamma"] == 25
    with pytest.raises(pt.InputError, match="no option 'penalizer_coef'"):
        pt.fit(table, "bg-nbd", time_unit="day", penalizer_coef=0.1)
