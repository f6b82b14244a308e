"""This module defines the untyped columns that file readers return, and the options that they read by."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.data import numbers
from slang.data.table import Array, Column, Notation, Table

ROW_NAMES = "row.names"
_USUAL_NA = ("NA",)
_notation = functools.lru_cache(16)(Notation)


@dataclass(frozen=True, eq=False)
class Cells:
    """This is a column of text, held as positions in `texts` so that each spelling is looked at once.

    `verbatim` says that the source itself calls it text, so that `1` and `NA` are levels.
    """

    texts: list[str]
    codes: Array
    verbatim: bool = False

    @staticmethod
    def of(cells: Sequence[str], verbatim: bool = False) -> Cells:
        position = dict(zip(dict.fromkeys(cells), itertools.count()))
        codes = np.fromiter(map(position.__getitem__, cells), np.int32, len(cells))
        return Cells(list(position), codes, verbatim)

    @staticmethod
    def spelling(column: Column) -> Cells:
        factor = column.as_factor()
        return Cells([*factor.levels, ""], np.fmin(factor.values, len(factor.levels)).astype(np.int32))

    @staticmethod
    def concat(parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        merged = Cells.of([text for part in parts for text in part.texts])
        starts = itertools.accumulate((len(part.texts) for part in parts), initial=0)
        codes = [merged.codes[start:][part.codes] for start, part in zip(starts, parts)]
        return Cells(merged.texts, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array | slice) -> Cells:
        return replace(self, codes=self.codes[rows])

    @property
    def blank(self) -> Array:
        return np.array([not text.strip() for text in self.texts], bool)[self.codes]


@dataclass(frozen=True)
class Raw:
    """A raw table has columns that are not all typed yet. `place(row)` says where a row, from 0, is."""

    columns: Mapping[str, Cells | Column]
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"


@dataclass(frozen=True)
class Uses:
    """This holds every word of a spec that may name a column, and whether a study may see its rows."""

    names: frozenset[str]
    studies: bool


@dataclass
class Reading:
    """A reading holds the user's options for reading one source, and what had to be inferred.

    has_own_na    whether `na` was given or comes from training, so that it applies to typed columns too
    like          the training columns, whose kinds and notation the columns of those names must have
    batch         how many rows to hand on at a time, where the format allows; None for all
    check_time    raises an error once the run is past its time limit
    uses          what the spec names, if other columns may be put off; `whole` then reads them all
    unread        the columns that are put off, among those that were `sampled`
    decimal_seen  the decimal mark that the first rows show beyond doubt, if any
    typed_numbers whether the source holds numbers as numbers, so that their text is the reader's own
    decimals      the decimal mark with which each column was read
    telltales     for each column, a cell that training's notation cannot read and one that reads two ways
    """

    source: str
    sep: str | None = None
    dec: str | None = None
    header: bool | None = None
    names: Sequence[str] | None = None
    skip: int | None = None
    na: Sequence[str] = _USUAL_NA
    has_own_na: bool = False
    encoding: str | None = None
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    like: Mapping[str, Column] = field(default_factory=dict)
    batch: int | None = None
    check_time: Callable[[], None] = lambda: None
    uses: Uses | None = None
    whole: Callable[[], Table] = lambda: Table({})
    sampled: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)
    decimal_seen: str | None = None
    typed_numbers: bool = False
    decimals: dict[str, str] = field(default_factory=dict)
    telltales: dict[str, dict[str, str]] = field(default_factory=dict)
    inferred: dict[str, dict[str, None]] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what ties a reading to its run, so that it can be sent to a worker."""
        return vars(self) | {"check_time": Reading.check_time, "whole": Reading.whole}

    @property
    def given_na(self) -> tuple[str, ...]:
        return () if tuple(self.na) == _USUAL_NA else tuple(self.na)

    def for_column(self, name: str) -> Reading:
        """Return this reading with the column's missing marks of training, unless it was given its own."""
        marks = self.like[name].notation.na if name in self.like else ()
        return replace(self, na=marks, has_own_na=True) if marks and not self.given_na else self

    def trained_dec(self, name: str) -> str | None:
        """Return the decimal mark that a column had in training, unless this source settles its own."""
        settled = self.dec or self.typed_numbers or name not in self.like
        return None if settled else self.like[name].notation.dec

    def notation(self, name: str, kind: str) -> Notation:
        """Return how a column was written, once it has been read."""
        shown = None if self.typed_numbers else self.decimals.get(name, self.decimal_seen)
        order = self.types.get(name)
        dec = (self.dec or shown) if kind == "number" else None
        return _notation(self.given_na, dec, order if order in ("dmy", "mdy") else None)

    def takes_numbers(self, name: str, plain: bool = True) -> bool:
        """Return whether a column may be read straight as numbers. `plain` says that it looks numeric."""
        trained = self.like.get(name)
        kind = self.types.get(name, None if trained is None else trained.kind)
        return kind == "number" or (plain and kind is None and not self.batch)

    def missing_numbers(self, name: str) -> tuple[float, ...]:
        """Return the values of the marks in `na` that are numbers. `-200` also stands for `-200.0`."""
        return _numbers_among(tuple(self.na), self.dec or self.trained_dec(name) or self.decimal_seen or ".")

    def infer(self, what: str, *columns: str) -> None:
        self.inferred.setdefault(what, {}).update(dict.fromkeys(columns))

    def tell(self) -> None:
        said = [f"{what} in {listing(names, 4)}" if names else what for what, names in self.inferred.items()]
        if said:
            note(f"Read {self.source} with {'; '.join(said)}.")

    def error(self, place: str, cause: str, hint: str | None = None) -> SlangError:
        return SlangError(f"In {self.source}, {place}: {cause}.", hint)

    def column_names(self, given: Iterable[str], place: str = "the header") -> list[str]:
        """Return distinct column names. An unnamed first column holds row names; others are as in R."""
        names = [name or (f"V{index + 1}" if index else ROW_NAMES) for index, name in enumerate(given)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            hint = "Rename one of them; for a text file or a sheet, `names=c(...)` can name all columns anew."
            raise self.error(place, f"the column name `{repeated[0]}` is repeated", hint)
        return names


@functools.lru_cache(16)
def _numbers_among(marks: tuple[str, ...], dec: str) -> tuple[float, ...]:
    plain = (mark for mark in marks if not numbers.are_codes([mark]))
    values = (numbers.number(mark, "." if numbers.PLAIN.fullmatch(mark) else dec) for mark in plain)
    return tuple(value for value in values if value == value)


def declared_factor(codes: Array, labels: Sequence[str], ordered: bool = False) -> Column:
    """Return a factor in the source's order. Repeated labels are one level; an empty one is missing."""
    levels = tuple(dict.fromkeys(filter(None, labels)))
    values = Column(codes, "factor", tuple(labels)).codes_in(levels)
    return Column(values, "factor", levels, declared=True, ordered=bool(ordered))
