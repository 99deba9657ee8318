"""The outcome of any command: a summary, some tables, and the fit behind them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from patronage.documents import FORMAT_VERSION, to_json
from patronage.engines.table import Table
from patronage.errors import InputError
from patronage.fitting.saved_model import Fit
from patronage.progress import step
from patronage.results.folder import replacing
from patronage.results.formats import FORMATS, write_table


@dataclass(frozen=True, repr=False)
class Result:
    """Each table is also an attribute: `result.customers`, `result.forecast`."""

    summary: dict[str, Any]
    """What `summary.json` holds. `kind` names the command that made it."""
    tables: dict[str, Table]
    text: str
    """The summary in words."""
    fit: Fit | None = None
    pages: Mapping[str, Callable[["Result"], str]] = field(default_factory=dict)
    """Further text files by name, such as `report.html`, each made from this result on saving."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "summary", {"format_version": FORMAT_VERSION} | self.summary)

    def __getattr__(self, name: str) -> Table:
        tables: dict[str, Table] = self.__dict__.get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no {name!r}. Its tables: {', '.join(tables)}.")
        return tables[name]

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        from patronage.report.notebook import result_html

        return result_html(self)

    def save(self, folder: str | Path, format: str = "csv") -> Path:
        """Write the result folder, whole or not at all. Replaces only an earlier result."""
        if format not in FORMATS:
            raise InputError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
        step(f"Writing {folder}")
        with replacing(Path(folder)) as new:
            for name, table in self.tables.items():
                write_table(table, new / f"{name}.{format}")
            if self.fit:
                self.fit.save(new / "model.json")
            for name, render in self.pages.items():
                (new / name).write_text(render(self), encoding="utf-8")
            files = sorted(path.name for path in new.iterdir())
            (new / "summary.json").write_text(to_json(self.summary | {"files": files}), "utf-8")
        return Path(folder)
