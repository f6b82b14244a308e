"""This module translates the functions of text that every database works out as slang does."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

from slang.data.expressions.functions import Context
from slang.data.table import Column
from slang.engine.export.columns import Factor, Letters, Number, Operand, logical, spelled
from slang.engine.export.graph import Text, Value, refusal

# SQLite's parser takes only so many calls within each other.
MOST_REPLACED = 22
_SPECIAL = re.compile(r"[][\\.^$*+?(){}|]")
_LAST_CASED = 0x1E943


def _text(x: Operand, function: str) -> Callable[[Letters], Text]:
    if isinstance(x, Column) and len(x) == 1 and (cell := x.as_factor().tolist()[0]) is not None:
        return lambda _: Text("literal", (cell,))
    if not (isinstance(x, Factor) and x.text):
        raise refusal(f"`{function}` of anything but a column of text")
    return x.text


def _plain(function: str, pattern: str, ignore_case: bool, fixed: bool) -> str:
    if ignore_case or not pattern or (_SPECIAL.search(pattern) and not fixed):
        raise refusal(f"`{function}` with a regular expression or `ignore.case`", "Or give it plain text.")
    return pattern


def _length(text: Text) -> Value:
    return Value("length", detail=text)


def _nchar(context: Context, x: Factor) -> Number:
    return Number(_length(_text(x, "nchar")(None)))


def _substr(context: Context, x: Factor, start: int, stop: int) -> Factor:
    text, first = _text(x, "substr"), max(start, 1)
    return spelled(lambda _: Text("substr", (text(None), first, max(stop - first + 1, 0))), x.missing)


def _grepl(context: Context, pattern: str, x: Factor, ignore_case: bool, fixed: bool) -> Number:
    text = _text(x, "grepl")(frozenset(_plain("grepl", pattern, ignore_case, fixed)))
    return logical(_length(Text("replace", (text, pattern, ""))) < _length(text))


def _gsub(
    context: Context, pattern: str, replacement: str, x: Factor, ignore_case: bool, fixed: bool
) -> Factor:
    text, old = _text(x, "gsub"), _plain("gsub", pattern, ignore_case, fixed)
    if "\\" in replacement and not fixed:
        raise refusal("`gsub` with a backslash in its replacement")

    def replaced(letters: Letters) -> Text:
        return Text("replace", (text(None if letters is None else letters.union(old)), old, replacement))

    return spelled(replaced, x.missing)


def _paste(context: Context, rest: list[tuple[Any, Operand]], sep: str) -> Factor:
    texts = [_text(each, "paste") for _, each in rest]
    gaps = [each.missing for _, each in rest if isinstance(each, Factor)]

    def joined(letters: Letters) -> Text:
        parts = [part for text in texts for part in (sep, text(letters))]
        return Text("||", tuple(parts[1:]))

    return spelled(joined, functools.reduce(operator.or_, gaps))


def _in_case(function: str, change: Callable[[str], str]) -> Callable[[Context, Factor], Factor]:
    """Databases agree on the case of ASCII alone, so each other letter that matters is replaced."""

    def translate(context: Context, x: Factor) -> Factor:
        text = _text(x, function)

        def changed(letters: Letters) -> Text:
            if letters is None:
                raise refusal(f"`{function}` within another function of text", "Or apply it last.")
            others = [
                each
                for each in map(chr, range(128, _LAST_CASED + 1))
                if change(each) != each and not letters.isdisjoint(each + change(each))
            ]
            # A capital sigma has two small forms, between which its place in the word decides.
            if len(others) > MOST_REPLACED or (
                function == "tolower" and not letters.isdisjoint("\u03c2\u03c3")
            ):
                raise refusal(f"`{function}` with these letters")
            made = text(None)
            for each in others:
                made = Text("replace", (made, each, change(each)))
            return Text(function, (made,))

        return spelled(changed, x.missing)

    return translate


OF_TEXT: dict[str, Callable[..., Any]] = {
    "grepl": _grepl,
    "gsub": _gsub,
    "nchar": _nchar,
    "paste": _paste,
    "substr": _substr,
    "tolower": _in_case("tolower", str.lower),
    "toupper": _in_case("toupper", str.upper),
}
