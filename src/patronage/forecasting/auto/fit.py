"""The fitted `auto` model, and its forecast for a whole base."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from patronage.arrays import Batch, steps
from patronage.dates import UNIT_DAYS, day_number, from_day_number, parse_date
from patronage.errors import InputError
from patronage.fitting.covariates import Covariates
from patronage.fitting.fitter import Estimate
from patronage.fitting.saved_model import Crowd
from patronage.forecasting.auto.buying import VIEWS, Buying, Schedule
from patronage.forecasting.auto.calendar import Calendar, Clock, Promotion
from patronage.forecasting.auto.chance import UNCORRECTED, chance_terms, p_buy
from patronage.forecasting.auto.explanation import explain
from patronage.forecasting.auto.history import Log, customers_of, extras, sample_condition
from patronage.forecasting.auto.periods import Periods
from patronage.forecasting.auto.spending import Spending
from patronage.forecasting.forecaster import NEWCOMER_MONTHS, Forecaster, Newcomer, Scores, Scoring
from patronage.forecasting.plan import Plan
from patronage.forecasting.ranges import Spread
from patronage.forecasting.spend import Spend
from patronage.forecasting.synthetic import simulate_orders
from patronage.forecasting.textbook import require_finite_value
from patronage.models import gamma_gamma
from patronage.models.bg_nbd import MBG_CNBD_K
from patronage.models.pareto_nbd import PARETO_NBD
from patronage.notes import Note
from patronage.reading.log import Orders
from patronage.summaries.inputs import Purchases, summary_of
from patronage.summaries.summary import Summary


def summarise(data: Purchases, as_of: date | None) -> Summary:
    day = as_of or (data.last_day if isinstance(data, Orders) else date.min)
    return summary_of(data, as_of, extras=extras(day))


def usual_spend(codes: Batch, covariates: Covariates, effects: Estimate | None) -> Batch:
    """The column `usual` for `Spending`, if covariates act on spend."""
    if not effects:
        return {}
    return {"usual": np.exp(covariates.design(codes) @ effects.coefficients["spend"])}


@dataclass(frozen=True, repr=False)
class AutoFit(Forecaster):
    calendar: Calendar
    buying: Buying
    spending: Spending
    has_amounts: bool
    days_seen: int
    spend_effects: Estimate | None
    """Of covariates, by Gamma-Gamma."""
    chance: Sequence[float] = UNCORRECTED
    """Coefficients of `p_buy`."""
    spread: Spread = field(default_factory=Spread)

    kind = "auto"

    @property
    def name(self) -> str:
        return "auto"

    @property
    def title(self) -> str:
        return "auto"

    @property
    def traits(self) -> list[str]:
        return self.buying.covariates.names

    @property
    def parameters(self) -> dict[str, Any]:
        calendar, spending = self.calendar, self.spending
        money = {"mean_spend": spending.mean, "spend_drift": float(np.expm1(spending.drift))}
        lifts = {kind: calendar.lift * lift for kind, lift in calendar.kind_lifts.items()}
        return {
            **self.buying.pareto.parameters,
            "k": self.buying.regular.parameters["k"],
            "weights": dict(zip(VIEWS, self.buying.weights, strict=True)),
            "season": list(calendar.season),
            **({"promotion_lifts": lifts} if calendar.promotions else {}),
            **(money | {"spend_season": list(spending.season)} if self.has_amounts else {}),
        }

    @property
    def notes(self) -> list[Note]:
        return list(explain(self.calendar, self.buying, self.spending, self.days_seen))

    def effects(self, level: float = 0.8) -> list[dict[str, Any]]:
        signs, describe = {**PARETO_NBD.effects, **gamma_gamma.EFFECTS}, self._coding.describe
        estimates = filter(None, [self.buying.pareto, self.spend_effects])
        return [row for estimate in estimates for row in describe(estimate, signs, level)]

    def with_promotions(self, promotions: Sequence[Promotion]) -> "AutoFit":
        """The lifts already learnt, applied to another calendar."""
        if not self.calendar.kind_lifts:
            raise InputError(
                "This model has seen no promotion, so it cannot tell what one does. "
                "Fit it anew, with a calendar that includes past ones."
            )
        return replace(self, calendar=replace(self.calendar, promotions=promotions))

    def summary(self, data: Purchases, as_of: date | None) -> Summary:
        summary = summarise(data, as_of)
        if summary.has_amounts != self.has_amounts:
            has, lacks = ("model", "data") if self.has_amounts else ("data", "model")
            raise InputError(f"The {has} has amounts but the {lacks} has none. Fit the model anew.")
        return summary

    def scoring(self, summary: Summary, plan: Plan) -> Scoring:
        self._require_finite(plan)
        engine, periods = summary.engine, Periods(plan, plan.month_days)
        source, as_of = self._coding.encode(engine, summary.table, summary.traits), periods.as_of
        opening = engine.row(f"SELECT min(first_day) AS day FROM {source}")["day"]
        clock = Clock(self.calendar, opening, periods.last_monthly_day)
        sample = self.buying.views(self._sample(summary, source), as_of, clock)
        schedule = Schedule(self.buying, sample, periods.edges, clock)
        months, prices = periods.until(plan.month_days), self.spending.prices(periods.edges)
        near = periods.until(plan.near_future, plan.settings.discount)
        lifetimes = [periods.until(plan.lifetime, rate) for rate in plan.discounts]
        money = np.hstack([months, near, *lifetimes]) * prices[:, None]
        later = float(clock.time(day_number(plan.active_on or plan.start)) - clock.time(as_of))

        def score(rows: Batch) -> Scores:
            customers = self._customers(rows)
            views = self.buying.views(customers, as_of, clock)
            expected = schedule.of(views)
            purchases, revenue = expected.by_customer(months), expected.by_customer(money)
            revenue *= (self.spending.per_purchase(customers, as_of) * rows["kept"])[:, None]
            terms = chance_terms(purchases[:, -1], views, customers)
            chance = np.minimum(p_buy(terms, self.chance, plan.horizon), purchases[:, -1])
            active = np.maximum(self.buying.p_active(views), chance)
            columns = {"p_active": active, "p_buy": chance}
            if plan.active_on:
                columns["p_active_later"] = active * self.buying.staying(views, later)
            return Scores(columns, purchases, *np.hsplit(revenue, [months.shape[1]]))

        columns = ["p_active", "p_buy", *["p_active_later"] * bool(plan.active_on)]
        return Scoring(source, score, columns)

    def newcomer(self, summary: Summary, plan: Plan) -> Newcomer:
        """Customers of the base's mix, each with an average first purchase, in an average year."""
        self._require_finite(plan)
        ends = np.rint(UNIT_DAYS["month"] * np.arange(1, NEWCOMER_MONTHS + 1))
        periods, clock = Periods(plan, ends), Clock(Calendar(), *[day_number(plan.start)] * 2)
        codes: Batch = {}
        if self.traits:
            source = self._coding.encode(summary.engine, summary.table, summary.traits)
            codes = summary.engine.arrays(f"""
                SELECT {", ".join(self._coding.codes)} FROM {source}
                WHERE {summary.sample(2000)} ORDER BY customer_id""")
        size = len(codes["code_0"]) if codes else 1
        usual = usual_spend(codes, self._coding, self.spend_effects)
        relative = usual.get("usual", np.ones(size))
        first = summary.first_amount * relative / relative.mean()
        log = Log(np.arange(size), np.full(size, periods.as_of), first, {**codes, **usual})
        customers = log.customers(periods.as_of)
        # The other views only compare customers, and here there is nobody to compare with.
        textbooks = replace(self.buying, weights=Buying.weights)
        views = textbooks.views(customers, periods.as_of, clock)
        prices = replace(self.spending, season=Spending.season).prices(periods.edges)
        spend = self.spending.per_purchase(customers, periods.as_of) * summary.kept
        own, pulled = (
            Schedule(buying, views, periods.edges, clock).of(views).by_period(spend) + 1e-300
            for buying in (replace(textbooks, doubt=0.0), textbooks)
        )
        # The log shows how newcomers fade for as long as it runs. Only later is that in doubt.
        seen = min(int(np.searchsorted(periods.ahead, self.days_seen)), len(own) - 1)
        revenue = np.append(own[:seen], pulled[seen:] * own[seen] / pulled[seen]) * prices / size
        values = [revenue @ periods.until(plan.lifetime, rate) for rate in plan.discounts]
        return Newcomer(steps(revenue @ periods.until(ends)), np.concatenate(values))

    @property
    def _coding(self) -> Covariates:
        return self.buying.covariates

    def _customers(self, rows: Batch) -> Batch:
        usual = usual_spend(rows, self._coding, self.spend_effects)
        return {**customers_of(rows, self._coding), **usual}

    def _sample(self, summary: Summary, source: str) -> Batch:
        chosen = f"SELECT * FROM {source} WHERE {sample_condition(summary)} ORDER BY customer_id"
        return self._customers(summary.engine.arrays(chosen))

    def _require_finite(self, plan: Plan) -> None:
        if self.buying.dropout_shape <= 1:
            require_finite_value(np.array([plan.lifetime]), plan)

    def simulate(self, crowd: Crowd) -> pa.Table:
        """From the Pareto/NBD within, with amounts as spread out as the log's."""
        spending, estimate = self.spending, None
        if spending.fixed_price is None:
            p, q = 1 / max(spending.within, 1e-4), 2 + 1 / spending.between
            estimate = Estimate({"p": p, "q": q, "gamma": spending.mean * (q - 1) / p})
        spend = Spend(spending.mean, estimate) if self.has_amounts else None
        return simulate_orders(PARETO_NBD, self.buying.pareto.parameters, "day", spend, crowd)

    def to_dict(self) -> dict[str, Any]:
        saved = asdict(self)
        saved["buying"]["covariates"] = self._coding.to_list()
        saved["calendar"]["promotions"] = [
            {"kind": kind, "start": str(from_day_number(start)), "end": str(from_day_number(end))}
            for kind, start, end in self.calendar.promotions
        ]
        return {"time_unit": "day", **saved}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "AutoFit":
        promotions = [
            Promotion(p["kind"], *(day_number(parse_date(p[e], e)) for e in ("start", "end")))
            for p in saved["calendar"]["promotions"]
        ]
        buying = saved["buying"]
        fit = cls(
            Calendar(**saved["calendar"] | {"promotions": promotions}),
            Buying(
                Estimate.from_dict(buying["pareto"]),
                Estimate.from_dict(buying["regular"]),
                Covariates.from_list(buying["covariates"]),
                buying["weights"],
                buying["doubt"],
            ),
            Spending(**saved["spending"]),
            saved["has_amounts"],
            saved["days_seen"],
            saved["spend_effects"] and Estimate.from_dict(saved["spend_effects"]),
            saved["chance"],
            Spread(**saved["spread"]),
        )
        fit._check()
        return fit

    def _check(self) -> None:
        calendar, buying, spending, spread = self.calendar, self.buying, self.spending, self.spread
        sized = [
            (calendar.season, 12),
            (calendar.weekdays, 7),
            (spending.season, 12),
            (spending.coefficients, len(Spending.coefficients)),
            (buying.weights, len(VIEWS)),
            (self.chance, len(UNCORRECTED)),
            (spread.scatter, len(Spread.scatter)),
        ]
        if any(len(values) != size or not np.isfinite(values).all() for values, size in sized):
            raise ValueError("a list has the wrong length, or something other than numbers")
        positive = [
            *calendar.season,
            *calendar.weekdays,
            *spending.season,
            calendar.lift,
        ]
        positive += [*calendar.kind_lifts.values(), spending.prior_purchases, spending.memory]
        positive += [buying.pareto.parameters[name] for name in PARETO_NBD.names]
        positive += [buying.regular.parameters[name] for name in (*MBG_CNBD_K.names, "k")]
        shares = [*buying.weights, *spread.scatter, buying.doubt, 1 - buying.doubt, spending.mean]
        if min(positive) <= 0 or min(shares) < 0:
            raise ValueError("a weight or multiplier is out of range")
