"""Small helpers for the summaries that people read."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

WIDTH = 88


def money(amount: float) -> str:
    if 0 < abs(amount) < 0.1:
        return f"{amount:.2g}"
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:,.2f}"


def figures(rows: Iterable[Sequence[str]]) -> list[str]:
    """Aligned lines from (label, figure, remark) rows."""
    rows = list(rows)
    labels, numbers = (max(len(row[i]) for row in rows) for i in (0, 1))
    return [f"  {a:<{labels}}  {b:>{numbers}}  {c}".rstrip() for a, b, c in rows]


def paragraph(text: str, bullet: bool = False) -> str:
    """Wrapped, and with control characters from users' text made harmless for a terminal."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    first, rest = ("  - ", "    ") if bullet else ("", "")
    return textwrap.fill(
        printable, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def section(title: str, sentences: Iterable[str]) -> list[str]:
    bullets = [paragraph(sentence, bullet=True) for sentence in sentences]
    return ["", title, *bullets] if bullets else []


def notes_section(summary: Mapping[str, Any]) -> list[str]:
    return section("Notes", (note["message"] for note in summary["notes"]))
