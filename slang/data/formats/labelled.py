"""Stata and SPSS, whose factors are numbers with labels."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from slang.data.cells import Cells, Raw, Reading, declared_factor
from slang.data.formats._damage import read_as
from slang.data.table import Column

OPTIONS = ("encoding",)


def read(path: Path, reading: Reading) -> Iterator[Raw]:
    stata = path.suffix.lower() == ".dta"
    reader: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    with read_as("Stata data" if stata else "SPSS data", reading):
        columns, about = reader(str(path), output_format="dict", encoding=reading.encoding)
    labels = about.variable_value_labels
    yield Raw({name: _column(name, cells, labels.get(name), reading) for name, cells in columns.items()})


def _column(name: str, cells: list[Any], labels: dict[Any, str] | None, reading: Reading) -> Cells | Column:
    first = next((cell for cell in cells if cell is not None and cell == cell), 0)
    if not labels and isinstance(first, int | float):
        return Column(np.array(cells, float))
    cells = [cell if cell == cell and cell != "" else None for cell in cells]
    known = set(cells) - {None}
    if labels and known <= labels.keys():
        # Stata labels its kinds of missing value too, which have letters for codes.
        order = sorted(
            code for code in labels if isinstance(code, str) == isinstance(min(known, default=0), str)
        )
        position = {code: index for index, code in enumerate(order)}
        return declared_factor(
            np.array(list(map(position.get, cells)), float), [labels[code] for code in order]
        )
    if labels:
        reading.infer("codes, as only some have labels,", name)
    if isinstance(first, date):
        return Column.of(np.array(cells, "datetime64[ms]"))
    if not known or isinstance(first, int | float):
        return Column(np.array(cells, float))
    return Cells.of(["" if cell is None else str(cell) for cell in cells], verbatim=True)
