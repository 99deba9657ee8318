"""Write a result folder whole or not at all.

Files are written in a private folder beside the result. Two renames then swap it in, under a
lock, so that of two runs at once the later wins whole.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from patronage.documents import read_document
from patronage.engines.scratch import private_folder, release
from patronage.errors import InputError, PatronageError


def check_destination(folder: Path) -> None:
    """Refuse a place that holds other things, before any work is spent on it."""
    place = folder.resolve()
    if Path.cwd().is_relative_to(place):
        raise InputError(f"Results need a folder of their own, and you are inside {folder}.")
    if place.is_mount():
        raise InputError(f"{folder} is a mounted disk. Give --out a folder inside it.")
    if place.exists() or _set_aside(place).exists():
        with _explained(folder), _locked(place):
            _earlier_files(place)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` if all goes well.

    The earlier result's permissions, and files that the user added to it, carry over.
    """
    check_destination(folder)
    place = folder.resolve()
    with _explained(folder):
        place.parent.mkdir(parents=True, exist_ok=True)
        work = private_folder(place.parent)
        try:
            (new := work / "new").mkdir()
            yield new
            with _locked(place):
                _carry_over(place, new)
                _swap(place, new, work / "old")
        finally:
            release(work)


def _swap(place: Path, new: Path, waste: Path) -> None:
    """If this is cut short, `_locked` puts the earlier result back, now or on the next run."""
    aside = _set_aside(place)
    if aside.exists():
        shutil.rmtree(aside)
    if place.exists():
        place.rename(aside)
    new.rename(place)
    if aside.exists():
        aside.rename(waste)


def _carry_over(place: Path, new: Path) -> None:
    if not place.exists():
        return
    ours = _earlier_files(place)
    for entry in place.iterdir():
        if entry.name in ours:
            continue
        if (new / entry.name).exists():
            raise InputError(f"{entry} is not ours to replace. Move it away.")
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new, follow_symlinks=False)
    shutil.copymode(place, new)


def _earlier_files(place: Path) -> set[str]:
    if _is_vacant(place):
        return set()
    try:
        return {*read_document(place / "summary.json")["files"], "summary.json"}
    except (InputError, KeyError, TypeError):
        raise InputError(
            f"{place} exists and is not an earlier result, so it stays as it is. "
            "Give --out a new or empty folder."
        ) from None


@contextmanager
def _locked(place: Path) -> Iterator[None]:
    def put_back() -> None:
        if _set_aside(place).exists() and _is_vacant(place):
            _set_aside(place).replace(place)

    file = place.with_name(f".{place.name}.patronage-lock")
    with FileLock(file):
        try:
            put_back()
            yield
        finally:
            put_back()
            with suppress(OSError):  # Whoever waits on a removed lock file makes a new one.
                file.unlink()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PatronageError(
            f"Cannot write {folder}: {error.strerror or error}. Any earlier result is as it was."
        ) from None


def _set_aside(place: Path) -> Path:
    return place.with_name(f".{place.name}.patronage-earlier")


def _is_vacant(place: Path) -> bool:
    return not place.exists() or (place.is_dir() and not any(place.iterdir()))
