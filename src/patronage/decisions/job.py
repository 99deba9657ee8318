"""Put every question to a valued base, and say why where the data has no answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from patronage.decisions.acquisition import acquisition, offer, recent_cost
from patronage.decisions.base import Answer, Base, Unsupported
from patronage.decisions.cohorts import cohorts
from patronage.decisions.company import Company
from patronage.decisions.joiners import Joiners, Prospect
from patronage.decisions.marketing import read_costs
from patronage.decisions.questions import Questions
from patronage.decisions.ranking import concentration
from patronage.decisions.recency import recency_frequency
from patronage.decisions.segments import Segments
from patronage.decisions.sensitivity import sensitivity
from patronage.engines.table import Table
from patronage.notes import Note
from patronage.progress import step


@dataclass
class Decisions:
    """The tables, summary keys and notes to add to a result."""

    customers: str | None = None
    """The base's FROM clause, with each customer's `segment`."""
    tables: dict[str, Table] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=lambda: {"unavailable": {}})
    notes: list[Note] = field(default_factory=list)

    def add(self, answer: Answer) -> None:
        self.tables |= answer.tables
        self.summary |= answer.summary
        self.notes += answer.notes

    @contextmanager
    def attempt(self, *tables: str) -> Iterator[None]:
        try:
            yield
        except Unsupported as why:
            missing = (name for name in tables if name not in self.tables)
            self.summary["unavailable"] |= dict.fromkeys(missing, str(why))


def decide(base: Base, questions: Questions) -> Decisions:
    step("Working out segments, cohorts and acquisition")
    found, prospect, company = Decisions(), None, None
    with found.attempt("segments"):
        segments = Segments.of(base)
        found.customers = segments.customers
        found.add(segments.answer())
        with found.attempt("concentration"):
            found.add(concentration(base))
    if not base.contractual:
        found.add(recency_frequency(base))
    with found.attempt("history", "cohorts"):
        found.add(cohorts(base))
    with found.attempt("acquisition", *["acquisition_by"] * bool(questions.by), "company"):
        base.require_amounts()
        prospect = Prospect.of(base)
        if isinstance(base.timeline, Unsupported):
            found.add(offer(base, prospect, questions.cac))
        joiners, costs = Joiners.of(base, bool(questions.by)), read_costs(base, questions)
        prospect = joiners.prospect
        found.add(acquisition(joiners, costs, questions.by))
        company = Company.of(joiners, questions, recent_cost(joiners, costs))
        found.add(company.answer())
    if base.plan.other_discounts:
        with found.attempt("sensitivity"):
            found.add(sensitivity(base, prospect, company))
    offered = "acquisition" in found.summary
    if (replace(questions, cac=None) if offered else questions).asked and (
        why := found.summary["unavailable"].get("acquisition")
    ):
        found.notes.append(Note("no_acquisition", f"The acquisition options had no effect. {why}"))
    return found
