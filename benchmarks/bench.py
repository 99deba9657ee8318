"""What benchmark jobs are made of: environments, generated inputs and one timed command."""

import os
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PEERS = [
    "lifetimes==0.11.3",
    "pymc-marketing==1.3.0",
    "clvkit==0.2.1",
    "pyarrow",
    "polars",
    "setuptools",
]


@dataclass(frozen=True)
class Job:
    name: str
    command: list[str | Path]
    against: tuple[str, ...] = ()
    """Earlier jobs to compare with: the fastest of them for time, the leanest for memory."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    work: Path
    tools: Path
    """Holds make_orders.py and peer_job.py."""
    peer_interpreter: str

    def _environment(self, name: str, interpreter: str, packages: list[str]) -> Path:
        python = self.work / name / "bin" / "python"
        if not python.exists():
            subprocess.run([interpreter, "-m", "venv", self.work / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        return python

    @cached_property
    def python(self) -> Path:
        """An environment with patronage alone, installed as a user would."""
        lock = ["--constraint", str(ROOT / "requirements.lock")]
        return self._environment("patronage", "python3", [*lock, f"{ROOT}[postgres]"])

    @cached_property
    def peer_python(self) -> Path:
        return self._environment("peers", self.peer_interpreter, PEERS)

    def patronage(self, *arguments: str | Path) -> list[str | Path]:
        return [self.python.with_name("patronage"), *arguments, "--out", self.work / "result"]

    def orders(self, customers: int, seed: int = 1, suffix: str = "csv") -> Path:
        path = self.work / f"orders-{customers}-{seed}.{suffix}"
        if not path.exists():
            make = [
                self.peer_python,
                self.tools / "make_orders.py",
                str(customers),
                path,
                str(seed),
            ]
            subprocess.run(make, check=True, capture_output=True)
        return path

    def reshaped(self, customers: int, shape: str, suffix: str = "csv") -> Path:
        """The same log in one of the shapes of inputs.py."""
        path = self.work / f"{shape.replace(' ', '-')}-{customers}.{suffix}"
        if not path.exists():
            script = ROOT / "benchmarks" / "inputs.py"
            subprocess.run([self.python, script, shape, self.orders(customers), path], check=True)
        return path

    def peer(self, name: str, orders: Path) -> Job:
        """Such as `lifetimes BG/NBD`."""
        library, model = name.split()
        command = [self.peer_python, self.tools / "peer_job.py", library, orders]
        options = [self.work / "peer.csv", "--model", "bgnbd" if model == "BG/NBD" else "pareto"]
        return Job(name, [*command, *options])


def measure(command: list[str | Path], log: Path) -> Timing:
    """Wall time and peak resident memory of a whole process, start-up included."""
    with log.open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)
