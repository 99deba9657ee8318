"""Private folders for rows that do not fit in memory. They hold customers' data, so none stays."""

import os
import shutil
import signal
import socket
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from patronage.errors import InputError

# Locks may not reach across a network disk, so each machine tidies only its own folders.
PREFIX = f".patronage-{socket.gethostname()}-scratch-"
CLAIMED = "claimed"
"""Marks a folder once it is locked, so that a brand new one does not look abandoned."""
_REMOVALS: dict[Path, Callable[[], object]] = {}


def private_folder(parent: str | Path | None = None, owner: object = None) -> Path:
    """A folder that only this user can open. It goes with its `owner`, or with the process."""
    place = Path(parent or tempfile.gettempdir()).absolute()
    owner = owner or threading.main_thread()
    _remove_abandoned(place)
    _remove_on_termination()
    try:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=place))
        _REMOVALS[folder] = weakref.finalize(owner, _remove, folder, _claim(folder), os.getpid())
        (folder / CLAIMED).mkdir()
    except OSError as error:
        raise InputError(f"Cannot write in {place}: {error.strerror}.") from None
    return folder


def release(folder: Path) -> None:
    """Remove a private folder now."""
    if removal := _REMOVALS.get(folder):
        removal()


def _remove(folder: Path, claim: int | None, maker: int) -> None:
    if os.getpid() == maker:  # A forked child ends without taking its parent's files.
        shutil.rmtree(folder, ignore_errors=True)
    if claim is not None:
        os.close(claim)
    del _REMOVALS[folder]


def _claim(folder: Path) -> int | None:
    """Lock a folder for as long as this process lives. None if that cannot be done."""
    with suppress(ImportError, OSError):
        import fcntl

        handle = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(handle)
            raise
        return handle
    return None


def _remove_abandoned(place: Path) -> None:
    """A process that was killed outright could not tidy up, but it did let go of its lock."""
    for folder in place.glob(f"{PREFIX}*"):
        with suppress(OSError):
            if (folder / CLAIMED).exists() and (claim := _claim(folder)) is not None:
                shutil.rmtree(folder, ignore_errors=True)
                os.close(claim)


def _remove_on_termination() -> None:
    """These signals end Python without its exit handlers. A program's own handlers stay."""

    def remove_and_end(number: int, _: object) -> None:
        for folder in list(_REMOVALS):
            release(folder)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, remove_and_end)
