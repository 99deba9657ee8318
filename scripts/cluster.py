"""Run a small Spark cluster on this machine's loopback address, until Ctrl-C.

    python scripts/cluster.py standalone     a master and two one-core workers
    python scripts/cluster.py connect        a Spark Connect server

It prints the address to give to `--master`. Tests and benchmarks use the same two functions.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

HOST = "127.0.0.1"
START_SECONDS = 180
SWITCHED_OFF = ("master.rest.enabled", "ui.enabled", "ui.killEnabled")


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: list[subprocess.Popen[bytes]] = field(default_factory=list)


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a server and all that it started, at once, as a lost machine would."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def server(command: list[str], ready: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run one of Spark's programs in a folder of its own, and wait for `ready` in its log."""
    spec = find_spec("pyspark")
    if not spec or not spec.origin:
        raise SystemExit("This needs pyspark: pip install '.[spark]'")
    home = Path(spec.origin).parent
    with TemporaryDirectory(prefix="spark-cluster-") as work:
        log, log_settings = Path(work, "log"), Path(work, "log4j2.properties")
        log_settings.write_text(
            "rootLogger.level = info\nrootLogger.appenderRef.out.ref = out\n"
            "appender.out.type = Console\nappender.out.name = out\n"
        )
        environment = os.environ | {
            "SPARK_HOME": str(home),
            "SPARK_CONF_DIR": work,
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_DIRS": work,
            "SPARK_WORKER_DIR": work,
            "SPARK_DAEMON_JAVA_OPTS": " ".join(f"-Dspark.{name}=false" for name in SWITCHED_OFF),
            "PYSPARK_PYTHON": sys.executable,
        }
        with log.open("wb") as output:
            process = subprocess.Popen(
                [home / "bin" / command[0], *command[1:]],
                stdout=output,
                stderr=output,
                cwd=work,
                env=environment,
                start_new_session=True,
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while ready not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"Spark did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield process
        finally:
            kill(process)


@contextmanager
def standalone(workers: int = 2) -> Iterator[Cluster]:
    port = free_port()
    address = f"spark://{HOST}:{port}"
    # Spark cannot run these two without a status page, so theirs take any free loopback port.
    place = ["--host", HOST, "--webui-port", "0"]
    master = ["spark-class", "org.apache.spark.deploy.master.Master", *place, "--port", str(port)]
    worker = ["spark-class", "org.apache.spark.deploy.worker.Worker", *place, "--cores", "1"]
    with ExitStack() as servers:
        servers.enter_context(server(master, "ALIVE"))
        started = [
            servers.enter_context(server([*worker, address], "Successfully registered"))
            for _ in range(workers)
        ]
        yield Cluster(address, started)


@contextmanager
def connect() -> Iterator[Cluster]:
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": HOST,
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 4,
    }
    command = [
        "spark-submit",
        *(part for name, value in settings.items() for part in ("--conf", f"{name}={value}")),
        *["--master", "local[2]"],
        *["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"],
        "spark-internal",
    ]
    with server(command, "Spark Connect server started"):
        yield Cluster(f"sc://{HOST}:{port}")


def main() -> None:
    kinds = {"standalone": standalone, "connect": connect}
    if len(sys.argv) != 2 or sys.argv[1] not in kinds:
        sys.exit(__doc__)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), kinds[sys.argv[1]]() as cluster:
        print(cluster.address, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
