"""Write a result folder whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from patronage.errors import InputError
from patronage.results.documents import read_document


def check_destination(folder: Path) -> set[str]:
    """Refuse a place that holds other things. Returns the names of the earlier result's files."""
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"Results need a folder of their own, and you are inside {folder}.")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        return {*read_document(folder / "summary.json")["files"], "summary.json"}
    except (InputError, KeyError):
        raise InputError(
            f"{folder} exists and is not an earlier result, so it stays as it is. "
            "Give --out a new or empty folder."
        ) from None


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` if all goes well.

    Files that the user added to the earlier result move over to the new one.
    """
    ours, folder = check_destination(folder), folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    work = Path(mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    new, old = work / "new", work / "old"
    try:
        new.mkdir()
        yield new
        if folder.exists():
            for name in {entry.name for entry in folder.iterdir()} - ours:
                if (new / name).exists():
                    raise InputError(f"{folder / name} is not ours to replace. Move it away.")
                if (folder / name).is_dir():
                    shutil.copytree(folder / name, new / name, symlinks=True)
                else:
                    os.link(folder / name, new / name)
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(work)
