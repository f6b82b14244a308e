"""This module reads the rows of the usual Stata and SPSS files in bulk, where pyreadstat goes cell by cell.

Each reader gives an array of doubles or bytes for each variable, or None for a layout that it does not know.
"""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Callable

import numpy as np

from slang.data.table import Array

_STATA_HEADER = re.compile(
    rb"<stata_dta><header><release>11[789]</release><byteorder>LSF.{,500}?</header><map>", re.DOTALL
)
# Each of Stata's types of number has a size from which its values mean missing.
_STATA_NUMBERS = {
    65526: ("<f8", 2.0**1023),
    65527: ("<f4", 2.0**127),
    65528: ("<i4", 2_147_483_621),
    65529: ("<i2", 32_741),
    65530: ("i1", 101),
}
_STATA_LONGEST_TEXT = 2045
# pandas still writes these formats. The second byte says that numbers start with their low end.
_OLD_STATA = (bytes([114, 2]), bytes([115, 2]))
_OLD_STATA_NUMBERS = dict(zip(range(255, 250, -1), _STATA_NUMBERS))
_SPSS_HEADER_BYTES = 176
_SPSS_NO_VALUE = np.nextafter(np.finfo(float).max, 0)
# In compressed rows, these codes stand for eight spaces and for a missing value.
_SPACES, _MISSING = 254, 255
# This many rows stay in the processor's cache while each of their fields is copied.
_ROWS_A_PIECE = 4096


def stata_cases(data: memoryview, rows: int, columns: int) -> list[Array] | None:
    if header := _STATA_HEADER.match(data):
        starts = struct.unpack_from("<14Q", data, header.end())
        types = struct.unpack_from(f"<{columns}H", data, starts[2] + len("<variable_types>"))
        start = starts[9] + len("<data>")
    elif data[:2] in _OLD_STATA:
        types, start = _old_stata_layout(data, columns)
    else:
        return None
    if not all(kind in _STATA_NUMBERS or kind <= _STATA_LONGEST_TEXT for kind in types):
        return None
    layout = np.dtype(
        [("", _STATA_NUMBERS[kind][0] if kind in _STATA_NUMBERS else f"S{kind}") for kind in types]
    )
    limits = np.array([_STATA_NUMBERS[kind][1] for kind in types if kind in _STATA_NUMBERS])[:, None]
    return _fields(np.frombuffer(data, layout, rows, start), lambda values: values >= limits)


def _fields(records: Array, is_missing: Callable[[Array], Array]) -> list[Array]:
    """Return each field's bytes or doubles. `is_missing` is given a row of doubles for each numeric field."""
    fields = [records[name] for name in records.dtype.names or ()]
    numeric = [at for at, each in enumerate(fields) if each.dtype.kind != "S"]
    values = np.empty((len(numeric), len(records)))
    for start in range(0, len(records), _ROWS_A_PIECE):
        piece = values[:, start : start + _ROWS_A_PIECE]
        for own, at in zip(piece, numeric):
            own[:] = fields[at][start : start + _ROWS_A_PIECE]
        np.copyto(piece, np.nan, where=is_missing(piece))
    for at, own in zip(numeric, values):
        fields[at] = own
    return fields


def _old_stata_layout(data: memoryview, columns: int) -> tuple[tuple[int, ...], int]:
    """Return the types of the formats 114 and 115, under their later numbers, and where the rows start."""
    types = tuple(_OLD_STATA_NUMBERS.get(kind, kind) for kind in data[109 : 109 + columns])
    # Each variable has a type, a name, a place in the sort order, a format, a set of labels and a label.
    at = 109 + columns * (1 + 33 + 2 + 49 + 33 + 81) + 2
    while (field := struct.unpack_from("<BI", data, at))[0]:
        at += 5 + field[1]
    return types, at + 5


def spss_cases(data: memoryview, rows: int, columns: int) -> list[Array] | None:
    order, _, compressed, _, _, bias = struct.unpack_from("<5id", data, 64)
    if data[:4] not in (b"$FL2", b"$FL3") or order not in (2, 3):
        return None
    widths, start = _spss_dictionary(data)
    if len(widths) != columns:  # Text of over 255 bytes is cut into several variables.
        return None
    layout = np.dtype([("", f"S{_padded(width, 8)}" if width else "<f8") for width in widths])
    if data[:4] == b"$FL3":
        data, start = _inflated(data, start, 2 * rows * layout.itemsize + 8), 0
    words = np.frombuffer(data, "<f8", (len(data) - start) // 8, start)
    if compressed:
        words = _expanded(words, bias, min(rows * layout.itemsize // 8, 8 * len(words)))
    fields = _fields(np.frombuffer(words, layout, rows), lambda values: np.abs(values) >= _SPSS_NO_VALUE)
    return [each.astype(f"S{width}") if width else each for each, width in zip(fields, widths)]


def _spss_dictionary(data: memoryview) -> tuple[list[int], int]:
    """Return each variable's width, which is 0 for a number, and where the rows start."""
    widths, at = [], _SPSS_HEADER_BYTES

    def numbers(count: int) -> tuple[int, ...]:
        nonlocal at
        at += 4 * count
        return struct.unpack_from(f"<{count}i", data, at - 4 * count)

    while (record := numbers(1)[0]) != 999:
        if record == 2:
            width, labelled, missing, *_ = numbers(7)
            widths += [width] if width >= 0 else []
            size = (_padded(numbers(1)[0], 4) if labelled else 0) + 8 * abs(missing)
        elif record == 3:
            for _ in range(numbers(1)[0]):
                at += 8 + _padded(data[at + 8] + 1, 8)
            size = 0
        elif record == 7:
            _, each, count = numbers(3)
            size = each * count
        else:
            size = {4: 4, 6: 80}[record] * numbers(1)[0]
        at += abs(size)
    return widths, at + 4


def _inflated(data: memoryview, start: int, most: int) -> memoryview:
    """Return the compressed rows of a `.zsav` file, whose blocks are listed at its end."""
    trailer = struct.unpack_from("<3q", data, start)[1]
    blocks = []
    for at in range(struct.unpack_from("<2q2i", data, trailer)[3]):
        _, first, size, stored = struct.unpack_from("<2q2i", data, trailer + 24 * (at + 1))
        if size <= 0 or (most := most - size) < 0:
            raise ValueError("The blocks are larger than the rows.")
        blocks.append((inflater := zlib.decompressobj()).decompress(data[first : first + stored], size + 1))
        if not inflater.eof:
            raise ValueError("A block is cut short.")
    return memoryview(b"".join(blocks))


def _expanded(words: Array, bias: float, count: int) -> Array:
    """Return the first eight-byte values that compressed rows stand for."""
    from slang.data.formats.kernels import expand_codes

    meanings, values = np.arange(256) - bias, np.empty(count, np.uint64)
    meanings[[_SPACES, _MISSING]] = np.frombuffer(b" " * 8, "<f8")[0], np.nan
    return values[
        : expand_codes(np.require(words.view("<u8"), requirements="A"), meanings.view(np.uint64), values)
    ]


def _padded(size: int, unit: int) -> int:
    return -(-size // unit) * unit
