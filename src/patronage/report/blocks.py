"""What a page is made of. All text here is plain text: the template escapes it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from patronage.report.chart import Chart

Row = dict[str, Any]
MISSING = "\N{EN DASH}"


class Finding(NamedTuple):
    """One answer on the first screen: a topic, a sentence, and what qualifies it."""

    topic: str
    answer: str
    detail: str = ""

    @property
    def pieces(self) -> list[str]:
        """The answer's words and figures by turns."""
        return re.split(r"(\d(?:[\d,.]*\d)?%?)", self.answer)


class Column(NamedTuple):
    key: str
    heading: str
    show: Callable[[Any], str] = str
    """Columns shown by `str` are text, and the others figures."""


@dataclass(frozen=True)
class Listing:
    """A table, already in words."""

    title: str
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    caption: str = ""
    folded: bool = False

    @classmethod
    def of(
        cls,
        title: str,
        rows: Sequence[Mapping[str, Any]],
        columns: Iterable[Column],
        caption: str = "",
        folded: bool = False,
    ) -> "Listing | None":
        """Columns with nothing in them are left out, and a table with no rows is no table."""
        shown = [c for c in columns if any(row.get(c.key) is not None for row in rows)]
        cells = [
            [MISSING if row.get(c.key) is None else c.show(row[c.key]) for c in shown]
            for row in rows
        ]
        headings, numeric = [c.heading for c in shown], [c.show is not str for c in shown]
        return cls(title, headings, numeric, cells, caption, folded) if shown else None


class Points(NamedTuple):
    title: str
    sentences: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.sentences)


class Slider(NamedTuple):
    name: str
    label: str
    stops: list[str]
    start: int


class Controls(NamedTuple):
    """Sliders over precomputed figures. `cases` has a list of them for each "stop,stop"."""

    sliders: list[Slider]
    labels: list[str]
    cases: dict[str, list[str]]

    @property
    def first(self) -> list[str]:
        return self.cases[",".join(str(slider.start) for slider in self.sliders)]


Block = str | Chart | Listing | Points | Controls


class Section:
    def __init__(self, title: str, *blocks: Block | None) -> None:
        self.title = title
        self.blocks = [block for block in blocks if block]


class Document:
    """Findings and sections that have nothing to say are left out."""

    def __init__(
        self,
        title: str,
        dateline: str,
        headline: str,
        findings: Iterable[Finding | None],
        sections: Iterable[Section],
    ) -> None:
        self.title, self.dateline, self.headline = title, dateline, headline
        self.findings = [finding for finding in findings if finding]
        self.sections = [section for section in sections if section.blocks]

    @property
    def charts(self) -> list[Chart]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Chart)]
