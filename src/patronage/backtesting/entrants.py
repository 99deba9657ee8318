"""Models and rules of thumb, brought into one shape so that one judge scores them all."""

from dataclasses import dataclass, field

from patronage.arrays import Array
from patronage.backtesting.holdout import Holdout
from patronage.backtesting.rules import ACTIVE_ABOVE
from patronage.engines.base import number
from patronage.forecasting.forecaster import Forecaster
from patronage.reading.log import Orders

NOT_GIVEN = "CAST(NULL AS DOUBLE)"


@dataclass(frozen=True)
class Entrant:
    name: str
    title: str
    kind: str
    """`model` or `rule`."""
    in_periods: bool
    """Whether it counts periods with a purchase, not purchases."""
    table: str
    """A FROM clause with the columns of `beside_actuals`."""
    months: dict[str, Array] = field(default_factory=dict)
    """`expected_purchases` and `expected_revenue`. Without them, the total is spread evenly."""
    has_value: bool = True


def beside_actuals(
    in_periods: bool,
    purchases: str,
    revenue: str,
    active: str = NOT_GIVEN,
    p_buy: str = NOT_GIVEN,
    clv: str = NOT_GIVEN,
) -> str:
    """The columns that are judged, from SQL over a holdout's table. `active` is 0 or 1."""
    return f"""x AS frequency, next_{"periods" if in_periods else "purchases"} AS actual_purchases,
        next_revenue AS actual_revenue, {purchases} AS expected_purchases,
        {revenue} AS expected_revenue, {active} AS active, {p_buy} AS p_buy, {clv} AS clv"""


def enter_model(fit: Forecaster, orders: Orders, holdout: Holdout) -> Entrant:
    """The caller drops the entrant's table."""
    plan, engine = holdout.plan, orders.engine
    summary = fit.summary(orders, plan.start)
    forecast = fit.forecast(summary, plan)
    columns = beside_actuals(
        summary.discrete,
        "expected_purchases",
        "expected_revenue",
        f"CASE WHEN p_active > {number(ACTIVE_ABOVE)} THEN 1e0 ELSE 0e0 END",
        "p_buy",
        f"{number(plan.settings.margin_share)} * present_value",
    )
    table = engine.keep(f"""
        SELECT {columns} FROM {holdout.table} JOIN (
            SELECT customer_id, expected_purchases, expected_revenue, p_active, p_buy, present_value
            FROM {forecast.table}
        ) AS forecast USING (customer_id)""")
    engine.drop(forecast.table)
    return Entrant(fit.name, fit.title, "model", summary.discrete, table, forecast.months)
