"""The JavaScript that draws the charts. The build runs this file alone, to store the bundle."""

from pathlib import Path

VEGA_LITE = "6.4"
STORED = Path(__file__).parent / "assets" / "vega.js"
CREDIT = (
    "/*! Vega, Vega-Lite and Vega-Embed. Copyright University of Washington Interactive Data Lab."
    " BSD-3-Clause licence. */\n"
)


def bundle() -> str:
    import vl_convert

    return CREDIT + vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", VEGA_LITE)


def script() -> str:
    """Bundling takes a second, which only a source tree that was never installed pays."""
    return STORED.read_text(encoding="utf-8") if STORED.exists() else bundle()
