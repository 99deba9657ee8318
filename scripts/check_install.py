"""Install patronage as users do, outside the checkout, and run the main job.

    python scripts/check_install.py

Tries a built wheel and the repository's git URL (so commit first), each on Python 3.11 and 3.13.
Needs uv, which finds or fetches those Pythons.
"""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


def interpreter(version: str) -> str:
    """pyenv's own Pythons are not on the PATH until they are switched on."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return str(next(pyenv.glob(f"versions/{version}.*/bin/python"), version))


def main() -> None:
    with TemporaryDirectory() as folder:

        def run(*command: object) -> str:
            arguments = list(map(str, command))
            return subprocess.check_output(arguments, cwd=folder, text=True)

        run(*UV, "build", "--out-dir", folder, ROOT)
        sources = {"wheel": next(Path(folder).glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
        for version, (name, source) in product(("3.11", "3.13"), sources.items()):
            home = Path(folder, f"{name}-{version}")
            run(*UV, "venv", "--python", interpreter(version), home)
            run(*UV, "pip", "install", "--python", home, source)
            run(home / "bin/patronage", "simulate", home / "orders.csv")
            job = ["value", home / "orders.csv", "--out", home / "result", "--json"]
            summary = json.loads(run(home / "bin/patronage", *job))
            assert summary["clv"] > 0
            assert "vegaEmbed" in (home / "result/report.html").read_text("utf-8")
            print(f"Python {version}, from {name}: {summary['customers']:,} customers valued")


if __name__ == "__main__":
    main()
