"""Bundle the charts' JavaScript when the package is built, so that no run has to wait for it."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleVega(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        vega = runpy.run_path(str(Path(self.root, "src/patronage/report/vega.py")))
        vega["STORED"].write_text(vega["bundle"](), encoding="utf-8")
        build_data["artifacts"].append(vega["STORED"].relative_to(self.root).as_posix())
