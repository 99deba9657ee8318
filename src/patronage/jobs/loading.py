"""Open a saved result folder as the result that it was."""

from pathlib import Path

from patronage.documents import read_document
from patronage.engines.duck import DuckDB
from patronage.errors import InputError
from patronage.fitting.saved_model import load_model
from patronage.jobs.text import backtest, decisions, subscriptions, value
from patronage.results.formats import FORMATS, read_table
from patronage.results.result import Result

DESCRIPTIONS = {
    "value": value.describe,
    "subscriptions": subscriptions.describe,
    "whatif": subscriptions.describe_whatif,
    "backtest": backtest.describe,
    "backtest of subscriptions": subscriptions.describe_backtest,
    "compare": decisions.describe_comparison,
}


def load_result(folder: str | Path) -> Result:
    """The summary, tables, model and report of any command, saved in any format."""
    folder = Path(folder)
    if not (folder / "summary.json").is_file():
        raise InputError(f"{folder} is not a result folder: it has no summary.json.")
    summary = read_document(folder / "summary.json")
    try:
        files = [folder / Path(name).name for name in summary.pop("files")]
        kind = summary["kind"] + " of subscriptions" * (summary.get("subject") == "subscriptions")
        text = DESCRIPTIONS[kind](summary)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{folder / 'summary.json'} has been damaged. Run it again.") from None
    if lost := [file.name for file in files if not file.exists()]:
        raise InputError(f"{folder} has lost {', '.join(lost)}. Run it again.")
    engine = DuckDB()
    tables = {file.stem: read_table(file, engine) for file in files if file.suffix[1:] in FORMATS}
    fit = load_model(folder) if folder / "model.json" in files else None
    if folder / "report.html" not in files:
        return Result(summary, tables, text, fit)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return Result(summary, tables, text, fit, {"report.html": lambda _: page})
