import json
import math

import pandas as pd
import pytest
from support import run_cli

import patronage as pt

JUNE = "2024-06-30"


def steps(comparison):
    """The amounts by step, having checked that they add up."""
    amounts = {row["step"]: row["amount"] for row in comparison.bridge.to_pylist()}
    old, new = amounts.pop("old"), amounts.pop("new")
    assert (old, new) == (comparison.summary["old"]["clv"], comparison.summary["new"]["clv"])
    assert math.fsum([old, *amounts.values()]) == pytest.approx(new, rel=1e-14)
    return amounts


@pytest.fixture(scope="module")
def old(log, value):
    return value(log, as_of=JUNE, margin=0.4, report=True)


@pytest.fixture(scope="module")
def paid(log):
    """Since June, by those who had bought by then."""
    known = log.groupby("customer_id")["date"].transform("min") <= JUNE
    return log[known & (log["date"] > JUNE)]


def test_each_step_equals_a_count(log, value, old, paid, engine):
    before = old.customers.to_pandas().set_index("customer_id")["clv"]
    erased = before.drop(paid["customer_id"]).idxmax()
    new = value(log[log["customer_id"] != erased], margin=0.4, engine=engine)
    after = new.customers.to_pandas().set_index("customer_id")["clv"]
    comparison = pt.compare(old, new)

    earned = 0.4 * paid.groupby("customer_id")["amount"].sum().reindex(before.index, fill_value=0)
    due = (before * 1.1 ** (184 / 365) - earned * 1.1 ** (92 / 365)).drop(erased)
    surprise = after[due.index] - due
    assert steps(comparison) == pytest.approx(
        {
            "realised": -earned.sum(),
            "time": (due - before + earned).sum(),
            "up": surprise[surprise > 0].sum(),
            "down": surprise[surprise < 0].sum(),
            "missing": -before[erased],
            "joined": after.drop(due.index).sum(),
        }
    )
    assert comparison.movers.to_pylist()[0]["customer_id"] == surprise.abs().idxmax()
    fared = comparison.summary["forecast_check"]
    assert fared["actual_revenue"] == pytest.approx(paid["amount"].sum())
    forecast = old.forecast.to_pandas()["expected_revenue"][:6].sum()
    assert fared["expected_revenue"] == pytest.approx(forecast)


def test_changed_settings_stand_apart(log, value, old):
    new = value(log, margin=0.3, discount=0.15)
    restated = value(log, as_of=JUNE, margin=0.3, discount=0.15)
    found, like_for_like = steps(pt.compare(old, new)), steps(pt.compare(restated, new))
    assert found["settings"] == pytest.approx(restated.summary["clv"] - old.summary["clv"])
    for step in ("realised", "joined", "time"):
        assert found[step] == pytest.approx(like_for_like[step])


def test_a_setting_that_cannot_be_parted_is_said_so(log, value, old):
    comparison = pt.compare(old, value(log, margin=0.4, lifetime="2y"))
    assert "settings" not in steps(comparison)
    assert "The lifetime cap changed too" in comparison.text


def test_on_the_same_data_everything_is_settings(log, value, old):
    assert list(steps(pt.compare(old, value(log, as_of=JUNE, lifetime="2y")))) == ["settings"]
    assert steps(pt.compare(old, old)) == {}


def test_a_forecast_that_has_ended_is_checked_to_its_end(log, value, paid):
    fared = pt.compare(value(log, as_of=JUNE, horizon="3m"), value(log)).summary["forecast_check"]
    assert fared["until"] == "2024-09-30"
    assert fared["actual_revenue"] == pytest.approx(
        paid.loc[paid["date"] < "2024-10", "amount"].sum()
    )


def test_a_moving_window_is_not_read_as_refunds(log, value, old):
    comparison = pt.compare(old, value(log[log["date"] >= "2023"], margin=0.4))
    forecast = old.forecast.to_pandas()["expected_revenue"][:6].sum()
    assert -0.4 * forecast <= steps(comparison)["realised"] < -0.3 * forecast
    assert comparison.summary["forecast_check"] is None


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_saved_result_loads_as_it_was(log, value, tmp_path, format):
    few = log[log["date"] < "2022-10"]
    ids = pd.Series(pd.factorize(few["customer_id"])[0], few.index).map("{:05}".format)
    few = few.assign(customer_id=ids.replace("00007", "=1+1"), channel=ids.str[-1])
    result = value(few, by="channel", margin=0.4)
    loaded = pt.load_result(result.save(tmp_path / "result", format))
    assert (loaded.summary, loaded.text) == (result.summary, result.text)
    assert loaded.fit.parameters == result.fit.parameters
    assert set(loaded.tables) == set(result.tables)
    for name, table in result.tables.items():
        for found, row in zip(loaded.tables[name].to_pylist(), table.to_pylist(), strict=True):
            assert found == pytest.approx(row), name
    assert steps(pt.compare(loaded, result)) == {}


def test_the_command(log, value, old, tmp_path):
    old.save(tmp_path / "june")
    value(log, margin=0.4).save(tmp_path / "december", "parquet")
    assert "Value realised" in run_cli("compare", "june", "december", cwd=tmp_path).stdout
    folder = tmp_path / "patronage-results" / "compare-2024-12-31"
    assert json.loads((folder / "summary.json").read_text())["old"]["clv"] == old.summary["clv"]
    assert (folder / "report.html").exists()
    assert (
        "older one first" in run_cli("compare", "december", "june", cwd=tmp_path, expect=2).stderr
    )


def test_bad_folders_are_refused(log, value, old, tmp_path):
    folder = old.save(tmp_path / "june")
    with pytest.raises(pt.InputError, match="not a result folder"):
        pt.compare(tmp_path, folder)
    with pytest.raises(pt.InputError, match="no amounts"):
        pt.compare(folder, value(log[["customer_id", "date"]]))
    table = folder / "customers.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:100]))
    with pytest.raises(pt.InputError, match="edited or cut"):
        pt.compare(folder, old)
    table.write_text("a,b\n1,2\n")
    with pytest.raises(pt.InputError, match="edited or cut"):
        pt.compare(folder, old)
    table.unlink()
    with pytest.raises(pt.InputError, match=r"customers\.csv"):
        pt.load_result(folder)
