"""This module reads a large source in batches whose columns have the types of the whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from slang.core.errors import SlangError
from slang.data.cells import Cells, Raw, Reading
from slang.data.collation import sorted_levels
from slang.data.large import memory
from slang.data.levels import ANSWERS, answers_among, one_spelling_of_answers, tidy
from slang.data.table import Column, Table
from slang.data.types import typed
from slang.syntax.tree import Node

FIRST_ROWS = 100
# Text with more spellings than this, such as an identifier, has levels of its own in each batch.
MOST_LEVELS = 100_000
# This is like `map`, but the workers of a cluster may make the calls.
Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
# This gives an expression's value, of any length, on a table's columns.
Evaluate: TypeAlias = Callable[[Node, Table], Column]


class Batches:
    """This is a source of at most `rows` rows. `first` has a few, and `types` the levels that batches share.

    The columns that are `unsettled` have too many levels to share.
    """

    rows: int
    reading: Reading
    types: Table
    first: Table
    unsettled: Collection[str]
    spread: Spread

    def raws(self, names: Collection[str], rows: int) -> Iterator[Raw]:
        """Yield one batch or more of about that many rows. Each has those of these columns that it can."""
        raise NotImplementedError

    def parts(self) -> Sequence[Batches]:
        """Return sources that give its rows one after another, and that `spread` can send to a worker."""
        return [self]

    def narrowed(self, conditions: Sequence[Node], names: Mapping[str, str], evaluate: Evaluate) -> Batches:
        """Return a source that may lack rows that fail a condition.

        `names` has its own name for each column of the conditions' table, or "" for one that verbs made.
        """
        return self

    def settle_answers(self, spellings: Mapping[str, Iterable[object]]) -> None:
        """Spell yes and no in `types` as most rows do, which a column's distinct `spellings` do not show."""
        counts: dict[str, Counter[str]] = {}
        for name, texts in spellings.items():
            answers = set(answers_among(tidy(text) for text in texts if isinstance(text, str)))
            if self.types[name].kind == "factor" and not answers.issubset(self.types[name].levels):
                counts[name] = Counter()
        for raw in self.raws(counts, max(memory.CELLS_A_BATCH // len(counts), 1)) if counts else ():
            self.reading.check_time()
            for name in counts.keys() & raw.columns.keys():
                if isinstance(cells := raw.columns[name], Cells):
                    for text, count in zip(map(tidy, cells.texts), np.bincount(cells.codes).tolist()):
                        if text.lower() in ANSWERS and text not in self.reading.given_na:
                            counts[name][text] += count
        for name, found in counts.items():
            if not found:  # A factor that the source declares keeps its levels and their order.
                continue
            like = self.types[name]
            texts = one_spelling_of_answers(
                [*found, *like.levels], [*found.values(), *[0] * len(like.levels)]
            )
            respelt = like.but(levels=tuple(texts[len(found) :]))
            levels = sorted_levels(respelt.levels)
            self.types = self.types.with_columns(
                {name: like.but(values=respelt.codes_in(levels), levels=levels)}
            )

    def batches(self, names: Collection[str], rows: int | None = None) -> Iterator[Table]:
        for raw in self.raws(names, rows or max(memory.CELLS_A_BATCH // max(len(names), 4), 1)):
            self.reading.check_time()
            yield Table({name: self.column(name, raw) for name in names})

    def column(self, name: str, raw: Raw) -> Column:
        like, given = self.types[name], raw.columns.get(name)
        if given is None:
            return replace(like, values=np.full(next(map(len, raw.columns.values())), np.nan))
        is_text = isinstance(given, Cells) and given.verbatim and any(given.texts)
        if is_text and like.kind == "number" and name not in self.reading.types:
            message = f"`{name}` of {self.reading.source} has whole numbers that are too long to be exact."
            raise SlangError(message, f'Read it with `types=c({name}="factor")`.')
        types = {name: self.reading.types[name]} if name in self.reading.types else {}
        if name in self.unsettled:
            # Identifiers that differ only in case must not be taken for a level that the survey saw.
            like = like.but(levels=tuple(answers_among(like.levels)))
        reading = Reading(self.reading.source, types=types, like={name: like})
        column = typed(Raw({name: given}, raw.place), reading)[name]
        if like.kind != "factor":
            return column
        if name in self.unsettled:
            return replace(column, declared=False)
        return replace(like, values=column.codes_in(like.levels))


def open_ended(first: Raw, reading: Reading) -> list[str]:
    """Return the columns whose type or levels the first rows do not settle."""
    return [
        name
        for name, each in first.columns.items()
        if isinstance(each, Cells) or each.kind == "factor" or reading.types.get(name) == "factor"
    ]


def evened(columns: Mapping[str, Cells | Column]) -> Raw:
    """Return columns of any lengths as one table, in which the shorter ones repeat."""
    size = max(map(len, columns.values()))
    return Raw(
        {name: each.take(np.arange(size) % len(each)) for name, each in columns.items()}, lambda _: "a row"
    )
