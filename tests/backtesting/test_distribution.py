import numpy as np
import pyarrow as pa
import pytest

from patronage.backtesting.distribution import Measure, distributions

DECILES = np.arange(1, 10) / 10


def test_summaries_match_numpy(engine):
    rng = np.random.default_rng(3)
    money = rng.lognormal(3, 2, 20_000) * (rng.random(20_000) < 0.75)
    columns = {"money": money, "visits": rng.poisson(4, 20_000), "paid": rng.poisson(money)}
    measures = {"money": Measure("money", 20, "paid"), "visits": Measure("visits")}
    found = distributions(engine, engine.upload(pa.table(columns)), measures)

    assert found["visits"].quantile(DECILES) == pytest.approx(
        np.quantile(columns["visits"], DECILES)
    )
    assert found["money"].quantile(DECILES) == pytest.approx(np.quantile(money, DECILES), rel=1e-3)
    assert (found["money"].mean, found["money"].sd) == pytest.approx(
        (money.mean(), money.std(ddof=1))
    )
    top = columns["paid"][np.argsort(-money)[:2000]].sum()
    assert found["money"].payoff_of_top_tenth() == pytest.approx(top, rel=1e-4)


def test_tied_customers_share_the_top_tenth(engine):
    table = engine.upload(pa.table({"rank": [5.0] * 4 + [0.0] * 16, "paid": [8.0] + [0.0] * 19}))
    found = distributions(engine, table, {"rank": Measure("rank", payoff="paid")})
    assert found["rank"].payoff_of_top_tenth() == 4
