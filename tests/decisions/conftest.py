import pandas as pd
import pytest

import patronage as pt


@pytest.fixture(scope="session")
def log():
    """Three years of orders. Customers from search spend three times as much as the others."""
    orders = pt.simulate("pareto-nbd", customers=3000, seed=3).to_pandas()
    orders.columns = ["customer_id", "date", "amount"]
    orders["date"] = pd.to_datetime(orders["date"])
    search = pd.factorize(orders["customer_id"], sort=True)[0] % 3 == 0
    orders["channel"] = pd.Series(search).map({True: "Search", False: "Social"})
    orders.loc[search, "amount"] *= 3
    return orders


@pytest.fixture(scope="session")
def value():
    """A quick run that still answers every question."""

    def run(orders, **options):
        cost = {} if "marketing_spend" in options else {"cac": 40}
        return pt.value(orders, **{"model": "bg-nbd", "report": False, **cost, **options})

    return run
