"""This module turns Arrow's arrays into numpy's by their buffers, as Arrow's own way imports pandas."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from slang.core.errors import SlangError
from slang.data.cells import Cells, Raw, Reading, declared_factor
from slang.data.numbers import are_exact
from slang.data.table import MILLISECONDS_A_DAY, Array, Column

_A_DAY = {"s": 86_400, "ms": MILLISECONDS_A_DAY, "us": 86_400e6, "ns": 86_400e9}
_YEAR_10000 = 2_932_897
# These are pandas' names for its periods before version 2.2.
_OLD_PERIODS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def fixed_width(array: pa.Array, dtype: Any, missing: float) -> Array:
    """Return a copy of the array's values, with `missing` for its nulls."""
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
    joined = "".join(texts)
    sizes = map(len, texts) if joined.isascii() else (len(text.encode()) for text in texts)
    offsets = np.append(0, np.fromiter(sizes, np.int64, len(texts)).cumsum())
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(joined.encode()))


def dictionary_cells(array: pa.DictionaryArray, verbatim: bool = False) -> Cells:
    texts = array.dictionary.to_pylist()
    return Cells([*texts, ""], fixed_width(array.indices, np.int32, len(texts)), verbatim)


def raw_columns(table: pa.Table, reading: Reading, verbatim: bool, done: int = 0) -> Raw:
    names = reading.column_names(table.column_names)
    arrays = map(_without_extension, table.schema, table.columns)
    columns = {name: column_of(array, name, verbatim) for name, array in zip(names, arrays)}
    return Raw(columns, lambda row: f"row {done + row + 1:,}")


def _without_extension(field: pa.Field, array: Any) -> Any:
    """Turn pandas' periods into the times at which they start, and UUIDs into text."""
    # Arrow leaves an extension type in the field's metadata until its library has been imported.
    about = field.metadata or {}
    extension = getattr(field.type, "extension_name", about.get(b"ARROW:extension:name", b"").decode())
    if extension == "arrow.uuid":
        return text_array([str(cell or "") for cell in array.to_pylist()])
    if extension != "pandas.period":
        return array
    import pandas as pd

    freq = getattr(field.type, "freq", None) or json.loads(about[b"ARROW:extension:metadata"])["freq"]
    unit, dash, anchor = freq.partition("-")
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    ordinals = fixed_width(getattr(array, "storage", array), np.int64, pd.NaT.value)
    periods = pd.PeriodIndex.from_ordinals(ordinals, freq=_OLD_PERIODS.get(unit, unit) + dash + anchor)
    return pa.array(periods.to_timestamp())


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
        # The last microsecond of 9999, which databases use for "never", must not round up to the next year.
        days[np.abs(days - _YEAR_10000) < 1 / MILLISECONDS_A_DAY] = _YEAR_10000 - 1 / MILLISECONDS_A_DAY
        return Column(days, "date").in_zone(kind.tz) if types.is_timestamp(kind) else Column(days)
    if types.is_date(kind):
        return column_of(array.cast(pa.timestamp("ms")), name, verbatim)
    if types.is_boolean(kind):
        return Column(_doubles(array), "logical")
    if types.is_decimal(kind):
        return _decimals(array)
    if types.is_floating(kind) or types.is_null(kind) or types.is_integer(kind):
        values = _doubles(array)
        if not types.is_integer(kind) or are_exact(values):
            return Column(values)
    try:
        return dictionary_cells(array.cast(pa.large_string()).dictionary_encode(), verbatim)
    except pa.ArrowException:
        hint = "A cell can hold a number, text, a logical value or a date."
        raise SlangError(f"Column `{name}` of type {kind} cannot be read.", hint) from None


def _decimals(array: pa.Array) -> Cells | Column:
    """Read decimals by their spelling, as Arrow's own cast makes 19.990000000000002 of 19.99."""
    values = _doubles(array.cast(pa.large_string()))
    if not are_exact(values):
        cells = array.to_pylist()
        # Whole numbers that are too long for a double are codes.
        if all(cell is None or cell == int(cell) for cell in cells):
            return Cells.of(["" if cell is None else str(int(cell)) for cell in cells], verbatim=True)
    return Column(values)


def _doubles(array: pa.Array) -> Array:
    return fixed_width(array.cast(pa.float64(), safe=False), np.float64, np.nan)
