import numpy as np
import pandas as pd
import pytest

import patronage as pt
from patronage.models import PURCHASE_MODELS

SPEND = {"p": 6, "q": 4, "gamma": 25}


def group(model, channel, seed, buying=0.0, leaving=0.0, spending=1.0, customers=2500):
    record = PURCHASE_MODELS[model]
    own = dict(record.example)
    for process, shift in (("purchasing", buying), ("dropout", leaving)):
        for name, sign in record.effects[process].items():
            own[name] *= np.exp(sign * shift / len(record.effects[process]))
    fit = pt.from_parameters(model, own, spend=SPEND | {"gamma": 25 * spending})
    log = pt.simulate(fit, customers=customers, seed=seed).to_pandas()
    return log.assign(customer_id=f"{seed}-" + log["customer_id"], channel=channel)


def two_channels(model="pareto-nbd"):
    ads = group(model, "ads", 2, buying=np.log(1.5), leaving=np.log(2), spending=0.7)
    return pd.concat([group(model, "search", 1, customers=3000), ads], ignore_index=True)


@pytest.mark.parametrize("model", ["pareto-nbd", "bg-nbd", "bg-bb"])
def test_planted_effects_are_recovered(model):
    result = pt.value(
        two_channels(model), model=model, covariates="channel", level=0.999, report=False
    )
    effects = {row["acts_on"]: row for row in result.effects.to_pylist()}
    for process, true in {"purchasing": 1.5, "dropout": 2, "spend": 0.7}.items():
        row = effects[process]
        assert (row["level"], row["compared_with"]) == ("ads", "search")
        assert row["ratio_low"] < true < row["ratio_high"], process
        assert not row["ratio_low"] < 1 < row["ratio_high"], process
    assert "lower than with search" in effects["spend"]["in_words"]


def test_a_number_acts_per_standard_deviation():
    log = group("pareto-nbd", "", 1)
    ids = log["customer_id"].unique()
    age = log["customer_id"].map(
        dict(zip(ids, np.random.default_rng(0).normal(40, 10, len(ids)), strict=True))
    )
    log = log.assign(age=age, amount=log["amount"] * 1.03 ** (age - 40))
    (effect,) = (
        e for e in pt.fit(log, "pareto-nbd", covariates="age").effects() if e["acts_on"] == "spend"
    )
    assert effect["ratio"] == pytest.approx(1.03**10, rel=0.04)


def test_the_first_order_decides_and_odd_levels_work(engine, tmp_path):
    log = two_channels()
    later = log["date"] > log.groupby("customer_id")["date"].transform("min")
    noisy = log.assign(channel=log["channel"].mask(later, "email"))
    plain = pt.fit(log, "pareto-nbd", covariates="channel")
    fit = pt.fit(noisy, "pareto-nbd", covariates="channel", engine=engine)
    assert fit.parameters == pytest.approx(plain.parameters, rel=1e-6)

    fit.save(tmp_path / "model.json")
    twins = pd.DataFrame({"customer_id": list("abcd"), "date": "2024-12-01", "amount": 50.0})
    twins["channel"] = ["search", "ads", "it's new", None]
    scored = pt.value(twins, model=tmp_path / "model.json", report=False, engine=engine)
    search, ads, unseen, missing = (row["clv"] for row in scored.customers.to_pylist())
    assert ads < unseen < search
    assert unseen == pytest.approx(missing)


def test_a_column_that_never_repeats_is_refused():
    log = group("pareto-nbd", "", 1, customers=300)
    with pytest.raises(pt.InputError, match="cannot explain anything"):
        pt.fit(log.assign(code="x" + log["customer_id"]), "bg-nbd", covariates="code")
