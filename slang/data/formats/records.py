"""JSON Lines, or one JSON array, of objects."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from slang.data.cells import Cells, Raw, Reading
from slang.data.formats._text import TextFile
from slang.data.table import Column
from slang.errors import SlangError
from slang.limits import check_matrix

OPTIONS = ("encoding",)


def read(path: Path, reading: Reading) -> Iterator[Raw]:
    with TextFile.at(path, reading).open() as file:
        text = file.read()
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
    check_matrix(f"The table in {reading.source}", len(rows), len(names), "Give every row the same keys.")
    # JSON has its own missing mark, but dates and often numbers come as text.
    reading.decimal_seen, reading.na = ".", ()
    columns = (_column([row.get(name) for row in rows]) for name in names)
    yield Raw(dict(zip(reading.column_names(names), columns)), lambda row: f"{unit} {places[row]}")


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
        raise reading.error(
            f"line {line}", cause, "Write one object a line, or one array of objects."
        ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 10:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
