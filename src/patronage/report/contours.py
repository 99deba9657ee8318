"""Contour maps of a measure given on a regular grid."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from patronage.arrays import Array
from patronage.report import marks
from patronage.report.blocks import Row
from patronage.report.marks import Spec

MOST_CELLS = 60
"""Along each side. A finer grid looks the same and only makes the page larger."""
SHORTEST_LABELLED = 0.2
LABEL_PLACES = np.array([0.5, 0.65, 0.35, 0.8, 0.2])
"""Along a line, in order of preference."""
LABEL_ROOM = 0.07
ROUND = np.array([1, 1.5, 2, 3, 4, 5, 6, 8, 10])


def round_levels(values: Array) -> list[float]:
    """Round numbers that part the map into bands of roughly equal area."""
    positive = values[values > 0]
    if not len(positive):
        return [0.0]
    wanted = np.quantile(positive, np.linspace(0.1, 0.93, 8))
    unit = 10 ** np.floor(np.log10(wanted))
    nearest = ROUND[np.abs(ROUND - (wanted / unit)[:, None]).argmin(axis=1)]
    return sorted({float(f"{level:.2g}") for level in nearest * unit})


def trace(x: Array, y: Array, z: Array, levels: dict[float, str]) -> Iterator[Row]:
    """A row for each band between levels, and for each level's label. NaN is left blank."""
    from contourpy import contour_generator

    (xs, column), (ys, row) = (np.unique(axis, return_inverse=True) for axis in (x, y))
    grid = np.full((len(ys), len(xs)), np.nan)
    grid[row, column] = z
    i, j = (
        np.unique(np.linspace(0, len(axis) - 1, MOST_CELLS).round().astype(int))
        for axis in (ys, xs)
    )
    contours: Any = contour_generator(xs[j], ys[i], grid[np.ix_(i, j)])

    for shade, (low, high) in enumerate(pairwise([-np.inf, *levels, np.inf])):
        ends = [levels.get(low), levels.get(high)]
        words = " to ".join(filter(None, ends))
        band = words if all(ends) else f"{'over' if ends[0] else 'under'} {words}"
        for number, (points, starts) in enumerate(zip(*contours.filled(low, high), strict=True)):
            # One path: each hole is reached from the first point, and left the same way.
            rings = [np.vstack([ring, points[:1]]) for ring in np.split(points, starts[1:-1])]
            path = np.vstack(rings).round(3)
            outline = {"xs": path[:, 0].tolist(), "ys": path[:, 1].tolist()}
            yield {"band": band, "shade": shade / len(levels), "part": number} | outline

    taken = [np.array([9.0, 9.0])]
    for level, words in levels.items():
        line = max(contours.lines(level), key=len, default=np.zeros((1, 2)))
        along = np.hypot(*np.diff(line, axis=0).T).cumsum()
        if len(along) and along[-1] > SHORTEST_LABELLED:
            spots = line[np.searchsorted(along, along[-1] * LABEL_PLACES)].round(3)
            apart = np.linalg.norm((spots[:, None] - taken) * [0.6, 1], axis=2).min(axis=1)
            for at in spots[(apart > LABEL_ROOM) & (np.abs(spots - 0.5) < 0.46).all(axis=1)][:1]:
                taken.append(at)
                yield {"x": float(at[0]), "y": float(at[1]), "label": words}


def layers(x_title: str, y_title: str, measure: str) -> list[Spec]:
    """Draws `trace`'s rows, and a row with `you` as the user's position."""
    unit = {"scale": {"domain": [0, 1]}, "axis": {"format": ".0%", "grid": False, "tickCount": 4}}
    place = {"x": marks.share("x", x_title, **unit), "y": marks.share("y", y_title, **unit)}
    shades = {"domain": [0, 1.3], "range": marks.RAMP}
    bands = marks.mark(
        "line",
        {"interpolate": "linear-closed", "order": False, "stroke": "white", "strokeWidth": 0.75},
        **place,
        fill={"field": "shade", "type": "quantitative", "scale": shades, "legend": None},
        detail=[{"field": "part"}, {"field": "band"}],
        tooltip=marks.tips(("band", measure)),
    )
    bands["transform"] = [{"filter": "datum.band"}, {"flatten": ["xs", "ys"], "as": ["x", "y"]}]
    you = {"fontWeight": 700, "dx": {"expr": "datum.x > 0.7 ? -22 : 22"}, "fontSize": 13}
    dot = {"size": 130, "color": marks.AMBER, "stroke": "white", "strokeWidth": 2, "opacity": 1}
    return [
        bands,
        *_haloed("label", {"fontSize": 11}, place),
        *_haloed("you", you, place),
        marks.mark("circle", dot, "datum.you", **place, tooltip=marks.tips(("yours", measure))),
    ]


def _haloed(field: str, style: Spec, place: Spec) -> Sequence[Spec]:
    halo = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "strokeOpacity": 0.8}
    return [
        marks.mark("text", style | extra, f"datum.{field}", **place, text=marks.label(field))
        for extra in (halo | {"aria": False}, {})
    ]
