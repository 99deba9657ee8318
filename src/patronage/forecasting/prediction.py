"""A fit's forecast, with ranges if the plan asks for them."""

from patronage.arrays import Batch, tidy
from patronage.dates import UNIT_DAYS
from patronage.forecasting.auto.fit import AutoFit
from patronage.forecasting.forecaster import Forecast, Forecaster, Scores, Scoring
from patronage.forecasting.plan import Plan
from patronage.forecasting.ranges import Spread
from patronage.summaries.summary import Summary


def predict(fit: Forecaster, summary: Summary, plan: Plan) -> Forecast:
    if not (plan.ranges and summary.has_amounts):
        return fit.forecast(summary, plan)
    spread, price = Spread(), None
    if isinstance(fit, AutoFit):
        spread, price = fit.spread, fit.spending.fixed_price
    table, score, columns = fit.scoring(summary, plan)

    def score_with_ranges(rows: Batch) -> Scores:
        scores = score(rows)
        own = {
            "p_buy": scores.columns["p_buy"],
            "expected_purchases": scores.purchases[:, -1],
            "expected_revenue": scores.revenue[:, -1],
        }
        ranges = spread.customers(own, rows["x"] + 1, plan.settings.level, price)
        return scores._replace(columns={**scores.columns, **ranges})

    columns = [*columns, "revenue_low", "revenue_high", "revenue_variance"]
    forecast = fit.forecast(summary, plan, Scoring(table, score_with_ranges, columns))
    base = summary.engine.row(f"""
        SELECT sum(revenue_variance) / nullif(power(sum(expected_revenue), 2), 0) AS luck,
            sum(expected_revenue * T) / nullif(sum(expected_revenue), 0) AS age
        FROM {forecast.table}""")
    luck, age = tidy(base["luck"] or 0), tidy(base["age"] or 0) * UNIT_DAYS[summary.unit]
    return spread.totals(forecast, luck, age, plan)
