"""This module reads Parquet files."""

import base64
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from slang.data.arrow import raw_columns
from slang.data.cells import ROW_NAMES, Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._damage import read_as
from slang.data.table import Column
from slang.data.unused import SAMPLE_ROWS, unread, with_deferred


@Source(name="parquet", suffixes=(".parquet", ".pq"))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Parquet files."""
    return raws(path, reading)


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[ParquetFile]:
    # In nanoseconds, which are Arrow's default, Spark's and Hive's times overflow after the year 2262.
    with (
        read_as("Parquet", reading),
        ParquetFile(path, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us") as file,
    ):
        yield file


def raws(
    path: Path,
    reading: Reading,
    wanted: Collection[str] | None = None,
    groups: list[int] | None = None,
    done: int = 0,
) -> Iterator[Raw]:
    """Yield all columns, or those that are `wanted`. If the file has none of those, one counts its rows.

    Batches can come from some row `groups` only, which follow `done` rows.
    """
    with opened(path, reading) as file:
        categorical, names, chosen = _categorical(file), file.schema_arrow.names, None
        if wanted is not None:
            chosen = [own for own, name in zip(names, _names(names, reading)) if name in wanted] or names[:1]
        streams = reading.batch and file.metadata.num_rows
        if left := unread(lambda: _first_rows(file, categorical, reading), reading):
            table = file.read([name for name in names if name not in left or name == names[0]])
            yield with_deferred(_raw(table, categorical, reading).columns, _names(names, reading), reading)
            return
        for table in file.iter_batches(reading.batch, groups, chosen) if streams else [file.read(chosen)]:
            yield _raw(table, categorical, reading, done)
            done += len(table)


def _names(given: list[str], reading: Reading) -> list[str]:
    # This is where pandas keeps an index that has no name.
    return reading.column_names(ROW_NAMES if name == "__index_level_0__" else name for name in given)


def _raw(table: pa.Table, categorical: dict[str, bool], reading: Reading, done: int = 0) -> Raw:
    raw = raw_columns(
        table.rename_columns(_names(table.column_names, reading)), reading, verbatim=True, done=done
    )
    factors = {
        name: replace(column.as_factor(), ordered=categorical[name])
        for name, column in raw.columns.items()
        if name in categorical and isinstance(column, Column)
    }
    return replace(raw, columns={**raw.columns, **factors})


def _first_rows(
    file: ParquetFile, categorical: dict[str, bool], reading: Reading
) -> Mapping[str, Cells | Column]:
    first = next(file.iter_batches(SAMPLE_ROWS), None)
    return {} if first is None else _raw(first, categorical, reading).columns


def _categorical(file: ParquetFile) -> dict[str, bool]:
    """Return the columns that were written as categories, each with whether it is ordered.

    Arrow reads only categories of text back as such, but keeps the schema that it was given.
    """
    written = (file.metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))) if written else []
    return {field.name: bool(field.type.ordered) for field in schema if pa.types.is_dictionary(field.type)}
