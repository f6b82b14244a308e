"""This module stops a study whose text column is probably not the factor that it was read as."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError, listing
from slang.data import numbers
from slang.data.levels import near_duplicates
from slang.data.shapes import Texts
from slang.data.table import Column

# Numbers that are this few, and each in several rows, are levels such as 0, 1, 2 and 3+.
_FEW_LEVELS, _ROWS_A_LEVEL = 10, 3
_FREE_TEXT_LEVELS = 20
_WORDS_A_NAME = 3


def refuse_doubtful_levels(column: Column, name: str, code: str, computed: bool) -> None:
    """Raise an error if the levels look like typing errors. `code` is the column as a spec writes it.

    `computed` says that it is an expression, which a hint then wraps in the formula.
    """
    if column.kind != "factor" or column.declared:
        return
    column = column.without_unused_levels()
    if (odd := _odd_among_numbers(column)) is not None:
        row = int((column.values == odd).argmax()) + 1
        raise SlangError(
            f"`{name}` is mostly numbers, but is text because of cells such as `{column.levels[odd]}` "
            f"in row {row:,}.",
            f"Take the number out of each cell with {_remade(code, 'parse_number', computed)}, "
            f"or use the cells as levels with {_remade(code, 'factor', computed)}.",
        )
    if not is_free_text(column) and (alike := near_duplicates(column.levels)):
        in_case = all(len({level.lower() for level in levels}) == 1 for levels in alike)
        how, merge = ("letter case", "tolower") if in_case else ("how they are typed", "clean_text")
        raise SlangError(
            f"Levels of `{name}` differ only in {how}: {listing(alike[0])}.",
            f"Merge them with {_remade(code, merge, computed)}, "
            f"or keep them apart with {_remade(code, 'factor', computed)}.",
        )


def _odd_among_numbers(column: Column) -> int | None:
    """If most rows or levels are numbers, return the level of the first row that is not a plain one."""
    levels, counts = Texts(column.levels), column.counts()
    read = levels.per_shape(lambda level: any(map(str.isdigit, level[:4])) and numbers.is_number(level)) > 0
    distinct, rows = read.sum(), counts[read].sum()
    if distinct <= _FEW_LEVELS and rows >= _ROWS_A_LEVEL * distinct:
        return None
    most = 2 * rows > counts.sum() or (distinct > _FEW_LEVELS and 2 * distinct > len(levels))
    if not most or numbers.are_codes(levels):
        return None
    odd = ~read & (levels.per_shape(numbers.is_mark) == 0)
    if not odd.any():
        odd = np.array([not numbers.PLAIN.fullmatch(level) for level in levels])
    return int(column.values[(column.per_level(odd) == 1).argmax()]) if odd.any() else None


def is_free_text(column: Column) -> bool:
    """Return whether there are many levels, and most are phrases that one row alone has."""
    phrases = sum(" " in column.levels[index] for index in np.flatnonzero(column.counts() == 1))
    return len(column.levels) > _FREE_TEXT_LEVELS and 2 * phrases > len(column.levels)


def is_prose(column: Column) -> bool:
    """Return whether it is free text with more words on average than the name of a person or thing has."""
    words = sum(level.count(" ") + 1 for level in column.levels)
    return is_free_text(column) and words > _WORDS_A_NAME * len(column.levels)


def _remade(code: str, function: str, computed: bool) -> str:
    return f"`{function}({code})`" if computed else f"`mutate({code} = {function}({code}))`"
