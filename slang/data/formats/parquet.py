"""This module reads Parquet files."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from slang.data.arrow import raw_columns
from slang.data.cells import ROW_NAMES, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._damage import read_as
from slang.data.table import Column


@Source(name="parquet", suffixes=(".parquet", ".pq"))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Parquet files."""
    # In nanoseconds, which are Arrow's default, Spark's and Hive's times overflow after the year 2262.
    with (
        read_as("Parquet", reading),
        ParquetFile(path, pre_buffer=False, coerce_int96_timestamp_unit="us") as file,
    ):
        categorical = _categorical(file)
        streams = reading.batch and file.metadata.num_rows
        done = 0
        for table in file.iter_batches(reading.batch) if streams else [file.read()]:
            # This is where pandas keeps an index that has no name.
            names = [ROW_NAMES if name == "__index_level_0__" else name for name in table.column_names]
            raw = raw_columns(table.rename_columns(names), reading, verbatim=True, done=done)
            factors = {
                name: replace(column.as_factor(), ordered=categorical[name])
                for name, column in raw.columns.items()
                if name in categorical and isinstance(column, Column)
            }
            yield replace(raw, columns={**raw.columns, **factors})
            done += len(table)


def _categorical(file: ParquetFile) -> dict[str, bool]:
    """Return the columns that were written as categories, each with whether it is ordered.

    Arrow reads only categories of text back as such, but keeps the schema that it was given.
    """
    written = (file.metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))) if written else []
    return {field.name: bool(field.type.ordered) for field in schema if pa.types.is_dictionary(field.type)}
