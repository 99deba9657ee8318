"""The customers of an order log as a `Base`, each judged against their own buying rhythm."""

from patronage.dates import UNIT_DAYS, YEAR, day_number
from patronage.decisions.base import ACTIVITIES, Base, Unsupported
from patronage.decisions.order_history import order_timeline
from patronage.engines.base import number
from patronage.forecasting.worth import Valuation
from patronage.reading.log import Orders

WORRYING = 0.2
"""The least chance of no purchase within the horizon that puts a customer at risk."""
JUST_BOUGHT = 14
"""Days. Nobody wants to win back a customer who has only just ordered."""
GONE = 0.1
"""Below this chance of being active, a customer is not slipping away but has left."""


def buyers(valuation: Valuation, by: str | None) -> Base:
    data, summary = valuation.data, valuation.summary
    if isinstance(data, Orders):
        assert summary.as_of
        span, silent = "last_day - first_day", f"{day_number(summary.as_of)} - last_day"
    else:
        days = number(UNIT_DAYS[summary.unit])
        span, silent = f"t_x * {days}", f"CAST(round((T - t_x) * {days}) AS INT)"
    rhythms = f"""
        SELECT *, {span} AS span, {silent} AS days_silent,
            greatest(0, 1 - p_buy) AS chance_of_loss,
            CAST({span} AS DOUBLE) / greatest(purchases - 1, 1) AS usual_gap_days
        FROM {valuation.table} AS valued"""
    customers = f"""(
        SELECT *, {f"trait_{summary.traits.index(by)}" if by else "''"} AS label, 1 AS joined,
            CASE WHEN gross <= {number(summary.ceiling)} THEN 1 ELSE 0 END AS usual,
            greatest(revenue, 0) * {YEAR} / greatest(span + usual_gap_days, {YEAR})
                AS yearly_revenue,
            CASE WHEN p_active < {number(GONE)} OR days_silent > usual_gap_days + {YEAR}
                    THEN {ACTIVITIES.index("lapsed")}
                WHEN purchases = 1 THEN {ACTIVITIES.index("one-time")}
                WHEN chance_of_loss >= {number(WORRYING)}
                    AND days_silent >= least(usual_gap_days, {JUST_BOUGHT})
                    THEN {ACTIVITIES.index("at risk")}
                ELSE {ACTIVITIES.index("active")} END AS activity
        FROM ({rhythms}) AS rhythms)"""
    return Base(
        summary.engine,
        customers,
        valuation.plan,
        count=summary.customers,
        revenue=summary.revenue,
        clv=valuation.totals["clv"],
        present_values=valuation.forecast.present_values,
        margin=valuation.margin,
        first_amount=summary.first_amount * summary.kept,
        newcomer=valuation.newcomer,
        timeline=order_timeline(data, summary, valuation.forecast)
        if isinstance(data, Orders)
        else Unsupported("A frequency/recency/T table does not say when each order came."),
        reason=_reason(valuation.plan.settings.horizon.words),
        evidence=("usual_gap_days", "days_silent"),
        has_amounts=summary.has_amounts,
        own_margins=valuation.uses_costs,
    )


def _reason(horizon: str) -> str:
    def days(column: str) -> str:
        unit = f"CASE WHEN round({column}) = 1 THEN ' day' ELSE ' days' END"
        return f"CAST(CAST(round({column}) AS INT) AS STRING), {unit}"

    gap = days("usual_gap_days")
    return f"""concat(
        CASE WHEN purchases = 2 THEN concat('Bought twice, ', {gap}, ' apart')
            ELSE concat('Bought ', CAST(purchases AS STRING), ' times, about every ', {gap}) END,
        CASE WHEN days_silent > usual_gap_days
            THEN concat(', but has been silent for ', {days("days_silent")}, '.')
            ELSE concat(', most recently ', {days("days_silent")}, ' ago. Of such customers, ',
                CAST(CAST(round(100 * chance_of_loss) AS INT) AS STRING),
                '% buy nothing in the next {horizon}.')
        END)"""
