"""This module reads Stata and SPSS files, whose factors are numbers with labels."""

import functools
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._cases import spss_cases, stata_cases
from slang.data.formats._codes import decoded
from slang.data.formats._damage import read_as
from slang.data.groups import sorted_unique
from slang.data.table import Array

# Reading fewer cells of SPSS one by one is quicker than compiling a kernel.
BULK_CELLS = 200_000


@Source(name="labelled", suffixes=(".dta", ".sav", ".zsav"), options=("encoding",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Stata and SPSS files."""
    stata = path.suffix.lower() == ".dta"
    reader: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    # pyreadstat's own conversion knows few formats of dates, and wraps a duration at 24 hours.
    parse = functools.partial(
        reader,
        str(path),
        output_format="dict",
        encoding=reading.encoding,
        user_missing=not stata,
        disable_datetime_conversion=True,
    )
    with read_as("Stata data" if stata else "SPSS data", reading):
        about = parse(metadataonly=True)[1]
        given = _in_bulk(path, stata, about, reading) or {
            name: Cells.of([cell or "" for cell in cells])
            if about.readstat_variable_types[name] == "string"
            else np.array(cells, float)
            for name, cells in parse()[0].items()
        }
    columns = {}
    for name, codes in given.items():
        labels = about.variable_value_labels.get(name, {})
        missing = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, ())]
        display = about.original_variable_types[name] or ""
        if isinstance(codes, Cells):
            columns[name] = decoded(name, codes.texts, labels, missing, display, reading).take(codes.codes)
        else:
            columns[name] = decoded(name, codes, labels, missing, display, reading)
    yield Raw(columns)


def _in_bulk(path: Path, stata: bool, about: Any, reading: Reading) -> dict[str, Array | Cells] | None:
    """Return each variable's numbers or texts, or None to leave a small or unusual file to pyreadstat."""
    if not about.number_rows or (not stata and about.number_rows * about.number_columns < BULK_CELLS):
        return None
    data, cases = np.fromfile(path, np.uint8).data, stata_cases if stata else spss_cases
    # Up to version 13 Stata had no encoding of its own, so such text is read here only if it is plain ASCII.
    is_old = stata and not re.search(b">11[89]<", data[:40])
    encoding = reading.encoding or about.file_encoding or ("ascii" if is_old else "utf-8")

    def texts(values: Array) -> Cells:
        distinct, codes = _distinct(values)
        return Cells([each.partition(b"\0")[0].rstrip(b" ").decode(encoding) for each in distinct], codes)

    with suppress(ValueError, LookupError, struct.error, zlib.error):
        if found := cases(data, about.number_rows, about.number_columns):
            return {
                name: texts(each) if each.dtype.kind == "S" else each
                for name, each in zip(about.column_names, found)
            }
    return None


def _distinct(values: Array) -> tuple[list[Any], Array]:
    """Return the distinct byte strings in the order in which they first occur, and each row's among them."""
    if values.itemsize > 8:
        cells = Cells.of(values.tolist())
        return cells.texts, cells.codes
    # Short ones are sorted as integers, which makes no Python object for a row.
    words = values.astype("S8").view(np.uint64)
    groups = np.searchsorted(distinct := sorted_unique(words), words)
    firsts = np.full(len(distinct), len(words))
    np.minimum.at(firsts, groups, np.arange(len(words)))
    return values[np.sort(firsts)].tolist(), np.argsort(np.argsort(firsts)).astype(np.int32)[groups]
