"""This module reads Stata and SPSS files, whose factors are numbers with labels."""

import functools
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from slang.data.cells import Raw, Reading
from slang.data.formats import Source
from slang.data.formats._cases import spss_cases, stata_cases
from slang.data.formats._codes import decoded
from slang.data.formats._damage import read_as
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
            name: [cell or "" for cell in cells]
            if about.readstat_variable_types[name] == "string"
            else np.array(cells, float)
            for name, cells in parse()[0].items()
        }
    columns = {}
    for name, codes in given.items():
        labels = about.variable_value_labels.get(name, {})
        missing = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, ())]
        columns[name] = decoded(
            name, codes, labels, missing, about.original_variable_types[name] or "", reading
        )
    yield Raw(columns)


def _in_bulk(path: Path, stata: bool, about: Any, reading: Reading) -> dict[str, Array | list[str]] | None:
    """Return each variable's numbers or texts, or None to leave a small or unusual file to pyreadstat."""
    if not about.number_rows or (not stata and about.number_rows * about.number_columns < BULK_CELLS):
        return None
    data, cases = path.read_bytes(), stata_cases if stata else spss_cases
    # Up to version 13 Stata had no encoding of its own, so such text is read here only if it is plain ASCII.
    is_old = stata and not (b">118<" in data[:40] or b">119<" in data[:40])
    encoding = reading.encoding or about.file_encoding or ("ascii" if is_old else "utf-8")

    def texts(values: Array) -> list[str]:
        cells = values.tolist()
        spelled = {each: each.partition(b"\0")[0].rstrip(b" ").decode(encoding) for each in set(cells)}
        return list(map(spelled.__getitem__, cells))

    with suppress(ValueError, LookupError, struct.error, zlib.error):
        if found := cases(data, about.number_rows, about.number_columns):
            return {
                name: texts(each) if each.dtype.kind == "S" else each
                for name, each in zip(about.column_names, found)
            }
    return None
