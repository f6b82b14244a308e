"""A large table is a source and the row-wise verbs to apply to each of its batches."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting, note
from slang.core.parallel import checkpoint
from slang.data.expressions.traced import Traced
from slang.data.large import memory
from slang.data.large.source import Batches
from slang.data.table import Array, Column, Table

Made = TypeVar("Made")
# Given a part's position and the part, this yields its batches, each with the rows to keep.
Choose = Callable[[int, "Large"], Iterable[tuple[Traced, Array]]]

SAMPLE_HINT = "Draw a sample first, as in `|> slice_sample(n=1e6)`, or keep less with `filter` and `select`."


class Lazy:
    """A lazy value stands for a table or a study's result whose rows have not been read."""

    about: ClassVar[str]

    def whole(self, what: str) -> Any:
        """Return the ordinary value. If its rows do not fit in memory, say that `what` needs them."""
        raise NotImplementedError

    def pick(self, name: str) -> Any:
        """Return the value of `x$name`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Stage:
    """A stage is one row-wise verb. `reads` gives the columns that it needs in order to make some others.

    `kept` gives the former name of each column whose values it leaves as they were.
    """

    apply: Callable[[Traced], Traced]
    reads: Callable[[set[str]], set[str]]
    keeps_rows: bool
    kept: dict[str, str]


@dataclass(frozen=True, eq=False)
class Large(Lazy):
    """A large table is no `Table`, so that nothing can take a part of its rows for all of them.

    `first` is what the stages make of the source's first rows. It shows the columns and their types.
    """

    source: Batches
    first: Table
    stages: tuple[Stage, ...] = ()
    about = "a large table"

    @staticmethod
    def of(source: Batches) -> Large:
        return Large(source, source.first)

    @property
    def source_names(self) -> dict[str, str]:
        """The source's name for each column, or "" if a stage has made or changed it."""
        names = {name: name for name in self.source.first.columns}
        for stage in self.stages:
            names = {new: names.get(old, "") for new, old in stage.kept.items()}
        return {name: names.get(name, "") for name in self.columns}

    @property
    def columns(self) -> dict[str, Column]:
        return self.first.columns

    def then(self, stage: Stage, first: Table) -> Large:
        columns = first.columns
        if not len(first):  # Checks take a row, so one of missing values stands in.
            columns = {
                name: replace(each, values=np.full(1, np.nan), zone=None) for name, each in columns.items()
            }
        return replace(self, first=Table(columns), stages=(*self.stages, stage))

    @cached_property
    def sizes(self) -> list[int]:
        """The number of rows in each part."""
        if all(stage.keeps_rows for stage in self.stages):
            return [part.rows for part in self.source.parts()]
        return list(self.each(lambda _, part: sum(len(batch.row_numbers) for batch in part.batches(()))))

    @property
    def rows(self) -> int:
        return sum(self.sizes)

    def each(self, work: Callable[[int, Large], Made]) -> Iterator[Made]:
        """Yield what `work` gives for each part and its position. On a cluster, workers read the parts.

        So `work` must change nothing outside itself, and must hold only what a worker needs.
        """
        parts = [replace(self, source=part) for part in self.source.parts()]
        return self.source.spread(lambda numbered: work(*numbered), list(enumerate(parts)))

    def batches(self, names: Iterable[str]) -> Iterator[Traced]:
        """Yield batches that have at least these columns. Each keeps the source's rows as its `file`."""
        for batch in self.source.batches(self._read_for(names)):
            checkpoint()
            yield self._staged(batch)

    def _read_for(self, names: Iterable[str]) -> list[str]:
        needed = set(names)
        for stage in reversed(self.stages):
            needed = stage.reads(needed)
        there = self.source.first.columns
        return [name for name in there if name in needed] or [min(there, key=lambda n: len(there[n].levels))]

    def _staged(self, rows: Table) -> Traced:
        table = Traced.start(rows)
        with collecting() as notes:
            for stage in self.stages:
                table = stage.apply(table)
        for each in notes:  # A note counts the rows of just one batch.
            said = re.sub(r"\b[\d,]+ rows?\b", "some rows", re.sub(r", so .*\d.*", ".", each.message))
            note(said[0].upper() + said[1:], each.names)
        return table

    def gathered(self, choose: Choose, names: Collection[str]) -> Traced:
        """Return the chosen rows of each batch as one table."""
        parts = self.each(lambda at, part: [part._sifted(*each) for each in choose(at, part)])
        return self._restaged([each for part in parts for each in part], names)

    def _sifted(self, batch: Traced, chosen: Array) -> tuple[Table, Array]:
        """Return the source's rows that the chosen ones come from, and which of their results are chosen."""
        needed, own = np.zeros(len(batch.file), bool), np.zeros(len(batch.row_numbers), bool)
        needed[batch.row_numbers[chosen]] = own[chosen] = True
        return _trimmed(batch.file.take(needed), self.source.types), own[needed[batch.row_numbers]]

    def _restaged(self, sifted: list[tuple[Table, Array]], names: Collection[str]) -> Traced:
        """Run the stages again on the source's rows, so that the table knows how its columns were made."""
        files, kept = zip(*sifted)
        like = self.source.first
        file = Table(
            {n: _joined([each.columns.pop(n) for each in files], like[n]) for n in [*files[0].columns]}
        )
        table, wanted = self._staged(file), np.concatenate(kept)
        table = table if wanted.all() else table.take(wanted)
        return table.select(name for name in self.columns if name in names)

    def head(self, count: int) -> Traced:
        sifted = []
        for batch in self.batches(self.columns):
            sifted.append(self._sifted(batch, np.arange(min(count, len(batch)))))
            if (count := count - len(batch)) <= 0:
                break
        return self._restaged(sifted, self.columns)

    def pick(self, name: str) -> Column:
        return self.whole(f"`${name}`", self.first.select([name]).columns)[name]

    def fits(self, columns: int) -> bool:
        return 8 * self.rows * columns <= memory.room()

    def whole(self, what: str, names: Collection[str] | None = None) -> Traced:
        """Return all rows, of all columns or of those in `names`."""
        names = list(self.columns if names is None else names)
        check_room(what, self.rows, len(self._read_for(names)))
        return self.gathered(lambda _, part: ((b, np.arange(len(b))) for b in part.batches(names)), names)


def held(value: Any, what: str) -> Any:
    """Return a value with all its rows in memory."""
    return value.whole(what) if isinstance(value, Lazy) else value


def check_room(what: str, rows: int, columns: int, hint: str = SAMPLE_HINT) -> None:
    if (size := 8 * rows * columns) > memory.room():
        raise SlangError(
            f"{what} needs {rows:,} rows in memory at once. They take {size / 2**30:,.1f} GB, "
            f"and there is room for {memory.room() / 2**30:,.1f} GB.",
            hint,
        )


def _trimmed(rows: Table, like: Table) -> Table:
    """Drop the unused levels of text that has a batch's own levels, as those of all batches would not fit."""
    own = (name for name, column in rows.columns.items() if column.levels is not like[name].levels)
    return rows.with_columns({name: rows[name].without_unused_levels() for name in own if rows[name].levels})


def _joined(parts: list[Column], like: Column) -> Column:
    return replace(Column.concat(parts), notation=like.notation)
