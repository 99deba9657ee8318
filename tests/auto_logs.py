"""Pareto/NBD logs with planted effects, drawn without the product's own simulator."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import hyp2f1

import patronage as pt

START = date(2020, 1, 1)
AS_OF = date(2022, 12, 31)
SEEN = (AS_OF - START).days + 1
DAYS = SEEN + 365
DATES = pd.date_range(START, periods=DAYS)
R, ALPHA, S, BETA = 0.9, 45.0, 0.6, 300.0
P, Q, GAMMA = 6.0, 5.0, 30.0


@dataclass
class Shop:
    """Three years to learn from, and one to be judged on."""

    orders: pd.DataFrame

    @property
    def past(self):
        return self.orders[self.orders.date <= str(AS_OF)]

    @property
    def future(self):
        return self.orders[self.orders.date > str(AS_OF)]

    def value(self, orders=None, **options):
        orders = self.past if orders is None else orders
        return pt.value(orders, **{"as_of": AS_OF, "report": False} | options)

    def judged(self, result):
        """The result's customers, with the revenue that then came from each as `actual`."""
        customers = result.customers.to_pandas().set_index("customer_id")
        actual = self.future.groupby("customer_id").amount.sum()
        return customers.assign(actual=actual.reindex(customers.index, fill_value=0))

    def monthly_error(self, result):
        actual = self.future.groupby(self.future.date.dt.month).amount.sum().to_numpy()
        months = result.tables["forecast"].to_pandas()
        return np.abs(months.expected_revenue - actual).sum() / actual.sum()

    def true_forecast(self):
        """By the formulas of Fader and Hardie's Pareto/NBD note, at the true parameters."""
        past = self.past.groupby(["customer_id", "date"]).amount.sum().reset_index()
        each = past.groupby("customer_id").agg(
            n=("date", "size"), first=("date", "min"), last=("date", "max"), paid=("amount", "sum")
        )
        x, t_x = each.n - 1, (each["last"] - each["first"]).dt.days
        age = (pd.Timestamp(AS_OF) - each["first"]).dt.days
        shape = R + S + x

        def tail(t):
            scale = (BETA + age) ** S * ((ALPHA + age) / (BETA + t)) ** (R + x) / (BETA + t) ** S
            return scale * hyp2f1(shape, R + x, shape + 1, (BETA - ALPHA) / (BETA + t))

        alive = 1 / (1 + S / shape * (tail(t_x) - tail(age)))
        days = (BETA + age) / (S - 1) * (1 - ((BETA + age) / (BETA + age + 365)) ** (S - 1))
        spend = P * (GAMMA + each.paid) / (P * each.n + Q - 1)
        return alive * (R + x) / (ALPHA + age) * days * spend


def shop(customers=4000, seed=1, busy=None, drift=0.0, premium=None):
    """`busy` multiplies each day's rate; `premium` is (rate, spend) for a third of them."""
    rng = np.random.default_rng(seed)
    busy = np.ones(DAYS) if busy is None else np.asarray(busy)
    chosen = rng.random(customers) < 1 / 3
    faster, dearer = (np.where(chosen, factor, 1.0) for factor in premium or (1, 1))
    joined = rng.uniform(0, SEEN, customers)
    life = np.minimum(
        rng.exponential(1 / (rng.gamma(S, 1 / BETA, customers) + 1e-12)), DAYS - joined
    )
    rate = rng.gamma(R, 1 / ALPHA, customers) * faster * busy.max()
    who = np.repeat(np.arange(customers), rng.poisson(rate * life))
    day = (joined[who] + rng.random(len(who)) * life[who]).astype(int)
    kept = rng.random(len(who)) < busy[day] / busy.max()
    who, day = np.append(np.arange(customers), who[kept]), np.append(joined.astype(int), day[kept])
    amount = rng.gamma(P, (dearer / rng.gamma(Q, 1 / GAMMA, customers))[who])
    orders = {
        "customer_id": [f"c{number:06}" for number in who],
        "date": DATES[day],
        "amount": (amount * (1 + drift) ** (day / 365)).round(2) + 0.01,
        "plan": np.where(chosen, "premium", "basic")[who],
    }
    return Shop(pd.DataFrame(orders))


def day(number):
    return START + timedelta(days=int(number))
