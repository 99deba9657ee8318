"""What an earlier release stored opens whole. Add a folder for each new format; never edit one."""

import json
import shutil

import pytest
from support import TESTS

import patronage as pt
from patronage.documents import FORMAT_VERSION
from patronage.fitting.saved_model import KINDS

STORED = TESTS / "stored"
FOLDERS = sorted(path.parent for path in STORED.glob("format-*/*/summary.json"))
MODELS = [folder for folder in FOLDERS if (folder / "model.json").exists()]


def name(folder):
    return f"{folder.parent.name}-{folder.name}"


def test_every_kind_of_model_is_stored_in_the_present_format():
    files = STORED.glob(f"format-{FORMAT_VERSION}/*/model.json")
    assert {json.loads(file.read_text())["kind"] for file in files} == set(KINDS)


@pytest.mark.parametrize("folder", FOLDERS, ids=name)
def test_a_result_folder_opens(folder):
    stored, result = json.loads((folder / "summary.json").read_text()), pt.load_result(folder)
    for file in stored.pop("files"):
        if file.endswith(".csv"):
            rows = (folder / file).read_text().count("\n") - 1
            assert len(result.tables[file.removesuffix(".csv")]) == rows
    assert result.summary == stored
    assert pt.charts(result)


@pytest.mark.parametrize("folder", MODELS, ids=name)
def test_a_saved_model_scores_as_it_did(folder):
    stored = pt.load_result(folder)
    job = pt.value if stored.summary["kind"] == "value" else pt.subscriptions
    again = job(folder.parent / stored.summary["input"]["source"], model=folder, report=False)
    for key in ("clv", "expected_revenue", "expected_purchases"):
        assert again.summary[key] == pytest.approx(stored.summary[key], rel=1e-6)
    assert pt.compare(stored, again).summary["change"] == pytest.approx(
        0, abs=1e-6 * again.summary["clv"]
    )


@pytest.mark.parametrize(
    ("file", "load"), [("model.json", pt.load_model), ("summary.json", pt.load_result)]
)
def test_a_newer_format_is_refused(tmp_path, file, load):
    folder = shutil.copytree(MODELS[0], tmp_path / "result")
    newer = json.loads((folder / file).read_text()) | {"format_version": FORMAT_VERSION + 1}
    (folder / file).write_text(json.dumps(newer))
    with pytest.raises(pt.InputError, match="Upgrade patronage"):
        load(folder)
