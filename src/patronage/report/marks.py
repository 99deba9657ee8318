"""The charts' shared look, and short ways to say it in Vega-Lite.

Users' text travels only as data values: never in a field name, a format or an expression.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Spec = dict[str, Any]

INK, GREY, PALE, RULE = "#1c2733", "#5c6875", "#a9b4bf", "#e4e8ec"
TEAL, MINT, AMBER, RED = "#0b7a83", "#93cdd0", "#c9761a", "#b5443a"
RAMP = ["#f1f8f7", "#bfe1df", "#74bbbf", "#2b8c98", "#12506b"]
SERIES = [TEAL, AMBER, "#6b5ca5", "#4c86c6", RED, "#7c9a3d", GREY, "#b5679b"]
FONT = '-apple-system, "Segoe UI", Roboto, "Liberation Sans", Arial, sans-serif'
DASH = [5, 4]
MONEY, COUNT, SHARE, DECIMAL = ",.2f", ",.0f", ".1%", ",.2f"

_LABELS = {"labelColor": GREY, "labelFontSize": 12, "titleColor": GREY, "titleFontSize": 12}
THEME: Spec = {
    "font": FONT,
    "background": None,
    "view": {"stroke": None},
    "axis": _LABELS
    | {"titleFontWeight": 400, "titlePadding": 10, "domainColor": PALE, "tickColor": PALE}
    | {"gridColor": RULE, "labelPadding": 5, "labelSeparation": 10},
    "axisX": {"grid": False, "labelAngle": 0, "labelOverlap": "parity"},
    "axisY": {"domain": False, "ticks": False},
    "axisYBand": {"labelColor": INK, "labelLimit": 260},
    "axisQuantitative": {"tickCount": 5},
    "legend": _LABELS
    | {"orient": "top", "direction": "horizontal", "titleFontWeight": 400, "offset": 12}
    | {"columnPadding": 16, "labelLimit": 220, "gradientThickness": 8, "symbolStrokeWidth": 2.5}
    | {"layout": {"top": {"anchor": "start"}}},
    "header": {"labelColor": INK, "labelFontSize": 12, "title": None},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "offset": 14}
    | {"subtitleColor": GREY, "subtitlePadding": 6},
    "line": {"strokeWidth": 2.25, "strokeJoin": "round"},
    "text": {"color": INK, "fontSize": 12},
}

_SHORT = (
    "abs(datum.value) >= 1e3 ? replace(format(datum.value, '.3~s'), 'G', 'B')"
    " : format(datum.value, '.4~r')"
)


def drawing(rows: Iterable[Mapping[str, Any]], *layers: Spec, height: int = 260) -> Spec:
    return {"data": {"values": list(rows)}, "height": height, "layer": list(layers)}


def mark(kind: str, style: Spec | None = None, where: str = "", /, **encoding: Any) -> Spec:
    """One layer. `where` is a Vega expression that picks its rows."""
    layer = {"mark": {"type": kind, **(style or {})}, "encoding": encoding}
    return layer | ({"transform": [{"filter": where}]} if where else {})


def amount(field: str, title: str | None = None, **more: Any) -> Spec:
    axis = {"labelExpr": _SHORT}
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, **more}


def share(field: str, title: str | None = None, **more: Any) -> Spec:
    return amount(field, title) | {"axis": {"format": "~%"}, **more}


def whole(field: str, title: str | None = None, **more: Any) -> Spec:
    axis = {"format": ",d", "tickMinStep": 1, "tickCount": 8}
    return amount(field, title) | {"axis": axis, "scale": {"nice": False}, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """In the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def calendar(field: str, labels: Sequence[str]) -> Spec:
    """Months in order, with the first of a quarter or year named where they are many."""
    scale = {"domain": list(labels), "paddingInner": 0.2}
    if not labels[0][:4].isdigit():  # Undated data only numbers its months.
        return category(field, scale=scale)
    step = next((n for n in (1, 3, 6, 12, 24, 60) if len(labels) <= 12 * n), 120)
    ticks = [m for m in labels if (int(m[:4]) * 12 + int(m[5:7]) - 1) % step == 0]
    text = f"utcFormat(toDate(datum.value + '-01'), '{'%Y' if step >= 12 else '%b %Y'}')"
    return category(field, axis={"values": ticks, "labelExpr": text}, scale=scale)


def colours(field: str, palette: Mapping[str, str], **more: Any) -> Spec:
    scale = {"domain": list(palette), "range": list(palette.values())}
    return category(field, scale=scale, **more)


def tips(*fields: tuple[str, ...]) -> list[Spec]:
    """A tooltip from (field, label) for text and (field, label, format) for figures."""
    return [
        {"field": field, "title": label}
        | ({"type": "quantitative", "format": form[0]} if form else {"type": "nominal"})
        for field, label, *form in fields
    ]


def lines(
    rows: Sequence[Mapping[str, Any]], x: Spec, y: Spec, colour: Spec, tooltip: list[Spec]
) -> Spec:
    """Lines, dashed where a row's `ahead` is true, with a tooltip on every point."""
    styles = {"!datum.ahead": {}, "datum.ahead": {"strokeDash": DASH, "strokeWidth": 1.75}}
    used = {"datum.ahead" if row.get("ahead") else "!datum.ahead" for row in rows}
    drawn = [mark("line", styles[w], w, x=x, y=y, color=colour) for w in styles if w in used]
    return drawing(rows, *drawn, hover(x, y, tooltip))


def hover(x: Spec, y: Spec, tooltip: list[Spec]) -> Spec:
    """Unseen targets, large enough for a finger."""
    return mark("circle", {"size": 260, "fill": "transparent"}, x=x, y=y, tooltip=tooltip)


def ranking(rows: Sequence[Mapping[str, Any]], colour: Spec, tooltip: list[Spec]) -> Spec:
    """Horizontal bars from `name` and `value`, from any `start`, with a `label` at the end."""
    values = [row["value"] for row in rows]
    low, high = min(0, *values), max(0, *values)
    scale = {"domain": [low, high + 0.3 * (high - low or 1)], "nice": False}
    x = amount("value", axis=None, scale=scale)
    y = category("name", scale={"paddingInner": 0.3})
    return drawing(
        [{"start": 0, **row, "end": max(row["value"], row.get("start", 0))} for row in rows],
        mark("bar", x=x, x2={"field": "start"}, y=y, color=colour, tooltip=tooltip),
        mark("text", {"align": "left", "dx": 6}, x=amount("end", axis=None), y=y, text=label()),
        height=30 * len(rows),
    )


def label(field: str = "label") -> Spec:
    return {"field": field}


def threshold(level: float, words: str) -> list[Spec]:
    """A labelled line across the chart."""
    data = {"data": {"values": [{"level": level, "label": words}]}}
    style = {"align": "right", "x": "width", "dy": -9, "color": AMBER, "fontWeight": 600}
    return [
        data | mark("rule", {"color": AMBER, "strokeWidth": 2}, y=amount("level")),
        data | mark("text", style, y=amount("level"), text=label()),
    ]
