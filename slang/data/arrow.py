"""Arrow's arrays as numpy's, through their buffers: Arrow's own conversions import pandas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from slang.data.cells import Cells, Raw, Reading, declared_factor
from slang.data.numbers import are_exact
from slang.data.table import MILLISECONDS_A_DAY, Array, Column
from slang.errors import SlangError

_A_DAY = {"s": 86_400, "ms": MILLISECONDS_A_DAY, "us": 86_400e6, "ns": 86_400e9}


def fixed_width(array: pa.Array, dtype: Any, missing: float) -> Array:
    """A copy of the array's values, with `missing` for its nulls."""
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()[:2]
    end = array.offset + len(array)
    values = np.frombuffer(data, dtype, end)[array.offset :].copy()
    if array.null_count:
        valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
        values[valid[array.offset :] == 0] = missing
    return values


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def dictionary_cells(array: pa.DictionaryArray, verbatim: bool = False) -> Cells:
    texts = array.dictionary.to_pylist()
    return Cells([*texts, ""], fixed_width(array.indices, np.int32, len(texts)), verbatim)


def raw_columns(table: pa.Table, reading: Reading, verbatim: bool, done: int = 0) -> Raw:
    names = reading.column_names(table.column_names)
    columns = {name: column_of(array, name, verbatim) for name, array in zip(names, table.columns)}
    return Raw(columns, lambda row: f"row {done + row + 1:,}")


def column_of(array: pa.Array | pa.ChunkedArray, name: str, verbatim: bool) -> Cells | Column:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        labels = column_of(array.dictionary, name, verbatim=True)
        labels = labels if isinstance(labels, Cells) else Cells.spelling(labels)
        codes = _doubles(array.indices)
        return declared_factor(codes, [labels.texts[code] for code in labels.codes], kind.ordered)
    if types.is_timestamp(kind) or types.is_duration(kind):
        days = _doubles(array.view(pa.int64())) / _A_DAY[kind.unit]
        return Column(days, "date" if types.is_timestamp(kind) else "number")
    if types.is_date(kind):
        return column_of(array.cast(pa.timestamp("ms")), name, verbatim)
    if types.is_boolean(kind):
        return Column(_doubles(array), "logical")
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind) or types.is_integer(kind):
        values = _doubles(array)
        if not types.is_integer(kind) or are_exact(values):
            return Column(values)
    try:
        return dictionary_cells(array.cast(pa.large_string()).dictionary_encode(), verbatim)
    except pa.ArrowException:
        hint = "A cell can hold a number, text, a logical value or a date."
        raise SlangError(f"Column `{name}` of type {kind} cannot be read.", hint) from None


def _doubles(array: pa.Array) -> Array:
    return fixed_width(array.cast(pa.float64(), safe=False), np.float64, np.nan)
