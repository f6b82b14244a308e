"""Reads a file as a table."""

from __future__ import annotations

import csv
import gzip
from pathlib import Path
from typing import Any

import numpy as np

from slang.data.table import Column, Table


def read_table(path: Path, *, like: Table | None = None, **options: Any) -> Table:
    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = [line for line in raw.decode().splitlines() if line]
    declared = {}
    if ".arff" in path.suffixes:
        heads = [line.split(None, 2)[1:] for line in lines if line.startswith("@attribute")]
        declared = {name: kind.strip("{}").split(",") for name, kind in heads if kind[0] == "{"}
        lines = [",".join(name for name, _ in heads), *(line for line in lines if line[0] != "@")]
    columns = {name: _typed(cells) for name, *cells in zip(*csv.reader(lines))}
    for name, levels in declared.items():
        columns[name] = Column.coded(columns[name].codes_in(levels), levels)
    return Table(columns)


def _typed(cells: list[str]) -> Column:
    known = [None if cell in ("", "NA") else cell for cell in cells]
    if set(known) <= {"TRUE", "FALSE", None}:
        return Column.of([cell and cell == "TRUE" for cell in known])
    for kind in (float, "datetime64[ms]"):
        try:
            return Column.of(np.array(known, kind))
        except ValueError:
            continue
    return Column.of(known)
