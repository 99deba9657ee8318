"""`report.html`: one file that opens offline."""

from typing import TYPE_CHECKING, Any

from patronage import __version__

if TYPE_CHECKING:
    from patronage.results.result import Result


def render(result: "Result") -> str:
    from patronage.report import marks, vega
    from patronage.report.outline import outline

    return fill(
        "page.html",
        document=outline(result),
        theme=marks.THEME,
        vega=vega.script(),
        version=__version__,
    )


def fill(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader

    pages = Environment(
        loader=PackageLoader("patronage.report", "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Keys keep their order, and NaN is refused as it is in summary.json.
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return pages.get_template(template).render(values).lstrip()
