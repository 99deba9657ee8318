"""One chart, as the page, a notebook and a picture file all draw it."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patronage.errors import InputError
from patronage.report.marks import THEME, Spec
from patronage.report.vega import VEGA_LITE

WIDTH = 720


@dataclass(frozen=True, repr=False)
class Chart:
    name: str
    title: str
    caption: str
    drawing: Spec
    """Vega-Lite without a title, width or theme, which the page supplies."""
    half: bool = False
    """Whether it shares a row with its neighbour where there is room."""

    def __repr__(self) -> str:
        return f"<Chart {self.name}: {self.title}>"

    def to_dict(self) -> Spec:
        """A complete Vega-Lite specification, data included."""
        spec: Spec = json.loads(json.dumps(self.drawing | {"config": THEME}))
        width = WIDTH * 2 // 3 if self.half else WIDTH
        if "facet" in spec:
            spec["spec"] |= {"width": width // 3, "height": width // 3}
        else:
            spec["width"] = width
        return spec | {
            "$schema": f"https://vega.github.io/schema/vega-lite/v{VEGA_LITE}.json",
            "title": {"text": self.title, "subtitle": textwrap.wrap(self.caption, width // 6)},
            "background": "white",
            "padding": 16,
        }

    def save(self, path: str | Path) -> Path:
        """Write a .png, .svg or .pdf picture, or the specification as .json."""
        path = Path(path)
        drawn = self._draw(path.suffix.lower())
        path.write_bytes(drawn.encode() if isinstance(drawn, str) else drawn)
        return path

    def _draw(self, suffix: str) -> Any:
        import vl_convert

        match suffix:
            case ".svg":
                return vl_convert.vegalite_to_svg(self.to_dict(), VEGA_LITE)
            case ".png":
                return vl_convert.vegalite_to_png(self.to_dict(), VEGA_LITE, scale=2)
            case ".pdf":
                return vl_convert.vegalite_to_pdf(self.to_dict(), VEGA_LITE)
            case ".json":
                return json.dumps(self.to_dict(), indent=2)
        raise InputError("End the chart's file name in .png, .svg, .pdf or .json.")

    def _repr_html_(self) -> str:
        """A picture and no script, so it also shows offline and in a shared notebook."""
        return str(self._draw(".svg"))
