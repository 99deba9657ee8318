"""The engine for a cluster.

It keeps to `spark.sql` and DataFrame calls, which is all that Spark Connect offers. Stored tables
are cached views: they need no shared disk, and Spark rebuilds the parts that a lost worker held.
"""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from patronage.arrays import Array, Batch
from patronage.engines import is_spark_frame, spark_session, spark_tasks
from patronage.engines.base import Engine, Scorer
from patronage.engines.duck import DuckDB, connect, literal
from patronage.engines.limits import disk_full, is_disk_full
from patronage.engines.spark_tasks import ROWS, TOTALS
from patronage.engines.spark_types import in_spark_types, to_frame, to_spark_schema
from patronage.errors import InputError, PatronageError

HEAP_SHARE = 0.4
TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")
STORE_URL = re.compile(r"(s3a?|gs|abfss?|wasbs?|hdfs|viewfs|dbfs|file):/")
Query = Callable[[str], str]


class Spark(Engine):
    """Holds rows in Spark.

    `master` is a session, a master such as "spark://host:7077", or a Spark Connect address such
    as "sc://host:15002". Without one, this uses the running session or starts a local one.
    `memory_limit`, `threads` and `scratch` are for this machine's part, as for `DuckDB`.
    """

    def __init__(
        self,
        master: Any = None,
        memory_limit: int | str | None = None,
        threads: int | None = None,
        scratch: str | Path | None = None,
    ) -> None:
        spark_session.require_pyspark()
        self._local = local = DuckDB(memory_limit, threads, scratch)
        self.scratch = local.scratch
        self._views: set[str] = set()
        self._scans: dict[str, tuple[Sequence[str], Query]] = {}
        given = spark_session.running_session() if master is None else master
        self._started = given is None or isinstance(given, str)
        if self._started:
            holds_rows = master is None or master.startswith("local")
            heap = int(HEAP_SHARE * local.memory_limit) if holds_rows or memory_limit else None
            given = spark_session.start_session(master, heap, local.threads, self.scratch.parent)
        self.session: Any = given

    @property
    def local(self) -> DuckDB:
        return self._local

    def attach(self, source: Any) -> str | None:
        if is_spark_frame(source):
            return self._view(source)
        places = list(source) if isinstance(source, list | tuple) else [source]
        if not places or not all(isinstance(place, str | Path) for place in places):
            return None
        names = [str(place) for place in places]
        with self._working():
            if all(STORE_URL.match(name) or _is_parquet_folder(Path(name)) for name in names):
                paths = [n if STORE_URL.match(n) else str(Path(n).absolute()) for n in names]
                return self._view(self.session.read.parquet(*paths))
            if len(names) == 1 and self._is_table(names[0]):
                return self._view(self.session.table(names[0]))
        return None

    def scan(self, sources: Sequence[str], query: Query) -> str:
        # A scan of a scan becomes one query, so that the rows cross into Python once.
        if len(sources) == 1 and sources[0] in self._scans:
            deeper, first = self._scans[sources[0]]
            return self.scan(deeper, lambda source: query(f"({first(source)})"))
        held = [source for source in sources if any(view in source for view in self._views)]
        with self._working():
            frames = [self._scan_table(source, query(ROWS)) for source in held]
            if files := [query(source) for source in sources if source not in held]:
                frames.append(self._scan_files(files))
            rows, *others = frames
            for frame in others:
                rows = rows.union(frame)
            name = self._view(rows)
        self._scans[name] = (sources, query)
        return name

    def fetch(self, sql: str) -> pa.Table:
        with self._working():
            return self.session.sql(sql).toArrow()

    def frame(self, sql: str) -> Any:
        with self._working():
            return self.session.sql(sql)

    def keep(self, sql: str) -> str:
        return self._store(self.frame(sql))

    def upload(self, table: pa.Table | pa.RecordBatchReader) -> str:
        schema = in_spark_types(table.schema)
        with self._working():
            if isinstance(table, pa.Table):
                return self._view(to_frame(self.session, table))
            file = self.scratch / f"{self.new_name()}.parquet"
            with pq.ParquetWriter(file, schema) as writer:
                for rows in table:
                    writer.write_batch(rows.cast(schema))
            return self._view(self.session.read.parquet(file.as_uri()))

    def drop(self, table: str) -> None:
        with self._working():
            self.session.catalog.dropTempView(table)
        self._views.discard(table)

    def keep_by_customer(self, sql: str) -> str:
        # The one shuffle of the orders: grouping and joining by customer need no other.
        return self._store(self.frame(sql).repartition("customer_id"))

    def per_customer(self, table: str, query: Query, again: bool = False) -> str:
        return self.keep(query(table))

    def score(self, sql: str, scorer: Scorer, adds: Sequence[str]) -> tuple[str, Array]:
        given = self.schema(sql)
        added = [*(pa.field(name, pa.float64()) for name in adds), pa.field(TOTALS, pa.binary())]
        task = spark_tasks.score(scorer, adds)
        scored = self._store(_mapped(self.frame(sql), task, pa.schema([*given, *added])))
        parts = self.fetch(f"SELECT {TOTALS} FROM {scored} WHERE {TOTALS} IS NOT NULL")
        name = self._view(self.session.table(scored).drop(TOTALS))
        return name, spark_tasks.add_up(parts[0].to_pylist())

    def total(self, sql: str, measure: Callable[[Batch], Array]) -> Array:
        schema = pa.schema({TOTALS: pa.binary()})
        with self._working():
            parts = _mapped(self.session.sql(sql), spark_tasks.total(measure), schema).toArrow()
        return spark_tasks.add_up(parts[0].to_pylist())

    def write(self, sql: str, path: Path) -> None:
        """Executors write Parquet side by side. Several parts make `path` a folder of them."""
        folder, rows = path.absolute().with_name(f"{path.name}.parts"), self.frame(sql)
        with self._working():
            rows.write.parquet(f"file:{folder}")
            written = self.row(f"SELECT count(*) AS n FROM ({sql}) AS t")["n"]
        parts = sorted(folder.glob("part-*.parquet"))
        if not parts or sum(pq.read_metadata(part).num_rows for part in parts) != written:
            raise PatronageError(
                f"Spark's executors wrote {path.name} to a disk that this machine does not see. "
                "Give --out a folder that they all share, or in Python use .to_spark().write."
            )
        if path.suffix != ".parquet":
            self.local.write(f"FROM read_parquet([{', '.join(map(literal, parts))}])", path)
        elif len(parts) == 1:
            parts[0].rename(path)
        else:
            path.mkdir()
            for number, part in enumerate(parts):
                part.rename(path / f"part-{number:05}.parquet")
        shutil.rmtree(folder)

    def schema(self, sql: str) -> pa.Schema:
        from pyspark.sql.pandas.types import to_arrow_schema

        return to_arrow_schema(self.frame(sql).schema, timezone="UTC")

    def columns(self, sql: str) -> list[str]:
        return list(self.frame(sql).columns)

    def close(self) -> None:
        """Also stops the session, if this engine started it."""
        if self._started:
            self.session.stop()
        else:
            for view in list(self._views):
                self.drop(view)
        self.local.close()

    def _view(self, frame: Any) -> str:
        name = self.new_name()
        frame.createTempView(name)
        self._views.add(name)
        return name

    def _store(self, frame: Any) -> str:
        with self._working():
            name = self._view(frame)
            self.session.sql(f"CACHE TABLE {name}")
        return name

    def _is_table(self, name: str) -> bool:
        from pyspark.errors import AnalysisException

        try:
            named = TABLE_NAME.fullmatch(name) and not Path(name).exists()
            return bool(named and self.session.catalog.tableExists(name))
        except AnalysisException:
            return False

    def _scan_files(self, queries: Sequence[str]) -> Any:
        everything = " UNION ALL ".join(f"({sql})" for sql in queries)
        schema = in_spark_types(self.local.schema(everything))
        numbers = self.session.range(len(queries), numPartitions=len(queries))
        return _mapped(numbers, spark_tasks.read_files(queries, schema), schema)

    def _scan_table(self, table: str, query: str) -> Any:
        given = self.schema(f"SELECT * FROM {table}")
        with connect() as database:
            database.register(ROWS, given.empty_table())
            schema = in_spark_types(database.sql(query).to_arrow_table().schema)
        # Plain names, as Spark would take a dot in a user's for a path into a struct.
        rows = self.frame(f"SELECT * FROM {table}").toDF(*(f"c{i}" for i in range(len(given))))
        return _mapped(rows, spark_tasks.clean(query, given, schema), schema)

    def _explain(self, error: Exception) -> BaseException | None:
        if not type(error).__module__.startswith(("pyspark", "py4j", "grpc")):
            return None
        text = str(error)
        if is_disk_full(text):
            return disk_full(self.scratch)
        if own := spark_tasks.reported(text):
            return own
        if re.search("OutOfMemory|UNABLE_TO_ACQUIRE_MEMORY", text):
            return PatronageError(
                "Spark ran out of memory. Raise --memory-limit for a local session, or "
                "spark.executor.memory on a cluster."
            )
        if missing := re.search(r"No module named '(\w+)", text):
            return PatronageError(
                f"The Python on Spark's executors lacks {missing[1]}. Install patronage there, or "
                "set PYSPARK_PYTHON to a Python that has it."
            )
        kind = InputError if re.search("PATH_NOT_FOUND|INFER_SCHEMA", text) else PatronageError
        return kind(f"Spark failed: {spark_session.first_line(error)}")


def _mapped(frame: Any, task: spark_tasks.Task, schema: pa.Schema) -> Any:
    return frame.mapInArrow(spark_tasks.reporting(task), to_spark_schema(schema))


def _is_parquet_folder(path: Path) -> bool:
    return path.is_dir() and any(path.rglob("*.parquet"))
