"""This module turns a table into lines of text, a piece at a time. Equal cells are spelled once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array, Column, Table, distinct_and_codes

# This gives the text of each value of a column in which none is missing.
Spell = Callable[[Column], list[str]]

_CELLS_AT_ONCE = 200_000
# For fewer numbers, importing Arrow takes longer than it saves.
_ARROW_NUMBERS = 10_000


def cell_texts(table: Table, spells: Sequence[Spell], missing: str) -> Iterator[tuple[list[str], ...]]:
    """Yield for each piece of the table the texts of each column's cells."""
    step = 1 + _CELLS_AT_ONCE // max(len(table.columns), 1)
    pieces = [slice(start, start + step) for start in range(0, len(table), step)]
    columns = zip(table.columns.values(), spells)
    for texts in zip(*(_texts(column, pieces, spell, missing) for column, spell in columns)):
        checkpoint()
        yield texts


def joined(parts: Sequence[list[str] | str], rows: int) -> str:
    """Return row after row. A part has a text for each row, or is the same text in all."""
    flat = [part if isinstance(part, str) else "" for part in parts] * rows
    for at, part in enumerate(parts):
        if not isinstance(part, str):
            flat[at :: len(parts)] = part
    return "".join(flat)


def number_texts(values: Array) -> list[str]:
    """Return the shortest text that gives each number back. A whole number has no decimal point."""
    if len(values) < _ARROW_NUMBERS:
        return list(map(str, Column(values).tolist()))
    import pyarrow as pa

    # `pa.array` would import pandas.
    array = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values.astype(float))])
    texts: list[str] = array.cast(pa.string()).to_pylist()
    # Arrow and Python turn to exponents at different sizes.
    extreme = np.flatnonzero((np.abs(values) < 1e-4) | (np.abs(values) >= 1e9))
    for at, value in zip(extreme.tolist(), Column(values[extreme]).tolist()):
        texts[at] = str(value)
    return texts


def _texts(column: Column, pieces: list[slice], spell: Spell, missing: str) -> Iterator[list[str]]:
    if column.kind == "factor":
        column = column.without_unused_levels()
        count = len(column.levels)
        texts = np.array([*spell(column.but(values=np.arange(count))), missing], object)
        for rows in pieces:
            yield texts.take(np.fmin(column.values[rows], count).astype(np.intp)).tolist()
        return
    for piece in map(column.take, pieces):
        if piece.zone:  # Equal instants may have different offsets, so each is spelled.
            known = ~piece.missing
            distinct, codes = piece.take(known), np.where(known, known.cumsum() - 1, known.sum())
        else:
            values, codes = distinct_and_codes(piece.values)
            distinct = Column(values, piece.kind)
        yield np.array([*spell(distinct), missing], object).take(codes).tolist()
