"""The JSON files that users keep, each stamped with its format version."""

import json
from pathlib import Path
from typing import Any

from patronage.errors import FitError, InputError

FORMAT_VERSION = 1


def to_json(document: dict[str, Any]) -> str:
    """Refuses NaN and infinity, which must never reach a user."""
    try:
        return json.dumps(document, indent=2, allow_nan=False, ensure_ascii=False) + "\n"
    except ValueError:
        raise FitError(
            "The model gives no finite answer for this data, so nothing was saved. Try another "
            "--model, or cap the value with --lifetime."
        ) from None


def read_document(path: Path) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        newer = document["format_version"] > FORMAT_VERSION
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} was not written by patronage, or has been damaged.") from None
    if newer:
        raise InputError(
            f"{path} is in format {document['format_version']}, and this patronage reads up to "
            f"format {FORMAT_VERSION}. Upgrade patronage to open it."
        )
    return document
