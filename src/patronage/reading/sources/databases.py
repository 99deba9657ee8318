"""PostgreSQL, SQLite and DuckDB. Each is opened read-only and streamed into the engine."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import duckdb
import pyarrow as pa

from patronage.engines.base import Engine
from patronage.engines.duck import connect, literal, quoted
from patronage.errors import InputError
from patronage.reading.headers import listed
from patronage.reading.sources.parts import Part, by_position, stored_part

BATCH_ROWS = 65_536
CONNECT_SECONDS = 15
_TABLES = """SELECT table_schema, table_name FROM information_schema.tables
    WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2"""


def is_postgres(source: object) -> bool:
    return isinstance(source, str) and bool(re.match(r"(?i)postgres(ql)?(\+\w+)?://", source))


def without_secrets(url: str) -> str:
    """The scheme, host and database. A password may hold any character, even unescaped."""
    scheme, _, rest = url.partition("://")
    rest = re.split(r"(?i)[?&]\w*(?:password|pwd|token|secret)=", rest)[0]
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def postgres_part(url: str, table: str | None, query: str | None, engine: Engine) -> Part:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise InputError("PostgreSQL needs its driver: pip install 'patronage[postgres]'") from None
    name, address = without_secrets(url), "postgresql://" + url.partition("://")[2]
    # Otherwise the driver takes part of the password for the host, and repeats it in errors.
    if re.match(r"[^?]*[@/][^?]*@", url.partition("://")[2]):
        raise InputError(f"{name}: write @ as %40 and / as %2F in the password, or set PGPASSWORD.")
    if "connect_timeout=" not in address:
        options = "?" in address.rpartition("@")[2]
        address += f"{'&' if options else '?'}connect_timeout={CONNECT_SECONDS}"
    try:
        with dbapi.connect(address) as connection, connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            cursor.execute(_TABLES)
            select = _select(name, cursor.fetchall(), table, query)
            cursor.execute(f"SELECT * FROM ({select}) AS q LIMIT 0")
            schema = cursor.fetch_arrow_table().schema
            names = by_position(schema.names)
            # Numeric, UUID, enum and the like have no plain Arrow type; the server spells them.
            columns = [
                column if pa.types.is_primitive(kind) else f"{column}::text"
                for column, kind in zip(names, schema.types, strict=True)
            ]
            cursor.execute(f"SELECT {', '.join(columns)} FROM ({select}) AS q({', '.join(names)})")
            stored = engine.upload(cursor.fetch_record_batch())
    except (dbapi.Error, duckdb.Error, pa.ArrowException, OSError) as error:
        raise _refusal(name, _scrubbed(str(error), url)) from None
    return stored_part(name, stored, engine, schema.names)


def sqlite_part(
    name: str, path: Path, table: str | None, query: str | None, engine: Engine
) -> Part:
    import sqlite3

    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection:
            tables = connection.execute("""SELECT 'main', name FROM sqlite_master
                WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY name""")
            select = _select(name, tables.fetchall(), table, query)
            described = connection.execute(f"SELECT * FROM ({select}) LIMIT 0").description
            header = [column[0] for column in described]
            # A SQLite column may hold values of any type.
            texts = ", ".join(f"CAST({quoted(column)} AS TEXT)" for column in header)
            connection.text_factory = lambda text: text.decode(errors="replace")
            rows = connection.execute(f"SELECT {texts} FROM ({select})")
            schema = pa.schema(dict.fromkeys(by_position(header), pa.string()))

            def batches() -> Iterator[pa.RecordBatch]:
                while batch := rows.fetchmany(BATCH_ROWS):
                    yield pa.record_batch(list(zip(*batch, strict=True)), schema=schema)

            stored = engine.upload(pa.RecordBatchReader.from_batches(schema, batches()))
    except (sqlite3.Error, duckdb.Error) as error:
        raise _refusal(name, str(error)) from None
    return stored_part(name, stored, engine, header)


def duckdb_part(
    name: str, path: Path, table: str | None, query: str | None, engine: Engine
) -> Part:
    try:
        with connect() as connection:
            connection.execute(f"""ATTACH {literal(path)} AS source (READ_ONLY, TYPE duckdb);
                USE source; SET TimeZone = 'UTC'; SET enable_external_access = false""")
            select = _select(name, connection.execute(_TABLES).fetchall(), table, query)
            rows = connection.sql(f"SELECT * FROM ({select})")
            header = rows.columns
            renamed = f"SELECT * FROM ({select}) AS q({', '.join(by_position(header))})"
            stored = engine.upload(connection.sql(renamed).to_arrow_reader(BATCH_ROWS))
    except duckdb.Error as error:
        raise _refusal(name, str(error)) from None
    return stored_part(name, stored, engine, header)


def _select(name: str, tables: list[tuple[str, ...]], table: str | None, query: str | None) -> str:
    """The user's query, or one for a table that the database is known to have."""
    if table and query:
        raise InputError("Give --table or --query, not both.")
    if query:
        return query.strip().rstrip(";") + "\n"
    found = tables
    if table:
        spelt = [(row, (row[1], ".".join(row))) for row in tables]
        found = [row for row, names in spelt if table in names] or [
            row for row, names in spelt if table.lower() in map(str.lower, names)
        ]
    if len(found) == 1:
        return f"SELECT * FROM {'.'.join(map(quoted, found[0]))}"
    problem = f" has no table {table!r}" if table and not found else ": say what to read"
    choices = listed([".".join(row) for row in found or tables]) or "none that you may read"
    raise InputError(f"{name}{problem}. Give --table or --query. Its tables: {choices}.")


def _scrubbed(message: str, url: str) -> str:
    rest = url.partition("://")[2]
    secrets = [rest.rpartition("@")[0].partition(":")[2], *re.findall(r"password=([^&]*)", rest)]
    for secret in filter(None, secrets):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message


def _refusal(name: str, message: str) -> InputError:
    cause = re.sub(r"^[A-Z_]+: (\[libpq\] )?", "", message.strip().splitlines()[0])
    return InputError(f"{name}: {cause.rstrip('.')}. Check the address, and the table or query.")
