"""A result as the page may see it. Reports get forwarded, so nothing here names a person."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from patronage.arrays import Array
from patronage.report.blocks import Row
from patronage.report.phrases import spell_dates

if TYPE_CHECKING:
    from patronage.results.result import Result

SMALLEST_GROUP = 10
EMAIL = re.compile(r"[\w.+%'-]{1,64}@[\w-]+(\.[\w-]+)*")
OPTION = re.compile(r"--[a-z-]+")
HIDDEN = "(hidden)"


class Facts:
    def __init__(self, result: "Result") -> None:
        self.summary = result.summary
        self.settings: dict[str, Any] = self.summary.get("settings", {})
        self.named = bool(self.summary.get("report_names"))
        self._tables = result.tables
        self._fetched: dict[str, list[Row]] = {}

    def rows(self, table: str) -> list[Row]:
        """A small table, or nothing if the result lacks it."""
        if table in self._tables and table not in self._fetched:
            self._fetched[table] = self._tables[table].to_pylist()
        return self._fetched.get(table, [])

    def columns(self, table: str) -> dict[str, Array]:
        """A grid too long to handle row by row. Blanks are NaN."""
        if table not in self._tables:
            return {}
        grid = self._tables[table].to_arrow()
        return {name: np.array(grid[name]) for name in grid.column_names}

    def people(self, table: str) -> list[Row]:
        """The first rows of a list of customers, if their names were asked for."""
        wanted = self.named and table in self._tables
        return self._tables[table].head().to_pylist() if wanted else []

    def groups(self, table: str, name: str, size: str) -> list[Row]:
        """Rows named by the user's data, less those whose name could be one person's."""
        return [row for row in self.rows(table) if self.may_name(row[name], row[size])]

    def cohorts(self, table: str) -> list[Row]:
        """Less the stragglers, whose figures would say nothing but stand out in a chart."""
        rows = self.rows(table)
        largest = max((row["customers"] for row in rows), default=0)
        return [row for row in rows if row["customers"] >= min(SMALLEST_GROUP, largest / 20)]

    def may_name(self, name: str | None, customers: float) -> bool:
        return self.named or (customers >= SMALLEST_GROUP and not EMAIL.search(name or ""))

    def tell(self, text: str | None) -> str:
        """A sentence from the summary, with dates in words and no source name or email address."""
        text = text or ""
        if not self.named:
            if source := self.summary.get("input", {}).get("source"):
                text = re.sub(rf"(?<!\w){re.escape(source)}(?!\w)", "the data", text)
            text = EMAIL.sub(HIDDEN, text)
        unbroken = OPTION.sub(lambda name: name[0].replace("-", "\N{NON-BREAKING HYPHEN}"), text)
        return spell_dates(unbroken).replace("`", "")

    def why_not(self, table: str) -> str:
        """Why the data cannot support a table, or nothing if it can."""
        return self.tell(self.summary.get("unavailable", {}).get(table))
