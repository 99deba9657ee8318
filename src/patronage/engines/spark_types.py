"""Arrow has more types than Spark. These are the nearest that hold every value."""

from typing import Any

import pyarrow as pa

WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.null(): pa.string(),
}


def in_spark_types(schema: pa.Schema) -> pa.Schema:
    return pa.schema([(field.name, _nearest(field.type)) for field in schema])


def to_spark_schema(schema: pa.Schema) -> Any:
    """A time without a zone stays so, whatever the session's clock."""
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(in_spark_types(schema), prefer_timestamp_ntz=True)


def to_frame(session: Any, table: pa.Table) -> Any:
    plain = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]
    rows = pa.table(plain, table.column_names).cast(in_spark_types(table.schema), safe=False)
    return session.createDataFrame(rows, to_spark_schema(rows.schema))


def _nearest(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _nearest(kind.value_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_time(kind):
        return pa.string()
    return WIDER.get(kind, kind)
