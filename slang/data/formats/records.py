"""This module reads JSON Lines, or one JSON array, with an object for each row."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.limits import check_matrix
from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.numbers import are_exact
from slang.data.table import Column
from slang.data.textfile import TextFile

# Below this size, importing Arrow takes longer than it saves.
_ARROW_BYTES = 2_000_000
_HEAD_BYTES = 30_000
# An escaped backslash or a whole pair of surrogates, or else, in the group, a surrogate that stands alone.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2}))", re.IGNORECASE)


@Source(name="records", suffixes=(".jsonl", ".ndjson", ".json"), options=("encoding",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads JSON Lines, or a JSON list of records."""
    text = _whole_characters(b"".join(TextFile(path, reading).blocks()).decode(), reading)
    # JSON has its own missing mark, but dates and often numbers come as text.
    reading.decimal_seen, reading.na, reading.typed_numbers = ".", (), True
    yield (len(text) > _ARROW_BYTES and _by_arrow(text.rstrip(), reading)) or _by_python(text, reading)


def _whole_characters(text: str, reading: Reading) -> str:
    """Replace the half of an emoji that is left where a program has cut a text short."""
    mended = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    if len(mended) < len(text):
        reading.infer("`\ufffd` for each half of a character")
    return mended


def _by_arrow(text: str, reading: Reading) -> Raw | None:
    """Read flat lines with Arrow, if their keys and types all show in the first ones. Else return None."""
    lines = text.count("\n") + 1
    if not text.startswith("{") or text.count("\n{") != lines - 1:
        return None
    import pyarrow as pa
    from pyarrow import json as arrow_json

    from slang.data.arrow import column_of

    types = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}
    schema: dict[str, Any] = {}
    try:
        for line in text[: text.find("\n", _HEAD_BYTES) + 1].split("\n")[:-1]:
            for name, value in json.loads(line).items():
                schema[name] = schema.get(name) or types.get(type(value))
        _check_size(lines, len(schema), reading)
        fields = pa.schema({name: kind or pa.string() for name, kind in schema.items()})
        options = arrow_json.ParseOptions(explicit_schema=fields, unexpected_field_behavior="error")
        table = arrow_json.read_json(pa.BufferReader(text.encode()), parse_options=options)
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    if len(table) != lines:
        return None
    columns = {}
    for name, array in zip(reading.column_names(schema), table.columns):
        column = column_of(array, name, verbatim=False)
        if isinstance(column, Column) and column.kind == "logical":
            column = Cells(["False", "True", ""], Cells.spelling(column).codes)
        elif isinstance(column, Column):
            gaps = column.missing.sum() == array.null_count
            if not (gaps and are_exact(column.values) and reading.takes_numbers(name)):
                return None
        columns[name] = column
    return Raw(columns, lambda row: f"line {row + 1}") if columns else None


def _by_python(text: str, reading: Reading) -> Raw:
    if text.lstrip().startswith("["):
        unit, records = "record", dict(enumerate(_parsed(text, 1, reading), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        unit, records = "line", {line: _parsed(each, line, reading) for line, each in lines if each.strip()}
    for place, record in records.items():
        if not isinstance(record, dict):
            raise reading.error(f"{unit} {place}", 'a row must be an object, as in {"x": 1}')
    rows, places = list(records.values()), list(records)
    rows = [dict(_flat(row)) if dict in map(type, row.values()) else row for row in rows]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not names:
        raise SlangError(f"{reading.source} is empty.", "It needs an object for each row.")
    _check_size(len(rows), len(names), reading)
    columns = (_column([row.get(name) for row in rows]) for name in names)
    return Raw(dict(zip(reading.column_names(names), columns)), lambda row: f"{unit} {places[row]}")


def _check_size(rows: int, columns: int, reading: Reading) -> None:
    check_matrix(f"The table in {reading.source}", rows, columns, "Give every row the same keys.")


def _column(cells: list[Any]) -> Cells | Column:
    # Whole numbers go as text, since one that is too long for a double is a code.
    if set(map(type, cells)) - {type(None)} == {float}:
        return Column(np.array(cells, float))
    return Cells.of(["" if cell is None else str(cell) for cell in cells])


def _parsed(text: str, line: int, reading: Reading) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = f"this is not valid JSON ({getattr(error, 'msg', 'it is too long or too deep').lower()})"
        if isinstance(error, json.JSONDecodeError):
            start = max(text.rfind("\n", 0, error.pos) + 1, error.pos - 15)
            near = text[start : error.pos + 15].partition("\n")[0].strip()
            cause += f" near `{near}`" if near else ""
        raise reading.error(
            f"line {line}", cause, "Write one object a line, or one array of objects."
        ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 10:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
