"""Stops a study whose text column is probably not the factor that it was read as."""

from __future__ import annotations

from slang.data.table import Column
from slang.data.types import case_variants
from slang.errors import SlangError, listing
from slang.syntax.deparse import quoted_name


def refuse_doubtful_levels(column: Column, name: str, computed: bool) -> None:
    """Raise an error if the levels look like slips. `computed` says that `name` is an expression."""
    if variants := case_variants(column):
        code = name if computed else quoted_name(name)
        raise SlangError(
            f"Levels of `{name}` differ only in letter case: {listing(variants[0])}.",
            f"Merge them with {_remade(code, 'tolower', computed)}, "
            f"or keep them apart with {_remade(code, 'factor', computed)}.",
        )


def _remade(code: str, function: str, computed: bool) -> str:
    return f"`{function}({code})`" if computed else f"`mutate({code} = {function}({code}))`"
