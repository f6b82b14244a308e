"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

from pyarrow.parquet import ParquetFile

from slang.data.arrow import raw_columns
from slang.data.cells import ROW_NAMES, Raw, Reading
from slang.data.formats._damage import read_as

OPTIONS = ()


def read(path: Path, reading: Reading) -> Iterator[Raw]:
    with read_as("Parquet", reading), ParquetFile(path, pre_buffer=False) as file:
        streams = reading.batch and file.metadata.num_rows
        done = 0
        for table in file.iter_batches(reading.batch) if streams else [file.read()]:
            # This is where pandas keeps an index that has no name.
            names = [ROW_NAMES if name == "__index_level_0__" else name for name in table.column_names]
            yield raw_columns(table.rename_columns(names), reading, verbatim=True, done=done)
            done += len(table)
