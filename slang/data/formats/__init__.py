"""One module for each kind of file.

Each has `OPTIONS`, those of `read` that apply to it, and `read(path, reading)`, which yields the columns:
all at once, or in batches if `reading.batch` asks for that and the format allows it.
"""

import importlib
from pathlib import Path
from types import ModuleType

from slang.data.formats._text import plain_suffix

_BY_SUFFIX = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "r"),
    **dict.fromkeys((".dta", ".sav", ".zsav"), "labelled"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "records"),
    ".arff": "arff",
}


def format_of(path: Path) -> ModuleType:
    return importlib.import_module(f"{__name__}.{_BY_SUFFIX.get(plain_suffix(path), 'delimited')}")


def sheets(path: Path) -> dict[str, list[str]]:
    """Return the column names of each sheet, if the file is a workbook."""
    return format_of(path).headers(path) if _BY_SUFFIX.get(plain_suffix(path)) == "excel" else {}
