"""The exports that are recognised. Each is one TOML file, which `Layout` describes."""

import tomllib
from functools import cache
from pathlib import Path

from patronage.reading.headers import CUSTOMER, Layout


@cache
def layouts(kind: str) -> list[Layout]:
    """Those of `orders` or `subscriptions`: the most particular first, the ordinary one last."""
    found = []
    for path in sorted((Path(__file__).parent / kind).glob("*.toml")):
        saved = tomllib.loads(path.read_text(encoding="utf-8"))
        columns = {"customer": CUSTOMER} | saved.pop("columns")
        found.append(Layout(columns=columns, **saved))
    return sorted(found, key=lambda layout: -len(layout.marks))
