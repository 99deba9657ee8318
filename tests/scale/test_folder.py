"""Result folders stay whole, whatever happens to the run that writes them."""

import json
import signal
import subprocess
import sys

import pytest

from patronage import InputError, PatronageError
from patronage.results.folder import check_destination, replacing

WRITER = """
import json, os, pathlib, signal, sys
from patronage.results.folder import replacing

folder, mark, times, fatal_rename = sys.argv[1:]
rename, renames = os.rename, []

def dying_rename(*paths):
    if len(renames) == int(fatal_rename):
        signal.raise_signal(signal.SIGKILL)
    renames.append(rename(*paths))

os.rename = dying_rename
for _ in range(int(times)):
    with replacing(pathlib.Path(folder)) as new:
        for name in "ab":
            (new / name).write_text(mark)
        (new / "summary.json").write_text(json.dumps({"format_version": 1, "files": ["a", "b"]}))
"""


def start_writer(folder, mark, times=1, fatal_rename=-1):
    arguments = map(str, [folder, mark, times, fatal_rename])
    return subprocess.Popen([sys.executable, "-c", WRITER, *arguments])


def write(folder, mark, names="ab"):
    with replacing(folder) as new:
        for name in names:
            (new / name).write_text(mark)
        (new / "summary.json").write_text(json.dumps({"format_version": 1, "files": [*names]}))


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.suffix != ".json"}


@pytest.fixture
def earlier(tmp_path):
    write(tmp_path / "out", "old")
    (tmp_path / "out" / "mine").write_text("notes")
    return tmp_path / "out"


def whole(mark):
    return {"a": mark, "b": mark, "mine": "notes"}


def test_replacing_keeps_the_users_files_and_permissions_and_leaves_no_litter(earlier):
    earlier.chmod(0o700)
    write(earlier, "new", names="a")
    assert contents(earlier) == {"a": "new", "mine": "notes"}
    assert earlier.stat().st_mode & 0o777 == 0o700
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_users_file_is_never_overwritten(earlier):
    with pytest.raises(InputError, match="not ours to replace"):
        write(earlier, "new", names=["mine"])
    assert contents(earlier) == whole("old")


@pytest.mark.parametrize("summary", ["[]", '{"format_version": 1}', "text"])
def test_a_folder_of_other_things_is_refused(tmp_path, summary):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "summary.json").write_text(summary)
    with pytest.raises(InputError, match="not an earlier result"):
        write(tmp_path / "out", "new")
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["out", "summary.json"]


def test_a_full_disk_is_named(earlier):
    with pytest.raises(PatronageError, match=r"Cannot write .*No space left"), replacing(earlier):
        raise OSError(28, "No space left on device")
    assert contents(earlier) == whole("old")
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(("fatal_rename", "survivor"), [(0, "old"), (1, "old"), (2, "new")])
def test_a_kill_at_any_step_leaves_one_whole_result(earlier, fatal_rename, survivor):
    assert start_writer(earlier, "new", fatal_rename=fatal_rename).wait() == -signal.SIGKILL
    check_destination(earlier)
    assert contents(earlier) == whole(survivor)
    write(earlier, "next")
    assert contents(earlier) == whole("next")
    assert list(earlier.parent.iterdir()) == [earlier]


def test_runs_into_one_folder_all_succeed_and_one_wins_whole(earlier):
    writers = [start_writer(earlier, mark, times=60) for mark in "xyz"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert contents(earlier) in [whole(mark) for mark in "xyz"]
    assert list(earlier.parent.iterdir()) == [earlier]
