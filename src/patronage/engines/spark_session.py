"""Start or join a Spark session, and say briefly why when that cannot be done."""

import logging
import os
import re
import shutil
import socket
import sys
import warnings
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from patronage.engines.base import BATCH_ROWS
from patronage.engines.limits import MIB
from patronage.engines.scratch import private_folder
from patronage.errors import InputError, PatronageError
from patronage.progress import step

PORTS = {"spark": 7077, "sc": 15002}
ANSWER_SECONDS = 5
LEAST_HEAP = 512 * MIB

QUERY_SETTINGS: dict[str, Any] = {
    # Stored tables get as many partitions as their size calls for.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": BATCH_ROWS,
    # Each table's plan holds those of the tables before it, so their text grows very long.
    "spark.sql.maxPlanStringLength": 10_000,
    "spark.sql.session.timeZone": "UTC",
}
# Spark's web page has no login, and its log would bury our messages.
DRIVER_SETTINGS = {
    "spark.app.name": "patronage",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.ui.retainedJobs": 20,
    "spark.ui.retainedStages": 20,
    "spark.sql.ui.retainedExecutions": 20,
    "spark.sql.ui.explainMode": "simple",
}
LOOPBACK_SETTINGS = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


def require_pyspark() -> None:
    if not find_spec("pyspark"):
        raise PatronageError(
            "The Spark engine needs pyspark, which is not installed. Install patronage with its "
            "spark extra, or run: pip install 'pyspark[connect]'"
        )


def running_session() -> Any:
    """The session that this program already has, as in a notebook, or None."""
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def start_session(master: str | None, memory: int | None, threads: int, scratch: Path) -> Any:
    """`memory` is for the Java process on this machine; None leaves Spark's own default."""
    from pyspark.logger import PySparkLogger
    from pyspark.sql import SparkSession

    # One repeats each error as a page of JSON; the other is about pandas, which is not used.
    PySparkLogger.getLogger("SQLQueryContextLogger").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    master = master or f"local[{threads}]"
    here = _check_address(master)
    step(f"Starting Spark ({without_secrets(master)})")
    if master.startswith("sc://"):
        from pyspark.sql.connect.session import SparkSession as ConnectSession

        return ConnectSession.builder.remote(master).config(map=QUERY_SETTINGS).create()
    if running := running_session():
        raise InputError(
            f"A Spark session is already running, on {running.conf.get('spark.master')}. "
            "Pass that session to Spark(), or stop it first."
        )
    _require_java()
    log_settings = Path(__file__).with_name("log4j2.properties").as_uri()
    settings: dict[str, Any] = {
        **QUERY_SETTINGS,
        **DRIVER_SETTINGS,
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={log_settings}",
        "spark.local.dir": str(private_folder(scratch)),
    }
    if memory:
        settings["spark.driver.memory"] = f"{max(memory, LEAST_HEAP) // MIB}m"
    if here:
        settings |= LOOPBACK_SETTINGS | {"spark.sql.shuffle.partitions": 8 * threads}
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        return SparkSession.builder.master(master).config(map=settings).getOrCreate()
    except Exception as error:
        raise PatronageError(
            f"Spark did not start on {master}: {first_line(error)} Check the address, and that "
            "`java -version` shows 17 or later."
        ) from None


def without_secrets(master: str) -> str:
    """A Spark Connect address may carry a token after its host."""
    return master.partition(";")[0].rstrip("/")


def first_line(error: Exception) -> str:
    """The deepest cause in a Java stack trace."""
    causes = re.findall(r"^(?:Caused by)?: (?:[\w.$]+: )?(.+)", str(error), re.M)
    line: str = causes[-1] if causes else str(error).strip().partition("\n")[0]
    return f"{line[:300].rstrip('.')}."


def _check_address(master: str) -> bool:
    """Whether all the work stays on this machine. Spark itself would retry for minutes."""
    if master == "yarn" or master.startswith(("local", "k8s://")):
        return master.startswith("local")
    shown = without_secrets(master)
    scheme, _, hosts = shown.partition("://")
    if scheme not in PORTS or not hosts:
        raise InputError(
            f"{shown!r} is not a Spark address. Give spark://HOST:7077, sc://HOST:15002 for Spark "
            "Connect, yarn, k8s://..., or local[4]."
        )
    for candidate in hosts.split(","):  # Standby masters follow the first.
        host, port = re.fullmatch(r"\[?(.*?)]?(?::(\d{1,5}))?", candidate).groups()  # type: ignore[union-attr]
        try:
            with socket.create_connection((host, port or PORTS[scheme]), ANSWER_SECONDS) as line:
                return ip_address(line.getpeername()[0]).is_loopback
        except OSError as error:
            cause = error.strerror or error
    raise PatronageError(
        f"Cannot reach Spark at {shown}: {cause}. Check the address, and that it is running."
    )


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise PatronageError(
            f"Spark needs Java 17 or later, and there is none {where}. Install it, for example "
            "with `apt install openjdk-17-jre-headless`, or leave out --engine spark."
        )
