"""This module writes tables. A file appears whole or not at all."""

from __future__ import annotations

import gzip
import json
import math
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from slang.core.errors import RunAborted, SlangError
from slang.core.parallel import checkpoint
from slang.core.params import OutputName
from slang.data.formats.delimited import FORMULA
from slang.data.lines import cell_texts, joined, number_texts
from slang.data.numbers import PLAIN
from slang.data.table import Column, Table
from slang.data.textfile import is_gzipped, plain_suffix

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_TEXT = (*SEPARATORS, ".json", ".jsonl")
_ENDINGS = (*_TEXT, ".xlsx", ".parquet", *(f"{each}.gz" for each in _TEXT))
TABLE_FILE = OutputName("The file to write.", holds="a table", endings=_ENDINGS)

_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_575, 16_384, 32_767
_json_text = json.JSONEncoder(ensure_ascii=False).encode


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same ending, which replaces `path` if all goes well."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{os.urandom(6).hex()}-{path.name[-40:]}")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise RunAborted(f"Cannot write `{path.name}`: it is read-only, or not an ordinary file.")
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        hint = "Check that its folder exists, may be written to, and has room."
        raise RunAborted(f"Cannot write `{path.name}`: {cause}.", hint) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_table(table: Table, path: Path) -> None:
    write_batches([table], path)


def write_batches(tables: Iterable[Table], path: Path) -> None:
    """Write tables with the same columns one below another. Text formats keep one in memory at a time."""
    TABLE_FILE.require(path.name)
    suffix = plain_suffix(path)
    with atomic(path) as temporary:
        if suffix in (".xlsx", ".parquet"):
            (_write_sheet if suffix == ".xlsx" else _write_parquet)(Table.concat(list(tables)), temporary)
            return
        opener: Callable[..., Any] = gzip.open if is_gzipped(path) else open
        with opener(temporary, "wt", encoding="utf-8", newline="") as file:
            if suffix in SEPARATORS:
                write_csv(tables, file, SEPARATORS[suffix])
            else:
                _write_records(tables, file, as_array=suffix == ".json")


def write_csv(tables: Iterable[Table], file: IO[str], sep: str = ",") -> None:
    for index, table in enumerate(tables):
        if not index:
            file.write(sep.join(map(_text_cell, table.columns)) + "\n")
        for texts in cell_texts(table, [_csv_cells] * len(table.columns), "NA"):
            parts = [part for own in texts for part in (sep, own)]
            file.write(joined([*parts[1:], "\n"], len(texts[0])))


def _text_cell(text: str) -> str:
    if FORMULA.match(text) and not PLAIN.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv_cells(column: Column) -> list[str]:
    if column.kind == "number":
        return number_texts(column.values)
    if column.kind == "logical":
        return [str(value).upper() for value in column.tolist()]
    return list(map(_text_cell, column.levels)) if column.kind == "factor" else column.tolist()


def _json_cells(column: Column) -> list[str]:
    if column.kind == "number":
        return ["null" if "inf" in text else text for text in number_texts(column.values)]
    return list(map(_json_text, column.tolist()))


def _write_records(tables: Iterable[Table], file: IO[str], as_array: bool) -> None:
    between, is_first = ",\n" if as_array else "\n", True
    file.write("[\n" if as_array else "")
    for table in tables:
        keys = [
            f"{', ' if at else between + '{'}{_json_text(name)}: " for at, name in enumerate(table.columns)
        ]
        for texts in cell_texts(table, [_json_cells] * len(keys), "null"):
            parts: list[Any] = [part for pair in zip(keys, texts) for part in pair]
            text = joined([*parts, "}"], len(texts[0]))
            file.write(text.removeprefix(between) if is_first else text)
            is_first = False
    file.write("\n]\n" if as_array else "\n")


def _write_parquet(table: Table, path: Path) -> None:
    from slang.data.frames import to_pandas

    # A Parquet column has one zone, so times in several are written as text, which loses nothing.
    mixed = {name: each.tolist() for name, each in table.columns.items() if each.zone and not each.zone_name}
    to_pandas(table.with_columns(mixed)).to_parquet(path, engine="pyarrow", index=False)


def _write_sheet(table: Table, path: Path) -> None:
    import xlsxwriter

    longest = max((len(level) for column in table.columns.values() for level in column.levels), default=0)
    if len(table) > _SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS or longest > _SHEET_CHARACTERS:
        holds = (
            f"{_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and {_SHEET_CHARACTERS:,} characters a cell"
        )
        raise SlangError(f"The table is too large for a sheet, which holds {holds}.", "Write it as `.csv`.")
    book = xlsxwriter.Workbook(path, {"in_memory": True})  # Else a stopped run leaves its parts behind.
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for index, (name, column) in enumerate(table.columns.items()):
        checkpoint()
        sheet.write_string(0, index, name, bold)
        column = column.wall_clock()  # A sheet has no time zones.
        cells, style = column.tolist(), None
        # A sheet's dates start in 1900; earlier ones are written as text.
        if column.kind == "date" and not (column.values < -25_508).any():
            pattern = "yyyy-mm-dd hh:mm:ss" if (column.values % 1 > 0).any() else "yyyy-mm-dd"
            cells, style = column.as_datetimes().tolist(), book.add_format({"num_format": pattern})
        sheet.set_column(index, index, max(len(name) + 2, 19 if column.kind == "date" else 10))
        for row, cell in enumerate(cells, 1):
            if isinstance(cell, str) or cell in (math.inf, -math.inf):
                sheet.write_string(row, index, str(cell))
            elif cell is not None:
                sheet.write(row, index, cell, style)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
