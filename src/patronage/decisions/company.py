"""The whole company: today's customers and, kept apart, those yet to be won."""

from dataclasses import dataclass

import numpy as np

from patronage.arrays import Array, steps
from patronage.decisions.base import Answer, Unsupported
from patronage.decisions.joiners import MONTH, Joiners
from patronage.decisions.questions import Questions
from patronage.notes import counted


@dataclass(frozen=True)
class Company:
    joiners: Joiners
    questions: Questions
    rate: float
    """New customers a month, at the start."""
    cost: float | None

    @classmethod
    def of(cls, joiners: Joiners, questions: Questions, cost: float | None) -> "Company":
        rate = joiners.arrivals.rate if questions.new_customers is None else questions.new_customers
        if rate is None:
            raise Unsupported(
                "The data is too short to tell how many customers join a month. "
                "Give --new-customers."
            )
        return cls(joiners, questions, rate, cost)

    def future(self, discount: int, margin: float, charged: bool) -> tuple[float, float]:
        """Future customers' value net of their cost, and that cost, at a discount's position."""
        plan = self.joiners.base.plan
        years = (np.arange(len(self._daily)) + 0.5) / MONTH / 12
        customers = float(self._daily @ (1 + plan.discounts[discount]) ** -years)
        cost = customers * (self.cost or 0) * charged
        return customers * margin * float(self.joiners.prospect.values[discount]) - cost, cost

    @property
    def _daily(self) -> Array:
        days = np.arange(self.joiners.base.plan.days(self.questions.acquire_for)) + 0.5
        return np.asarray(self.rate / MONTH * (1 + self.questions.growth) ** (days / MONTH / 12))

    def answer(self) -> Answer:
        base, curve = self.joiners.base, self.joiners.prospect.cumulative
        ages = (base.plan.month_days[:, None] - np.arange(len(self._daily)) - 0.5) / MONTH
        spent = np.interp(ages, np.arange(len(curve)), curve, left=0)
        existing, new = base.past.forecast.sum(axis=0), steps(spent @ self._daily)
        months = {
            "month": base.plan.months,
            "existing_revenue": existing,
            "new_customers": steps((ages > 0) @ self._daily),
            "new_customer_revenue": new,
            "total_revenue": existing + new,
        }
        future, cost = self.future(0, base.margin, base.knows_margin)
        tested = self.joiners.arrivals.backtest()
        summary = {
            "existing_value": base.clv,
            "future_value": future,
            "future_cost": cost,
            "value": base.clv + future,
            "existing_revenue": float(existing.sum()),
            "new_customer_revenue": float(new.sum()),
            "revenue": float(existing.sum() + new.sum()),
            "new_customers_per_month": self.rate,
            "growth": self.questions.growth,
            "acquire_for": str(self.questions.acquire_for),
            "assumption": self._assumption(),
            "backtest": self._record(tested),
        }
        tables = {"company": base.table(months)}
        if len(tested["cutoff"]):
            tables["acquisition_backtest"] = base.table(tested)
        return Answer(tables, {"company": summary})

    def _assumption(self) -> str:
        asked, arrivals = self.questions, self.joiners.arrivals
        if asked.new_customers is None and arrivals.closed:
            return (
                f"Next to nobody has joined since {arrivals.months[arrivals.busy][-1]}, so no "
                "future customers are counted. Give --new-customers to add some."
            )
        source = "as given"
        if asked.new_customers is None:
            source = f"the average of the last {len(arrivals.basis)} whole months"
        trend = f", changing by {asked.growth * 100:+.3g}% a year," * bool(asked.growth)
        charged = self.cost is not None and self.joiners.base.knows_margin
        rate = f"{self.rate:,.0f}" if self.rate >= 10 else f"{self.rate:.2g}"
        return (
            f"New customers keep coming at {rate} a month ({source}){trend} for "
            f"{asked.acquire_for.words}, each like the recent ones. Their value is "
            f"{'after' if charged else 'before'} the cost of winning them."
        )

    def _record(self, tested: dict[str, Array]) -> str | None:
        if not len(tested["cutoff"]) or self.questions.new_customers is not None:
            return None
        cutoff, months, expected, actual, error = (column[-1] for column in tested.values())
        if not expected and not actual:
            return None
        miss = f" ({abs(error):.0%} too {'many' if error > 0 else 'few'})"
        return (
            f"On {cutoff} the same rule would have expected {counted(expected, 'new customer')} "
            f"in {counted(months, 'month')}; {actual:,} came{miss * bool(abs(error) >= 0.005)}."
        )
