"""R's rds and RData. Only data frames and matrices are looked at; other objects are passed over."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdata.conversion import convert_char
from rdata.parser import RObject, parse_data

from slang.data.cells import ROW_NAMES, Cells, Raw, Reading, declared_factor
from slang.data.formats._damage import read_as
from slang.data.table import Column
from slang.errors import SlangError, listing
from slang.params import spelled

OPTIONS = ("sheet",)


def read(path: Path, reading: Reading) -> Iterator[Raw]:
    with read_as("R data", reading):
        content = path.read_bytes()
        if not content.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"RD", b"X\n", b"A\n", b"B\n", b"A\r")):
            raise ValueError("R did not save it")
        saved = parse_data(content, extension=".rds" if path.suffix.lower() == ".rds" else ".rda").object
        objects = _pairs(saved) if saved.info.type.name == "LIST" else {path.stem: saved}
        raw = _table(_chosen(objects, reading), reading)
    yield raw


def _chosen(objects: dict[str, RObject], reading: Reading) -> RObject:
    tables = [
        name for name, each in objects.items() if "data.frame" in _classes(each) or len(_shape(each)) == 2
    ]
    if not tables:
        hint = "Save a data frame: `as.data.frame(x)`, or for a series `data.frame(time=time(x), value=x)`."
        raise SlangError(f"{reading.source} holds no data frame or matrix.", hint)
    name = reading.sheet or tables[0]
    if name not in tables:
        raise SlangError(f"{reading.source} has no table `{name}`.", f"It has {listing(tables, 12)}.")
    if len(tables) > 1 and not reading.sheet:
        reading.infer(f"`sheet={spelled(name)}`, of the tables {listing(tables)}")
    return objects[str(name)]


def _table(table: RObject, reading: Reading) -> Raw:
    attributes = _pairs(table.attributes)
    if shape := _shape(table):
        rows, columns = shape
        labels, header = attributes["dimnames"].value if "dimnames" in attributes else (None, None)
        names = _texts(header) or [f"V{index + 1}" for index in range(columns)]
        whole = _column(table, names[0])
        parts = [slice(index * rows, (index + 1) * rows) for index in range(columns)]
        found = [
            whole.take(at) if isinstance(whole, Column) else Cells(whole.texts, whole.codes[at])
            for at in parts
        ]
    else:
        labels, names = attributes.get("row.names"), _texts(attributes.get("names"))
        found = [_column(column, name) for column, name in zip(table.value, names)]
        if len(set(map(len, found))) > 1:
            raise ValueError("a column is itself a matrix")
    row_names = _texts(labels)
    if any(label != str(row) for row, label in enumerate(row_names, 1)):
        names, found = [ROW_NAMES, *names], [Cells.of(row_names, verbatim=True), *found]
    return Raw(dict(zip(reading.column_names(names), found)))


def _column(vector: RObject, name: str) -> Cells | Column:
    kind, classes = vector.info.type.name, _classes(vector)
    if kind == "STR":
        return Cells.of(_texts(vector), verbatim=True)
    if kind not in ("REAL", "INT", "LGL") or "integer64" in classes:
        raise ValueError(f"column `{name}` holds neither numbers, text, logical values nor dates")
    values = np.ma.filled(vector.value.astype(float), np.nan)
    # R's NA is a signalling NaN, on which numpy would warn.
    values[np.isnan(values)] = np.nan
    if "factor" in classes:
        return declared_factor(values - 1, _texts(_pairs(vector.attributes)["levels"]), "ordered" in classes)
    if "Date" in classes or "POSIXct" in classes:
        return Column(values if "Date" in classes else values / 86_400, "date")
    return Column(values, "logical" if kind == "LGL" else "number")


def _pairs(node: Any) -> dict[str, RObject]:
    pairs = {}
    while node is not None and node.info.type.name == "LIST":
        pairs[_text((node.tag.referenced_object or node.tag).value)], node = node.value
    return pairs


def _text(characters: RObject) -> str:
    return str(convert_char(characters, default_encoding="utf-8") or "")


def _texts(vector: RObject | None) -> list[str]:
    return list(map(_text, vector.value)) if vector is not None and vector.info.type.name == "STR" else []


def _classes(each: RObject) -> list[str]:
    return _texts(_pairs(each.attributes).get("class"))


def _shape(each: RObject) -> list[int]:
    shape = _pairs(each.attributes).get("dim")
    return [] if shape is None else list(map(int, shape.value))
