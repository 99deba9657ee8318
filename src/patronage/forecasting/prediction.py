"""A fit's forecast, with everything else that the plan asks for."""

from patronage.forecasting.forecaster import Forecast, Forecaster
from patronage.forecasting.plan import Plan
from patronage.summaries.inputs import Purchases
from patronage.summaries.summary import Summary


def predict(fit: Forecaster, data: Purchases, summary: Summary, plan: Plan) -> Forecast:
    return fit.forecast(summary, plan)
