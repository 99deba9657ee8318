"""How much of the machine an engine may use, and what to say when that runs out."""

import re
from pathlib import Path

from patronage.errors import InputError, PatronageError

MIB = 2**20
LEAST_MEMORY = 500 * 10**6


def parse_size(size: int | str) -> int:
    """Bytes, from a size such as 4GB, 512 MiB or 4g."""
    found = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt])(i?)b?", str(size).strip().lower())
    if not found and not isinstance(size, int):
        raise InputError(f"Cannot read the memory limit {size!r}. Write it like 4GB or 800MB.")
    if not found:
        return int(size)
    amount, prefix, binary = found.groups()
    return int(float(amount) * (1024 if binary else 1000) ** (1 + "kmgt".index(prefix)))


def checked_memory(limit: int | str) -> int:
    if (size := parse_size(limit)) < LEAST_MEMORY:
        raise InputError(f"A memory limit of {limit} is too little to run in. Give 500MB or more.")
    return size


def checked_threads(threads: int) -> int:
    if not 1 <= threads <= 1024:
        raise InputError(f"The number of threads must lie between 1 and 1,024, not {threads}.")
    return threads


def is_disk_full(message: str) -> bool:
    """Engines pass on the system's words for it, not its error number."""
    return bool(re.search("No space left|quota exceeded|File too large|not enough space", message))


def disk_full(scratch: Path) -> PatronageError:
    return PatronageError(
        f"The disk is full, under the results or the temporary files in {scratch.parent}. "
        "Free some space, or give --out or --scratch a roomier place."
    )
