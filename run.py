"""Set up a private environment in .venv, then run the example or the tests.

    python run.py example
    python run.py test [pytest options]

Needs nothing but Python 3.11 or later.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def python(*arguments: str) -> None:
    if code := subprocess.call([TOOLS / "python", *arguments], cwd=ROOT):
        sys.exit(code)


def install(project: str) -> None:
    if not TOOLS.exists():
        venv.create(TOOLS.parent, with_pip=True, symlinks=os.name != "nt")
    print("Installing the locked dependencies into .venv", flush=True)
    python("-m", "pip", "install", "--quiet", "--constraint", "requirements.lock", "-e", project)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("patronage needs Python 3.11 or later.")
    job, *options = sys.argv[1:] or [""]
    if job == "example":
        install(".")
        orders = "patronage-results/example-orders.csv"
        if not (ROOT / orders).exists():
            python("-m", "patronage", "simulate", orders)
        out = "patronage-results/example"
        python("-m", "patronage", "value", orders, "--margin", "40%", "--out", out, *options)
    elif job == "test":
        install(".[test]")
        python("-m", "pytest", "--numprocesses", "auto", "--spark", *options)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
