"""Put every question to a valued base, and say why where the data has no answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from patronage.decisions.acquisition import acquisition, recent_cost
from patronage.decisions.base import Answer, Base, Unsupported
from patronage.decisions.cohorts import cohorts
from patronage.decisions.company import Company
from patronage.decisions.joiners import Joiners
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

    customers: str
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
    segments, joiners, company = Segments.of(base), None, None
    found = Decisions(segments.customers)
    found.add(segments.answer())
    if not base.contractual:
        found.add(recency_frequency(base))
    with found.attempt("concentration"):
        found.add(concentration(base))
    with found.attempt("history", "cohorts"):
        found.add(cohorts(base))
    with found.attempt("acquisition", *["acquisition_by"] * bool(questions.by), "company"):
        base.require_amounts()
        joiners, costs = Joiners.of(base, bool(questions.by)), read_costs(base, questions)
        found.add(acquisition(joiners, costs, questions.by))
        company = Company.of(joiners, questions, recent_cost(joiners, costs))
        found.add(company.answer())
    if base.plan.other_discounts:
        with found.attempt("sensitivity"):
            found.add(sensitivity(base, joiners, company))
    if questions.asked and (why := found.summary["unavailable"].get("acquisition")):
        found.notes.append(Note("no_acquisition", f"The acquisition options had no effect. {why}"))
    return found
