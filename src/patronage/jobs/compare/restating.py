"""Put two results on the same settings, so that what is left between them is the business."""

import math
from dataclasses import dataclass

from patronage.notes import Note
from patronage.results.result import Result


@dataclass(frozen=True)
class Restated:
    old: float
    new: float
    """What to multiply each result's values by."""
    margin: float
    discount: float
    """The settings that both then have."""
    notes: tuple[Note, ...]


def restate(old: Result, new: Result) -> Restated:
    then, now = old.summary["settings"], new.summary["settings"]
    old_scale, new_scale, margin, discount = 1.0, 1.0, now["margin"], now["discount"]
    # A margin from a cost column moves with the data, which is no change of setting.
    if then["margin"] != margin and not then["basis"] == now["basis"] == "costs":
        if then["margin"]:
            old_scale = margin / then["margin"]
        else:
            new_scale = margin = 0.0

    mixed = ["lifetime cap"] * (then["lifetime"] != now["lifetime"])
    mixed += ["model"] * (old.summary["model"] != new.summary["model"])
    if then["discount"] != discount:
        if scale := _rediscounted(old, discount):
            old_scale *= scale
        elif scale := _rediscounted(new, then["discount"]):
            new_scale, discount = new_scale * scale, then["discount"]
        else:
            mixed.append("discount rate")
    text = (
        f"The {' and the '.join(mixed)} changed too. The results do not hold what is needed to "
        "show that apart, so it counts in the revaluations. To part it, value the old data again "
        "with the new settings."
    )
    notes = (Note("settings_not_separated", text),) if mixed else ()
    return Restated(old_scale, new_scale, margin, discount, notes)


def _rediscounted(result: Result, discount: float) -> float | None:
    """The value at another rate as a multiple of the result's own, if it was precomputed."""
    rows = result.tables["sensitivity"].to_pylist() if "sensitivity" in result.tables else []
    own, other = (
        max((row["clv"] for row in rows if math.isclose(row["discount"], rate)), default=0.0)
        for rate in (result.summary["settings"]["discount"], discount)
    )
    return other / own if own else None
