"""Run every model and rule of thumb at each cut-off, and keep only their sums."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from patronage.backtesting import spend_checks
from patronage.backtesting.entrants import enter_model
from patronage.backtesting.heuristics import Heuristics
from patronage.backtesting.holdout import Holdout, hold_out
from patronage.backtesting.schedule import Schedule
from patronage.backtesting.scores import Card, Row
from patronage.errors import FitError, InputError
from patronage.forecasting.plan import NEAR_FUTURE, Plan
from patronage.forecasting.training import Recipe
from patronage.models import PURCHASE_MODELS
from patronage.progress import step
from patronage.reading.log import Orders
from patronage.settings import Settings
from patronage.summaries.orders import forget, summarise_orders, with_ledger


@dataclass
class Round:
    """What one cut-off showed."""

    holdout: Holdout
    cards: list[Card] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """Why a model has no card."""
    hiatus: int = 0
    other_count: list[Card] = field(default_factory=list)
    """This and the rest are for the latest cut-off only. The repeat rule, counting periods."""
    groups: list[Row] = field(default_factory=list)
    spend_bands: list[Row] = field(default_factory=list)
    independence: list[Row] = field(default_factory=list)
    spend_models: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Study:
    orders: Orders
    recipes: Sequence[Recipe]
    schedule: Schedule
    settings: Settings
    period: str
    zero_inactive: bool = False
    spend_models: bool = True
    """Whether to fit a spend model to each frequency band."""

    def run(self) -> list[Round]:
        """Raises the first model's reason if no model can be fitted at any cut-off."""
        with with_ledger(self.orders, self.schedule.end) as orders:
            longest_first = list(self._plans())[::-1]
            play = replace(self, orders=orders)._round
            rounds = orders.engine.side_by_side(play, longest_first)[::-1]
        if all(len(each.problems) == len(self.recipes) for each in rounds):
            reason = next(iter(rounds[-1].problems.values()))
            raise FitError(
                f"No model can be fitted to the orders up to {self.schedule.cutoffs[-1]}; a later "
                f"--cutoff or a shorter --horizon leaves more to fit on. {reason}"
            )
        return rounds

    @property
    def value_settings(self) -> Settings:
        """Undiscounted and uncapped, some methods' values would be infinite."""
        settings = replace(self.settings, horizon=self.schedule.horizon)
        endless = not settings.discount and not settings.lifetime
        return replace(settings, lifetime=NEAR_FUTURE) if endless else settings

    def _plans(self) -> Iterator[Plan]:
        *earlier, latest = self.schedule.cutoffs
        # Lifetime values are shown for the latest cut-off alone, so the others need not find them.
        horizon_only = replace(self.value_settings, discount=0, lifetime=self.schedule.horizon)
        yield from (Plan(cutoff, horizon_only) for cutoff in earlier)
        yield Plan(latest, self.value_settings)

    def _round(self, plan: Plan) -> Round:
        step(f"Backtesting from {plan.start}")
        orders, latest = self.orders, plan.start == self.schedule.cutoffs[-1]
        found = Round(hold_out(orders, plan, self.period))
        named = [PURCHASE_MODELS.get(recipe.model) for recipe in self.recipes]
        if any(model and model.needs_gaps for model in named):
            summarise_orders(orders, plan.start, gaps=True)  # Serves the other models too.
        for recipe in self.recipes:
            try:
                found.cards.append(self._judge(recipe, found.holdout, latest))
            except (FitError, InputError) as error:
                found.problems[recipe.model] = str(error).removeprefix(f"{orders.name}: ")
        clocks = sorted({bool(model and model.discrete) for model in named})
        self._add_rules(found, clocks, latest)
        if latest and orders.has_amounts:
            self._check_spend(found, clocks)
        orders.engine.drop(found.holdout.table)
        forget(orders, plan.start)
        return found

    def _judge(self, recipe: Recipe, holdout: Holdout, detailed: bool) -> Card:
        entrant = enter_model(recipe.train(self.orders, holdout.plan.start), self.orders, holdout)
        try:
            return Card.of(entrant, holdout, detailed)
        finally:
            self.orders.engine.drop(entrant.table)

    def _add_rules(self, found: Round, clocks: list[bool], latest: bool) -> None:
        """`clocks` says whether the models count periods. The rules count as the first does."""
        holdout, heuristics = found.holdout, Heuristics.apply(found.holdout)
        activity = heuristics.activity_rules(clocks[0], self.zero_inactive)
        entrants = [heuristics.repeat(clocks[0]), *activity]
        found.cards += [Card.of(entrant, holdout, latest) for entrant in entrants]
        found.hiatus = heuristics.hiatus
        if latest:
            found.other_count = [Card.of(heuristics.repeat(c), holdout, True) for c in clocks[1:]]
            found.groups = list(heuristics.groups())
        self.orders.engine.drop(heuristics.table)

    def _check_spend(self, found: Round, clocks: list[bool]) -> None:
        for in_periods in clocks:
            period = self.period if in_periods else None
            summary = summarise_orders(self.orders, found.holdout.plan.start, period=period)
            bands, independence = spend_checks.spend_by_frequency(summary)
            found.spend_bands += bands
            found.independence.append(independence)
            if self.spend_models:
                found.spend_models += spend_checks.separate_spend_models(summary, found.holdout)
