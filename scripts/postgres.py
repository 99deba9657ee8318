"""A throwaway PostgreSQL server on this machine's loopback address, for tests and benchmarks."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cluster import HOST, free_port

PASSWORD = "throwaway-secret"


def programs() -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


@contextmanager
def server() -> Iterator[str]:
    """Yields its address."""
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # It will not run as root.
    with TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [f"{programs()}/{program}", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "owner", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        run("pg_ctl", "start", "-w", "-o", f"-h {HOST} -p {port} -k {folder}", "-l", "log")
        try:
            yield f"postgresql://owner:{PASSWORD}@{HOST}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
