"""This module reads Weka's ARFF files, dense or sparse."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.limits import check_matrix
from slang.core.parallel import checkpoint
from slang.data import dates, numbers
from slang.data.cells import Cells, Raw, Reading, declared_factor
from slang.data.formats import Source
from slang.data.table import Column
from slang.data.textfile import TextFile

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_NO_ROW = re.compile(r"[\s,]*+%|$|,++\s[\s,]*+$")
_CELLS_A_BATCH = 50_000
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_TIME = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
_JAVA_TIME |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_JAVA_TIME |= {"EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z"}


@dataclass(frozen=True)
class _Attribute:
    """An attribute is a declared column. `details` has its levels if nominal, or its format if a date."""

    name: str
    kind: str
    details: list[str]


@Source(name="arff", suffixes=(".arff",), options=("encoding",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Weka's ARFF files."""
    with TextFile.at(path, reading).open() as file:
        lines = enumerate(map(str.strip, file), 1)
        attributes = _attributes(
            ((line, tokens) for line, text in lines if (tokens := _tokens(text))), reading
        )
        rows = {line: text for line, text in lines if not _NO_ROW.match(text)}
    reading.typed_numbers = True
    width, places, texts = len(attributes), list(rows), list(rows.values())
    check_matrix(f"The table in {reading.source}", len(rows), width, "Keep fewer attributes.")
    names = reading.column_names(attribute.name for attribute in attributes)
    zeros = [repr(each.details[0]) if each.kind == "{" and each.details else "0" for each in attributes]
    parts: list[list[Any]] = [[] for _ in attributes]
    step = max(_CELLS_A_BATCH // width, 200)
    for start in range(0, max(len(rows), 1), step):
        checkpoint()
        within = places[start : start + step]
        cells = _cells(texts[start : start + step], zeros, within, reading)
        for index, attribute in enumerate(attributes):
            parts[index].append(_column(attribute, cells[index::width], within, reading))
    yield Raw(dict(zip(names, map(_joined, parts))), lambda row: f"line {places[row]}")


def _cells(texts: list[str], zeros: list[str], places: list[int], reading: Reading) -> list[str]:
    """Return the values of all these rows, one row after another."""
    whole = ",".join(texts)
    even = {text.count(",") for text in texts} == {len(zeros) - 1}
    if even and _is_simple(whole) and not any(text[-1] == "," for text in texts):
        return whole.split(",")
    return [
        *chain.from_iterable(_dense(_tokens(text), zeros, at, reading) for text, at in zip(texts, places))
    ]


def _joined(parts: list[Any]) -> Cells | Column:
    if isinstance(parts[0], Cells):
        return replace(Cells.concat(parts), verbatim=True)
    return Column.concat(parts)


def _is_simple(text: str) -> bool:
    """Return whether the text can be split at commas alone, as it has no quotes, braces or spaces."""
    return not any(map(text.__contains__, "'\"{%")) and text.split(None, 1) == [text]


def _tokens(line: str) -> list[str]:
    if _is_simple(line):
        return line.rstrip(",").split(",")
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _attributes(lines: Iterator[tuple[int, list[str]]], reading: Reading) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise reading.error(f"line {line}", "`@attribute`, a name and a type were expected")
        name, kind = _unquoted(rest[0]), rest[1].lower()
        if kind not in ("{", "numeric", "real", "integer", "string", "date"):
            hint = "slang reads numeric, nominal, string and date attributes."
            raise reading.error(f"line {line}", f"`{name}` has the type `{rest[1]}`", hint)
        attributes.append(_Attribute(name, kind, [_unquoted(token) for token in rest[2:] if token != "}"]))
    raise SlangError(f"{reading.source} has no `@data` line.", "An ARFF file has attributes, then `@data`.")


def _dense(tokens: list[str], zeros: list[str], line: int, reading: Reading) -> list[str]:
    if len(tokens) > 3 and tokens[-3] == "{":
        hint = "Put the weights in an attribute, and name it in a model's `weights`."
        raise reading.error(f"line {line}", "the row has an instance weight, which slang does not read", hint)
    if tokens[0] != "{":
        if len(tokens) != len(zeros):
            cause = f"the row has {counted(len(tokens), 'value')} for {counted(len(zeros), 'attribute')}"
            raise reading.error(f"line {line}", cause, "Put a value that holds a space or a comma in quotes.")
        return tokens
    row, indexes = zeros.copy(), tokens[1:-1:2]
    if (
        tokens[-1] != "}"
        or len(tokens) % 2
        or not all(at.isdecimal() and int(at) < len(row) for at in indexes)
    ):
        cause = f"a sparse row needs pairs of an index below {len(row)} and a value, in braces"
        raise reading.error(f"line {line}", cause)
    for index, token in zip(indexes, tokens[2:-1:2]):
        row[int(index)] = token
    return row


def _column(
    attribute: _Attribute, tokens: Sequence[str], places: list[int], reading: Reading
) -> Cells | Column:
    kind, details = attribute.kind, attribute.details
    if kind not in ("{", "string", "date"):
        if (plain := numbers.plain_numbers(tokens)) is not None:
            return Column(plain)
        if (plain := numbers.plain_numbers([token for token in tokens if token != "?"])) is not None:
            spread = np.full(len(tokens), np.nan)
            spread[[token != "?" for token in tokens]] = plain
            return Column(spread)
    cells = Cells.of(tokens)
    texts = ["" if token == "?" else _unquoted(token) for token in cells.texts]
    if kind == "string":
        return Cells(texts, cells.codes, verbatim=True)
    if kind == "{":
        position = {level: index for index, level in enumerate(details)}
        values, wanted = [position.get(text, np.nan) for text in texts], f"one of {listing(details)}"
    elif kind == "date":
        texts_as_iso = [_as_iso(text, details[0]) for text in texts] if details else texts
        values, wanted = [dates.date(text, True) for text in texts_as_iso], "a date in the declared format"
    else:
        values, wanted = [numbers.number(text, ".") for text in texts], "a number"
    for index, (text, value) in enumerate(zip(texts, values)):
        if text not in ("", "NaN") and value != value:
            line = places[int((cells.codes == index).argmax())]
            raise reading.error(f"line {line}", f"`{text}` in column `{attribute.name}` is not {wanted}")
    found = np.array(values, float)[cells.codes]
    if kind == "date":
        return Column.times(found, dates.offsets(texts_as_iso)[cells.codes])
    return declared_factor(found, details) if kind == "{" else Column(found)


def _as_iso(text: str, java_format: str) -> str:
    """Return a time in the declared format as ISO 8601 writes it, or "" if it is in another format."""
    pattern = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda part: part[1] or _JAVA_TIME.get(part[0], part[0]), java_format
    )
    try:
        return datetime.strptime(text, pattern).isoformat()
    except (ValueError, re.error):
        return ""
