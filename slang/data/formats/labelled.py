"""This module reads Stata and SPSS files, whose factors are numbers with labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from slang.data.cells import Raw, Reading
from slang.data.formats import Source
from slang.data.formats._codes import decoded
from slang.data.formats._damage import read_as


@Source(name="labelled", suffixes=(".dta", ".sav", ".zsav"), options=("encoding",))
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads Stata and SPSS files."""
    stata = path.suffix.lower() == ".dta"
    reader: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    with read_as("Stata data" if stata else "SPSS data", reading):
        # pyreadstat's own conversion knows few formats of dates, and wraps a duration at 24 hours.
        given, about = reader(
            str(path),
            output_format="dict",
            encoding=reading.encoding,
            user_missing=not stata,
            disable_datetime_conversion=True,
        )
    columns = {}
    for name, cells in given.items():
        text = about.readstat_variable_types[name] == "string"
        codes = [cell or "" for cell in cells] if text else np.array(cells, float)
        labels = about.variable_value_labels.get(name, {})
        missing = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, ())]
        columns[name] = decoded(
            name, codes, labels, missing, about.original_variable_types[name] or "", reading
        )
    yield Raw(columns)
