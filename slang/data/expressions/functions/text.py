"""These functions measure, cut and search text. Patterns are regular expressions, run in linear time."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Flag, String, Whole
from slang.data.expressions.functions import Context, Function, X
from slang.data.table import Column

_PATTERN = String("A regular expression.")
_OPTIONS = {
    "ignore.case": Flag("Whether capitals match small letters.", False),
    "fixed": Flag("Whether the pattern is plain text.", False),
}
# In R these classes hold the letters of every script, and in Arrow's engine only those of ASCII.
_CLASSES = {"[:alpha:]": r"\pL", "[:alnum:]": r"\pL\pN", "[:upper:]": r"\p{Lu}", "[:lower:]": r"\p{Ll}"}


def _with_levels(x: Column, texts: list[str]) -> Column:
    made = Column.of(texts).as_factor()
    return Column(x.per_level(made.values), "factor", made.levels)


@Function(params={"x": X})
def nchar(context: Context, x: Column) -> Column:
    """The number of characters."""
    x = x.as_factor()
    return Column(x.per_level(np.array([len(level) for level in x.levels], float)))


@Function(
    aliases=("substring",),
    params={
        "x": X,
        "start": Whole("The first character, from 1."),
        "stop": Whole("The last character.", 10**6),
    },
)
def substr(context: Context, x: Column, start: int, stop: int) -> Column:
    """A stretch of each text."""
    x = x.as_factor()
    stretch = slice(max(start - 1, 0), max(stop, 0))
    return _with_levels(x, [level[stretch] for level in x.levels])


def _matched(
    function: str, x: Column, pattern: str, ignore_case: bool, fixed: bool, **options: Any
) -> list[Any]:
    """Return what one of Arrow's functions of patterns gives for each level."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from slang.data.arrow import text_array

    written = pattern
    if fixed:
        pattern = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", pattern)
    else:
        pattern = re.sub("|".join(map(re.escape, _CLASSES)), lambda found: _CLASSES[found[0]], pattern)
    try:
        levels = text_array([*x.levels, ""])
        return getattr(pc, function)(
            levels, f"(?i){pattern}" if ignore_case else pattern, **options
        ).to_pylist()[:-1]
    except pa.ArrowInvalid as error:
        hint = "For plain text, add `fixed=TRUE`. Patterns cannot look ahead or behind."
        raise SlangError(f"The pattern `{written}` cannot be used. {error}", hint) from None


@Function(params={"pattern": _PATTERN, "x": X, **_OPTIONS})
def grepl(context: Context, pattern: str, x: Column, ignore_case: bool, fixed: bool) -> Column:
    """Whether a text holds a pattern. As in R, a missing text does not."""
    x = x.as_factor()
    found = np.array(_matched("match_substring_regex", x, pattern, ignore_case, fixed), float)
    return Column(np.nan_to_num(x.per_level(found)), "logical")


def _replacing(name: str, doc: str, most: int | None) -> Function:
    def run(
        context: Context, pattern: str, replacement: str, x: Column, ignore_case: bool, fixed: bool
    ) -> Column:
        x, written = x.as_factor(), replacement.replace("\\", "\\\\") if fixed else replacement
        options = {"replacement": written, "max_replacements": most}
        return _with_levels(x, _matched("replace_substring_regex", x, pattern, ignore_case, fixed, **options))

    replacement = String('What to put in its place. "\\\\1" stands for the first bracketed part.')
    return Function(
        name=name, doc=doc, params={"pattern": _PATTERN, "replacement": replacement, "x": X, **_OPTIONS}
    )(run)


gsub = _replacing("gsub", "Replaces every match of a pattern.", None)
sub = _replacing("sub", "Replaces the first match of a pattern.", 1)
