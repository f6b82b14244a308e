"""This module reads a large delimited file with Arrow. It gives what Python's reader would, or gives up."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from pyarrow import csv

from slang.core.errors import listing
from slang.core.parallel import checkpoint
from slang.data import numbers
from slang.data.arrow import dictionary_cells, fixed_width
from slang.data.cells import Cells, Reading
from slang.data.formats._layout import Batch, TableLayout
from slang.data.table import Array, Column
from slang.data.textfile import TextFile, is_gzipped

_UNLIKE = re.compile('\0 +"|\r')
# In a batch of fewer rows than this, a call for each column costs more than its cells do.
_SHORT_BATCH = 2_000
_COLUMNS_A_BLOCK = 100
_BLOCKS_A_BATCH = 32
# A block has numbers or spellings for each column, and says which of its rows are empty.
_Block = tuple[list[Array | pa.Array], Array]


class GaveUp(Exception):
    """This exception says that the file has a row that Arrow cannot read as Python's reader would."""


def arrow_batches(
    text: TextFile, sep: str, layout: TableLayout, numeric: set[int], reading: Reading
) -> Iterator[Batch]:
    """Yield batches. A column in `numeric` comes as numbers if its whole batch parses, others as text."""
    blocks = _blocks(text, sep, layout, numeric, reading)
    # Arrow merges the spellings of many blocks far faster than Python would.
    for _, alike in itertools.groupby(blocks, lambda block: list(map(type, block[0]))):
        while run := list(itertools.islice(alike, 1 if reading.batch else _BLOCKS_A_BATCH)):
            columns, empty_rows = zip(*run)
            yield [_merged(parts) for parts in zip(*columns)], np.concatenate(empty_rows)


def _merged(parts: Sequence[Array | pa.Array]) -> Cells | Column:
    if isinstance(parts[0], np.ndarray):
        return Column(np.concatenate(parts))
    cells = dictionary_cells(pa.concat_arrays(parts))
    # Arrow takes a quote after a space for text, and keeps the carriage returns within a cell.
    if _UNLIKE.search("\0" + "\0".join(cells.texts)):
        raise GaveUp
    return cells


def _blocks(
    text: TextFile, sep: str, layout: TableLayout, numeric: set[int], reading: Reading
) -> Iterator[_Block]:
    names = [str(index) for index in range(len(layout.names))]
    spellings = pa.dictionary(pa.int32(), pa.string())
    # Python's share of the work is per column and batch, so wide files take larger blocks.
    block = min(max(2 << 20, len(names) << 14), 64 << 20)
    try:
        with (
            pa.input_stream(text.path, "gzip" if is_gzipped(text.path) else None) as file,
            ThreadPoolExecutor(1) as ahead,
        ):
            reader = csv.open_csv(
                file,
                csv.ReadOptions(
                    column_names=names, skip_rows=layout.above, block_size=block, encoding=text.encoding
                ),
                csv.ParseOptions(delimiter=sep, newlines_in_values=True),
                csv.ConvertOptions(
                    column_types={name: pa.string() if int(name) in numeric else spellings for name in names},
                    check_utf8=reading.encoding is not None,
                ),
            )
            coming = ahead.submit(next, reader, None)
            while (batch := coming.result()) is not None:
                coming = ahead.submit(next, reader, None)
                checkpoint()
                yield _converted(batch, layout, reading)
    except pa.ArrowInvalid:
        raise GaveUp from None
    finally:
        # Arrow would keep its buffers for reuse, and add them to the peak of the fits that follow.
        pa.default_memory_pool().release_unused()


def _converted(batch: pa.RecordBatch, layout: TableLayout, reading: Reading) -> _Block:
    columns: list[Array | pa.Array] = []
    empty_rows = np.ones(len(batch), bool)
    arrays = dict(zip(layout.names, batch.columns))
    used = {name: array for name, array in arrays.items() if name not in reading.unread}
    plain = _plain_numbers(used, reading) if len(batch) < _SHORT_BATCH else {}
    for name, array in arrays.items():
        if name in reading.unread and b"\n" not in array.buffers()[2].to_pybytes():
            columns.append(np.empty(0))
            if empty_rows.any():
                empty_rows &= _blank(array)
        elif name in plain:
            columns.append(plain[name])
            empty_rows.fill(False)
        elif pa.types.is_dictionary(array.type):
            columns.append(array)
        elif (values := _numbers(array, name, reading)) is None:
            columns.append(array.dictionary_encode())
        else:
            columns.append(values)
            empty_rows &= np.isnan(values)
            if empty_rows.any():
                empty_rows &= _blank(array)
    return columns, empty_rows


def _plain_numbers(arrays: dict[str, pa.Array], reading: Reading) -> dict[str, Array]:
    """Return the columns that hold nothing but plain numbers. It parses a block of columns at a time."""
    if (reading.dec or reading.decimal_seen or ".") != ".":
        return {}
    texts = (name for name, array in arrays.items() if pa.types.is_string(array.type))
    names = [name for name in texts if reading.trained_dec(name) in (None, ".")]
    found = {}
    for start in range(0, len(names), _COLUMNS_A_BLOCK):
        block = names[start : start + _COLUMNS_A_BLOCK]
        if not (parsed := _parsed(pa.concat_arrays([arrays[name] for name in block]), reading)):
            continue
        values = parsed[0].reshape(len(block), -1)
        for name, own, gaps in zip(block, values, np.isnan(values).sum(axis=1)):
            if not gaps:
                found[name] = own
                if b"." in arrays[name].buffers()[2].to_pybytes():
                    reading.decimals[name] = "."
    return found


def _blank(array: pa.Array) -> Array:
    import pyarrow.compute as pc

    return np.diff(_offsets(pc.ascii_trim_whitespace(array))) == 0


def _offsets(array: pa.Array) -> Array:
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1)


def _numbers(array: pa.Array, name: str, reading: Reading) -> Array | None:
    """Return a text array as numbers, or None if some cell needs the slower, fuller parser."""
    import pyarrow.compute as pc

    data = array.buffers()[2].to_pybytes()
    if b" " in data:
        array = pc.ascii_trim_whitespace(array)
    dec = reading.dec or reading.decimal_seen or "."
    if b"." in data or b"," in data:
        if reading.trained_dec(name) not in (None, dec):
            return None
        reading.decimals[name] = dec
    if dec == ",":
        if b"." in data:
            return None
        array = pc.replace_substring(array, ",", ".")
        if b"," in data and not reading.dec:
            reading.infer(numbers.DECIMAL_COMMAS)
    if not (parsed := _parsed(array, reading)):
        return None
    values, marks = parsed
    if marks:
        reading.infer(f"{listing(sorted(marks))} as missing", name)
    return values


def _parsed(array: pa.Array, reading: Reading) -> tuple[Array, set[str]] | None:
    """Return the numbers of a text array that has decimal points, and the marks of its missing values."""
    offsets = _offsets(array)
    characters = np.frombuffer(array.buffers()[2], np.uint8, offsets[-1])
    lengths = np.diff(offsets)
    known, odd = lengths > 0, set()
    values = _cast(array, known)
    if values is None or np.count_nonzero(np.isfinite(values)) < np.count_nonzero(known):
        # A number ends in a digit. The few cells that do not are looked at one by one.
        known &= _is_digit(characters[offsets[1:] - 1])
        odd = set(_only(array, ~known).unique().to_pylist()) - {None, "", *reading.na}
        values = _cast(array, known)
    if values is None or not all(map(numbers.is_mark, odd)):
        return None
    whole = np.flatnonzero((values == np.trunc(values)) & (lengths > 1))
    starts = offsets[whole].astype(np.intp)
    if _is_digit(characters[starts[characters[starts] == ord("0")] + 1]).any():
        return None
    if (lengths[whole] > 15).any() and numbers.are_codes(_only(array, lengths > 15).drop_null().to_pylist()):
        return None
    return values, odd


def _is_digit(characters: Array) -> Array:
    return (characters >= ord("0")) & (characters <= ord("9"))


def _cast(array: pa.Array, known: Array) -> Array | None:
    try:
        return fixed_width(_only(array, known).cast(pa.float64()), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def _only(array: pa.Array, kept: Array) -> pa.Array:
    """Return the same text, with nulls except where `kept`."""
    validity = None if kept.all() else pa.py_buffer(np.packbits(kept, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [validity, *array.buffers()[1:]])
