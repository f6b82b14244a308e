"""This module reads CSV and its kin. Python's reader takes any file, and kernels speed up large ones."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from slang.core.errors import SlangError, counted
from slang.core.parallel import checkpoint
from slang.core.params import spelled
from slang.data import numbers
from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source, _decimals
from slang.data.formats._layout import (
    HEAD_ROWS,
    Row,
    TableLayout,
    cleared,
    find_layout,
    first_rows,
    needs_all_columns,
)
from slang.data.table import Column
from slang.data.textfile import BULK_BYTES, TextFile, not_text, plain_suffix
from slang.data.unused import unread, with_deferred

if TYPE_CHECKING:
    from slang.data.formats._bulk import BulkReader

# `write` puts a quote mark before text that starts like this, so that a spreadsheet does not run it.
FORMULA = re.compile(r"'*\s*(?:[=@]|[+-].)", re.DOTALL)

_SEPARATORS = ["\t", ";", ",", "|"]
_QUOTED = re.compile(r'"[^"]*"')
_FRACTION = re.compile(r" *-?\d+\.(?:\d\d?|\d{4,})")
_PLAIN_LINES = re.compile(rf"{numbers.PLAIN.pattern}(?:\n{numbers.PLAIN.pattern})*+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_CELLS_A_BATCH = 200_000
_FEWEST_HEAD_ROWS = 20


@Source(
    name="delimited",
    suffixes=(".csv", ".tsv", ".txt"),
    options=("sep", "dec", "header", "names", "skip", "na", "encoding"),
)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads delimited text, which is also how a file with an unknown suffix is read."""
    text = TextFile(path, reading)
    sample = "".join(itertools.islice(text.lines(reading.skip or 0), HEAD_ROWS))
    if len(_CONTROL.findall(sample[:2000])) > 2:
        raise not_text(reading)
    source = _Source(text, reading, reading.sep or _separator(sample, path), reading.skip or 0)
    if re.match(r"sep=.\n", sample):
        source = replace(source, sep=reading.sep or sample[4], above=source.above + 1)
    if not reading.sep and source.sep != ("\t" if plain_suffix(path) == ".tsv" else ","):
        reading.infer("`sep=" + spelled(source.sep).replace("\t", "\\t") + "`")
    head = _head(source.rows())
    # Among commas, one column with decimal points outweighs any number with quoted commas.
    if source.sep == "," and any(_FRACTION.fullmatch(cell) for row in head[1:] for cell in row.cells[:200]):
        reading.decimal_seen = "."
    layout = find_layout(head, reading)
    layout = replace(layout, names=_unguarded(layout.names))
    source = replace(source, above=layout.above)
    bulk = None
    if text.size > BULK_BYTES and source.sep not in " +-0123456789eE":
        from slang.data.formats._bulk import BulkReader

        bulk = BulkReader(text, source.sep, layout, _numeric(head, layout, reading), reading)
    if reading.batch:
        done = 0
        for columns in source.batches(layout, bulk):
            yield source.raw(layout, columns, done)
            done += len(columns[0])
    elif bulk and (raw := _in_bulk(source, layout, bulk, head)):
        yield raw
    else:
        columns = list(map(Cells.concat, zip(*source.batches(layout, None))))
        _decimals.settle(columns, reading, source.sep)
        yield cleared(source.raw(layout, columns), layout, reading)


def _head(rows: Iterator[Row]) -> list[Row]:
    """Return the rows that show the table's layout. Of a very wide table, fewer are enough."""
    head, cells = [], 0
    for row in itertools.islice(rows, HEAD_ROWS):
        head.append(row)
        cells += len(row.cells)
        if cells > _CELLS_A_BATCH and len(head) >= _FEWEST_HEAD_ROWS:
            break
    return head


def _separator(sample: str, path: Path) -> str:
    lines = [line for line in _QUOTED.sub("0", sample).split("\n") if line.strip()]
    split = [line for line in lines if any(sep in line for sep in _SEPARATORS)]
    if 2 * len(split) < len(lines) or not split:
        words = lines[-1].split() if lines else []
        even = len({len(line.split()) for line in lines[1:]}) == 1 and len(lines[0].split()) > 1
        spaced = plain_suffix(path) not in (".csv", ".tsv") or (even and any(map(numbers.is_number, words)))
        if spaced and len(words) > 1:
            return " "
    if plain_suffix(path) != ".tsv" and _tabs_are_spacing(lines):
        return " "
    present = [sep for sep in _SEPARATORS if any(sep in line for line in split[:30])]
    if len(present) == 1 and len({line.count(present[0]) for line in split[:30]}) == 1:
        return present[0]
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    # The sniffer passes over a line for each ASCII character, and needs only the count of each separator.
    bare = ("".join(sep * line.count(sep) for sep in _SEPARATORS) for line in split[:30])
    try:
        return sniffer.sniff("\n".join(bare), "".join(_SEPARATORS)).delimiter
    except csv.Error:
        # Rows of several lengths; reading them names the line that is at fault.
        return max(",;\t|", key=lambda sep: sum(sep in line for line in split))


def _tabs_are_spacing(lines: list[str]) -> bool:
    """Return whether tabs and spaces together make even columns, where tabs alone would not."""
    lines = list(itertools.dropwhile(lambda line: "\t" not in line, lines))
    if len({len(line.split()) for line in lines}) != 1 or any(map(re.compile("[,;|]").search, lines[:1])):
        return False
    rows = [line.strip().split("\t") for line in lines]
    unsplit = (cell.split() for cell in rows[-1] if not numbers.is_number(cell.strip()))
    return len(set(map(len, rows))) > 1 or any(
        len(words) > 1 and all(map(numbers.PLAIN.fullmatch, words[:2])) for words in unsplit
    )


def _numeric(head: list[Row], layout: TableLayout, reading: Reading) -> set[int]:
    """Return the columns that look as if they hold plain numbers."""
    rows = [row.cells for row in head if row.line > layout.above and len(row.cells) == len(layout.names)]
    numeric = set()
    for index, (name, cells) in enumerate(zip(layout.names, zip(*rows))):
        if not (plain := bool(_PLAIN_LINES.fullmatch("\n".join(cells)))):
            texts = {text for text in map(str.strip, cells) if text and not numbers.is_mark(text)}
            plain = bool(texts) and all(numbers.PLAIN.fullmatch(text.replace(",", ".")) for text in texts)
        if reading.takes_numbers(name, plain and not numbers.are_codes(cells[:5])):
            numeric.add(index)
    return numeric


def _in_bulk(source: _Source, layout: TableLayout, bulk: BulkReader, head: list[Row]) -> Raw | None:
    """Return the table, with columns that the spec does not need put off, or None if the kernels gave up."""
    reading, named = source.reading, [name for name in layout.names if name not in layout.unnamed]
    left = unread(lambda: first_rows(head, layout, reading), reading) - {layout.names[0], *named[:1]}
    skipped = {at for at, name in enumerate(layout.names) if name in left}
    batch = bulk.whole(skipped)
    if batch and skipped:
        firsts = batch[0][layout.names.index(named[0])], batch[0][0]
        if needs_all_columns(*firsts) or _decimals.may_depend_on_others(batch[0], reading):
            skipped.clear()
            batch = bulk.whole(skipped)
    if batch and _decimals.is_in_doubt(batch[0], reading):
        # Only the spellings of all columns can show what the comma means.
        batch = replace(bulk, numeric=set()).whole(skipped)
    if not batch:
        return None
    _decimals.settle(batch[0], reading, source.sep)
    raw = cleared(source.raw(layout, batch[0]), layout, reading, batch[1])
    if not skipped:
        return raw
    read = {name: column for name, column in raw.columns.items() if name not in left}
    return replace(with_deferred(read, raw.columns, reading), place=raw.place)


def _unguarded(texts: list[str]) -> list[str]:
    if "'" not in "".join(texts):
        return texts
    return [text[1:] if text.startswith("'") and FORMULA.match(text) else text for text in texts]


@dataclass(frozen=True)
class _Source:
    """A source gives the rows of a file that come after its first `above` lines."""

    text: TextFile
    reading: Reading
    sep: str
    above: int

    def rows(self) -> Iterator[Row]:
        taken: list[str] = []

        def taking(lines: Iterable[str]) -> Iterator[str]:
            for line in lines:
                taken.append(line.replace("\t", " ").strip() + "\n" if self.sep == " " else line)
                yield taken[-1]

        end = self.above
        try:
            for cells in self._split(taking(self.text.lines(self.above))):
                if len(taken) > 1:
                    # A stray quote must not swallow the rows that follow it.
                    list(self._split(taken, strict=True))
                if cells:
                    yield Row(end + 1, end + len(taken), cells)
                end += len(taken)
                taken.clear()
        except csv.Error:
            cause = f"a quote is never closed, or a cell has over {csv.field_size_limit():,} characters"
            hint = 'Inside a quoted cell, write a quote twice: "a 5"" nail".'
            raise self.reading.error(f"line {end + 1}", cause, hint) from None

    def _split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.sep, skipinitialspace=True, strict=strict)

    def data_rows(self, width: int) -> Iterator[Row]:
        return (row for row in self.rows() if len(row.cells) == width or "".join(row.cells).strip())

    def batches(self, layout: TableLayout, bulk: BulkReader | None) -> Iterator[list[Cells | Column]]:
        """Yield at least one batch. Where the kernels give up, Python's reader goes on or names the fault."""
        width, done = len(layout.names), 0
        for batch in bulk.batches() if bulk else ():
            if batch is None:
                break
            if count := len(batch[0][0]):
                yield batch[0]
                done += count
        else:
            if done:
                return
        rows = (self._fitted(row, layout) for row in itertools.islice(self.data_rows(width), done, None))
        while chunk := list(itertools.islice(rows, 1 + _CELLS_A_BATCH // width)):
            checkpoint()
            done += len(chunk)
            yield [Cells.of(cells) for cells in zip(*chunk)]
        if not done:
            yield [Cells.of(()) for _ in range(width)]

    def _fitted(self, row: Row, layout: TableLayout) -> list[str]:
        """Return a cell for each column. Only separators at the end of the row or header may differ."""
        cells, width = row.cells, len(layout.names)
        if len(cells) == width:
            return cells
        lacking = layout.names[len(cells) :]
        if "".join(cells[width:]).strip() or (
            lacking and not (layout.headed and layout.unnamed >= set(lacking))
        ):
            raise self._ragged(row, width)
        return cells[:width] + [""] * len(lacking)

    def _ragged(self, row: Row, width: int) -> SlangError:
        cause = f"the row has {counted(len(row.cells), 'cell')}, but the table has {counted(width, 'column')}"
        hint = f"Give each row a cell for each column, and quote a cell that holds {spelled(self.sep)}."
        return self.reading.error(
            f"line {row.line}", cause, f"{hint} `sep` and `skip` set how the file is read."
        )

    def raw(self, layout: TableLayout, columns: list[Cells | Column], done: int = 0) -> Raw:
        def place(row: int) -> str:
            return f"line {next(itertools.islice(self.data_rows(len(columns)), done + row, None)).line}"

        plain = [
            Cells(_unguarded(each.texts), each.codes) if isinstance(each, Cells) else each for each in columns
        ]
        return Raw(dict(zip(layout.names, plain)), place)
