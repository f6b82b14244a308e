"""This module reads Weka's ARFF files, dense or sparse."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice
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
from slang.data.textfile import BULK_BYTES, TextFile

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_VALUE = re.compile(rf"{_QUOTED}|[^\s,{{}}%'][^\s,{{}}%]*")
_COMMENT = re.compile(rb"^ *%.*", re.MULTILINE)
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

    @property
    def is_number(self) -> bool:
        return self.kind not in ("{", "string", "date")


@Source(name="arff", suffixes=(".arff",), options=("encoding",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Weka's ARFF files."""
    text = TextFile(path, reading)
    lines = ((line, tokens) for line, each in enumerate(text.lines(), 1) if (tokens := _tokens(each.strip())))
    attributes, above = _attributes(lines, reading)
    reading.typed_numbers = True
    names = reading.column_names(attribute.name for attribute in attributes)

    def place(row: int) -> str:
        return f"line {next(islice(_rows(text, above), row, None))[0]}"

    if text.size > BULK_BYTES and (split := _in_bulk(text, above, attributes)):
        columns = [
            _column(attribute, each, place, reading) if isinstance(each, Cells) else each
            for attribute, each in zip(attributes, split)
        ]
    else:
        columns = _by_python(dict(_rows(text, above)), attributes, reading)
    yield Raw(dict(zip(names, columns)), place)


def _rows(text: TextFile, above: int) -> Iterator[tuple[int, str]]:
    lines = enumerate(map(str.strip, text.lines(above)), above + 1)
    return ((line, each) for line, each in lines if not _NO_ROW.match(each))


def _in_bulk(text: TextFile, above: int, attributes: list[_Attribute]) -> list[Cells | Column] | None:
    """Return the numbers or tokens of each attribute, or None unless commas alone separate the values."""
    from slang.data.formats import _blocks
    from slang.data.formats.kernels import NUMBERS, TEXT

    def blocks() -> Iterator[bytes]:
        for block in text.blocks(above, _blocks.BLOCK_BYTES):
            yield _COMMENT.sub(b"", block) if b"%" in block else block

    roles = np.array([NUMBERS if each.is_number else TEXT for each in attributes], np.uint8)
    while split := _blocks.split(blocks(), text.size, roles, ",", ".", quotes=False):
        if split.has_blank:
            break
        if unplain := [at for at, texts in split.odd.items() if texts != {"?"}]:
            roles[unplain] = TEXT
            continue
        columns = [
            Cells(list(map(str.strip, each.texts)), each.codes) if isinstance(each, Cells) else each
            for each in split.columns
        ]
        tokens = chain.from_iterable(each.texts for each in columns if isinstance(each, Cells))
        return columns if all(map(_VALUE.fullmatch, tokens)) else None
    return None


def _by_python(rows: dict[int, str], attributes: list[_Attribute], reading: Reading) -> list[Cells | Column]:
    width, lines, texts = len(attributes), list(rows), list(rows.values())
    check_matrix(f"The table in {reading.source}", len(rows), width, "Keep fewer attributes.")
    zeros = [repr(each.details[0]) if each.kind == "{" and each.details else "0" for each in attributes]
    parts: list[list[Any]] = [[] for _ in attributes]
    step = max(_CELLS_A_BATCH // width, 200)
    for start in range(0, max(len(rows), 1), step):
        checkpoint()
        within = lines[start : start + step]
        cells = _cells(texts[start : start + step], zeros, within, reading)
        place = functools.partial(_line, within)
        for index, attribute in enumerate(attributes):
            tokens = cells[index::width]
            plain = _plain_numbers(tokens) if attribute.is_number else None
            parts[index].append(
                _column(attribute, Cells.of(tokens), place, reading) if plain is None else plain
            )
    return list(map(_joined, parts))


def _line(lines: list[int], row: int) -> str:
    return f"line {lines[row]}"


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


def _attributes(lines: Iterator[tuple[int, list[str]]], reading: Reading) -> tuple[list[_Attribute], int]:
    """Return the attributes, and the line that says `@data`."""
    attributes: list[_Attribute] = []
    for line, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes, line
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


def _plain_numbers(tokens: Sequence[str]) -> Column | None:
    if (plain := numbers.plain_numbers(tokens)) is not None:
        return Column(plain)
    if (plain := numbers.plain_numbers([token for token in tokens if token != "?"])) is None:
        return None
    spread = np.full(len(tokens), np.nan)
    spread[[token != "?" for token in tokens]] = plain
    return Column(spread)


def _column(
    attribute: _Attribute, cells: Cells, place: Callable[[int], str], reading: Reading
) -> Cells | Column:
    kind, details = attribute.kind, attribute.details
    texts = ["" if token == "?" else _unquoted(token) for token in cells.texts]
    if kind == "string":
        return Cells(texts, cells.codes, verbatim=True)
    if kind == "{":
        position = {level: index for index, level in enumerate(details)}
        values, wanted = [position.get(text, np.nan) for text in texts], f"one of {listing(details)}"
    elif kind == "date":
        texts_as_iso = [_as_iso(text, details[0]) for text in texts] if details else texts
        values, wanted = dates.values(texts_as_iso, True).tolist(), "a date in the declared format"
    else:
        values, wanted = numbers.values(texts, ".").tolist(), "a number"
    for index, (text, value) in enumerate(zip(texts, values)):
        if text not in ("", "NaN") and value != value:
            line = place(int((cells.codes == index).argmax()))
            raise reading.error(line, f"`{text}` in column `{attribute.name}` is not {wanted}")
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
