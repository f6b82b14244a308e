"""What readers hand on to be typed, and the options that they read by."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.data import numbers
from slang.data.table import Array, Column

ROW_NAMES = "row.names"


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of text, held as positions in `texts` so that each spelling is looked at once.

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

    @property
    def blank(self) -> Array:
        return np.array([not text.strip() for text in self.texts], bool)[self.codes]


@dataclass(frozen=True)
class Raw:
    """Columns as a source has them. `place` words where a row is, counting from 0."""

    columns: Mapping[str, Cells | Column]
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"


@dataclass
class Reading:
    """One reading of a source: the user's options, and what had to be inferred.

    like          the training columns, whose kinds the columns of those names must have
    batch         how many rows to hand on at a time, where the format allows; None for all
    decimal_seen  the decimal mark that the first rows show beyond doubt, if any
    """

    source: str
    sep: str | None = None
    dec: str | None = None
    header: bool | None = None
    names: Sequence[str] | None = None
    skip: int | None = None
    na: Sequence[str] = ("NA",)
    encoding: str | None = None
    sheet: str | int | None = None
    types: dict[str, str] = field(default_factory=dict)
    like: Mapping[str, Column] = field(default_factory=dict)
    batch: int | None = None
    decimal_seen: str | None = None
    inferred: dict[str, dict[str, None]] = field(default_factory=dict)

    def takes_numbers(self, name: str, plain: bool = True) -> bool:
        """Whether a column can do without its spelling. `plain` says that its cells look like numbers."""
        trained = self.like.get(name)
        kind = self.types.get(name, None if trained is None else trained.kind)
        return kind == "number" or (plain and kind is None and not self.batch)

    def missing_numbers(self) -> list[float]:
        """The values of the marks in `na` that are numbers. `-200` also stands for `-200.0`."""
        marks = [mark for mark in self.na if not numbers.are_codes([mark])]
        dec = self.dec or self.decimal_seen or "."
        values = (numbers.number(mark, "." if numbers.PLAIN.fullmatch(mark) else dec) for mark in marks)
        return [value for value in values if value == value]

    def infer(self, what: str, *columns: str) -> None:
        self.inferred.setdefault(what, {}).update(dict.fromkeys(columns))

    def tell(self) -> None:
        said = [f"{what} in {listing(names, 4)}" if names else what for what, names in self.inferred.items()]
        if said:
            note(f"Read {self.source} with {'; '.join(said)}.")

    def error(self, place: str, cause: str, hint: str | None = None) -> SlangError:
        return SlangError(f"In {self.source}, {place}: {cause}.", hint)

    def column_names(self, given: Iterable[str], place: str = "the header") -> list[str]:
        """Distinct names for all columns. An unnamed first one holds row names; others are named as in R."""
        names = [name or (f"V{index + 1}" if index else ROW_NAMES) for index, name in enumerate(given)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            hint = "Rename one of them; for a text file or a sheet, `names=c(...)` can name all columns anew."
            raise self.error(place, f"the column name `{repeated[0]}` is repeated", hint)
        return names


def declared_factor(codes: Array, labels: Sequence[str], ordered: bool = False) -> Column:
    """A factor in the source's order. Labels that repeat are one level, and an empty one is missing."""
    levels = tuple(dict.fromkeys(filter(None, labels)))
    values = Column(codes, "factor", tuple(labels)).codes_in(levels)
    return Column(values, "factor", levels, declared=True, ordered=bool(ordered))
