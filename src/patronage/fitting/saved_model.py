"""A fitted model of any kind, and its `model.json`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from datetime import date
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import pyarrow as pa

from patronage.documents import FORMAT_VERSION, read_document, to_json
from patronage.errors import InputError
from patronage.notes import Note

KINDS = {
    "textbook": "patronage.forecasting.textbook:TextbookFit",
    "auto": "patronage.forecasting.auto.fit:AutoFit",
    "subscriptions": "patronage.contracts.fit:SubscriptionFit",
}


class Crowd(NamedTuple):
    """Whom to simulate: customers who join evenly from `start` to `last_join`, seen until `end`."""

    customers: int
    seed: int
    start: date
    end: date
    last_join: date


class Fit(ABC):
    """Holds parameters and units, never customers' rows."""

    kind: ClassVar[str]
    profile: dict[str, Any] | None = None
    """Broad figures of the data that was fitted, against which to check newer data for drift."""

    def with_profile(self, profile: dict[str, Any] | None) -> Self:
        twin = copy(self)
        object.__setattr__(twin, "profile", profile)
        return twin

    @property
    @abstractmethod
    def name(self) -> str:
        """As given to `--model`."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]: ...

    @property
    def standard_errors(self) -> dict[str, Any]:
        return {}

    @property
    def log_likelihood(self) -> float | None:
        return None

    @property
    def notes(self) -> Sequence[Note]:
        return ()

    @property
    def traits(self) -> Sequence[str]:
        """Further columns that the model needs from the data."""
        return ()

    @abstractmethod
    def simulate(self, crowd: Crowd) -> pa.Table: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Raises KeyError, TypeError or ValueError if `saved` is not such a model."""

    def to_json(self) -> str:
        head = {"format_version": FORMAT_VERSION, "kind": self.kind, "model": self.name}
        return to_json(head | self.to_dict() | {"profile": self.profile})

    def save(self, path: str | Path) -> None:
        text, unfinished = self.to_json(), Path(f"{path}.partial")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(path)

    def __repr__(self) -> str:
        shown = (f"{k}={v:.4g}" for k, v in self.parameters.items() if isinstance(v, int | float))
        return f"<{self.title}: {', '.join(shown)}>"


def load_model(path: str | Path) -> Fit:
    """Open a `model.json`, or the one in a result folder."""
    file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    saved = read_document(file)
    try:
        kind: type[Fit] = resolve_name(KINDS[saved["kind"]])
        return kind.from_dict(saved).with_profile(saved.get("profile"))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{file} is not a whole saved model ({error!r}). Fit it anew.") from None
