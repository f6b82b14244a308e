"""This module reads data frames and matrices from R's rds and RData files, and skips other objects."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.params import spelled
from slang.data.cells import ROW_NAMES, Cells, Raw, Reading, declared_factor
from slang.data.formats import Source
from slang.data.formats._codes import decoded
from slang.data.formats._damage import read_as
from slang.data.formats._r_objects import DOUBLE, INTEGER, LIST, LOGICAL, PAIRS, TEXT, RObject, saved_object
from slang.data.numbers import are_exact
from slang.data.table import Array, Column


@Source(name="rdata", suffixes=(".rds", ".rdata", ".rda"), options=("sheet",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a data frame that R saved."""
    with read_as("R data", reading):
        saved = saved_object(path.read_bytes())
        objects = saved.tags if saved.kind == PAIRS else {path.stem: saved}
        raw = _table(_chosen(objects, reading), reading)
    yield raw


def _chosen(objects: dict[str, RObject], reading: Reading) -> RObject:
    tables = [name for name, each in objects.items() if _is_frame(each) or len(_attribute(each, "dim")) == 2]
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
    columns = list(_columns(table, "", reading))
    if len({len(column) for _, column in columns}) > 1:
        raise ValueError("its columns differ in length")
    labels = table.attributes.get("row.names") or next(iter(_attribute(table, "dimnames")), None)
    row_names = _texts(labels)
    if any(label != str(row) for row, label in enumerate(row_names, 1)):
        columns.insert(0, (ROW_NAMES, Cells.of(row_names, verbatim=True)))
    return Raw(
        dict(zip(reading.column_names(name for name, _ in columns), (column for _, column in columns)))
    )


def _columns(each: RObject, name: str, reading: Reading) -> Iterator[tuple[str, Cells | Column]]:
    """Yield the named columns of a vector or a table. Those of a table within a table are named `a.b`."""
    prefix = f"{name}." if name else ""
    if _is_frame(each):
        for inner, column in zip(_attribute(each, "names"), each.values):
            yield from _columns(column, prefix + inner, reading)
        return
    whole, shape = _column(each, name or "V1", reading), _attribute(each, "dim")
    # `scale(x)` gives a matrix of one column.
    if len(shape) != 2 or (name and shape[1] == 1):
        yield name, whole
        return
    rows, width = map(int, shape)
    _, header = _attribute(each, "dimnames") or (None, None)
    for index, inner in enumerate(_texts(header) or [f"V{index + 1}" for index in range(width)]):
        at = slice(index * rows, (index + 1) * rows)
        yield (
            prefix + inner,
            whole.take(at) if isinstance(whole, Column) else replace(whole, codes=whole.codes[at]),
        )


def _column(vector: RObject, name: str, reading: Reading) -> Cells | Column:
    classes = _attribute(vector, "class")
    if vector.kind not in (LOGICAL, INTEGER, DOUBLE, TEXT):
        hint = "Save the table without that column."
        raise SlangError(f"Column `{name}` of {reading.source} is a list or of another such type.", hint)
    if "integer64" in classes:
        return _long_integers(vector.values.astype(float).view(np.int64))
    values = _values(vector)
    if "factor" in classes:
        return declared_factor(values - 1, _attribute(vector, "levels"), "ordered" in classes)
    if "Date" in classes:
        return Column(values, "date")
    if "POSIXct" in classes:
        # R has no time without a zone, so UTC is what stands for none.
        zone = next(iter(_attribute(vector, "tzone")), None)
        return Column(values / 86_400, "date").in_zone(None if zone in ("UTC", "GMT") else zone)
    if vector.kind == LOGICAL:
        return Column(values, "logical")
    codes = vector.attributes.get("labels") if any("labelled" in each for each in classes) else None
    labels = dict(zip(_values(codes), _attribute(codes, "names"))) if codes else {}
    missing = [(code, code) for code in _attribute(vector, "na_values")]
    if len(span := _attribute(vector, "na_range")):
        missing.append(tuple(span))
    # haven makes dates of Stata's days, but leaves its months and quarters as numbers.
    return decoded(name, values, labels, missing, "".join(_attribute(vector, "format.stata")), reading)


def _values(vector: RObject) -> Any:
    values = vector.values
    # R's NA is a signalling NaN, on which numpy would warn.
    return values if vector.kind == TEXT else np.where(np.isnan(values), np.nan, values)


def _long_integers(integers: Array) -> Cells | Column:
    """Read bit64's integers, whose lowest value is NA. Those too long for a double are codes."""
    missing = integers == np.iinfo(np.int64).min
    values = np.where(missing, np.nan, integers)
    if are_exact(values):
        return Column(values)
    return Cells.of(np.where(missing, "", integers.astype(str)).tolist(), verbatim=True)


def _attribute(each: RObject, name: str) -> Any:
    return each.attributes[name].values if name in each.attributes else []


def _is_frame(each: RObject) -> bool:
    return each.kind == LIST and "data.frame" in _attribute(each, "class")


def _texts(vector: RObject | None) -> list[str]:
    return vector.values if vector is not None and vector.kind == TEXT else []
