"""The part of a fitted model that makes its columns from rows as the training file had them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from slang.core.errors import SlangError, listing, nearest
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.expressions.origins import Origin, ancestry
from slang.data.expressions.traced import Traced
from slang.data.table import Column, Table
from slang.data.types import conform


@stored("recipe")
@dataclass(frozen=True, eq=False)
class Recipe:
    """`outputs` gives the number of the origin of each column that the model reads and a verb made."""

    origins: dict[int, Origin] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)

    @staticmethod
    def of(table: Table, names: Iterable[str], relearned: Mapping[int, Origin] | None = None) -> Recipe:
        """Return the recipe for some columns of a table, with the facts of `relearned` where it has them."""
        if not isinstance(table, Traced):
            return Recipe()
        outputs = {name: table.current[name] for name in names if name in table.current}
        origins = table.origins | dict(relearned or {})
        needed = set(ancestry(origins, outputs.values()))
        if all(origins[number].expression is None for number in needed):
            return Recipe()
        # The others only tell how far new rows have come, so what they learned stays out of a saved model.
        bare = {
            at: replace(each, type=replace(each.type, levels=()), constants={}, facts=(), groups=None)
            for at, each in origins.items()
        }
        return Recipe(bare | {number: origins[number] for number in needed}, outputs)

    @cached_property
    def _needed(self) -> list[int]:
        return ancestry(self.origins, self.outputs.values())

    def file_types(self, types: Table) -> Table:
        """Return the types of the file's columns that it takes to make the columns of `types`."""
        origins = (self.origins[number] for number in self._needed)
        read = {each.name: each.type.take(slice(0)) for each in origins if each.expression is None}
        return Table(types.without(*self.outputs).columns | read) if self.outputs else types

    def readable_types(self, types: Table) -> Table:
        """Return `file_types`, with the new columns that rows may bring in place of their sources."""
        new = {each.name: each.type.take(slice(0)) for each in self.origins.values() if each.is_new}
        return Table(new | self.file_types(types).columns) if new else self.file_types(types)

    def apply(self, rows: Table, types: Table, what: str) -> Table:
        """Return the rows with the columns of `types`. `what` names them in an error."""
        known, spare = self._held_by(rows) if self.outputs else ({}, {})
        for number in self._needed:
            origin = self.origins[number]
            if number in known:
                continue
            if origin.expression is not None and all(each in known for each in origin.inputs.values()):
                known[number] = origin.make(known, len(rows))
            elif number in spare:
                known[number] = spare[number]
        absent = [name for name in types.columns if name not in rows and name not in self.outputs]
        if absent := [*absent, *self._lacking(known)]:
            close = nearest(absent[0], (name for name in rows.columns if name not in types))
            hint = (
                f"Is `{close}` meant to be `{absent[0]}`?" if close else f"They have {listing(rows.columns)}."
            )
            raise SlangError(f"{what} lack {listing(absent)}.", hint)
        if isinstance(rows, Traced):
            rows = conform(Table(rows.columns, rows.name), types.without(*self.outputs))
        return rows.with_columns({name: known[number] for name, number in self.outputs.items()})

    def _lacking(self, known: Mapping[int, Column]) -> list[str]:
        unknown = set(self.outputs.values()) - set(known)
        for number in reversed(self._needed):
            if number in unknown:
                unknown |= set(self.origins[number].inputs.values()) - set(known)
        return list(
            dict.fromkeys(
                self.origins[at].name for at in sorted(unknown) if self.origins[at].expression is None
            )
        )

    def _held_by(self, rows: Table) -> tuple[dict[int, Column], dict[int, Column]]:
        """Return the origins that the rows' columns stand for, and those they may stand for if need be."""
        theirs = _signatures(rows.origins) if isinstance(rows, Traced) else {}
        done = {at: theirs[key] for key, at in _signatures(self.origins).items() if key in theirs}
        changed = (
            {each.name for each in rows.origins.values() if each.expression}
            if isinstance(rows, Traced)
            else set()
        )
        if isinstance(rows, Traced):
            rows = rows.remade(rows.origins | self._with_our_facts(rows, done))
        # The file had no such column, so rows that bring one have been through the call that made it.
        brought = (
            each
            for each in self.origins.values()
            if each.is_new and each.name in rows and each.name not in changed
        )
        reached = max((each.call for each in brought), default=-1)
        versions = defaultdict(list)
        for number, origin in self.origins.items():
            versions[origin.name].append(number)
        known, spare = {}, {}
        for name in dict.fromkeys(self.origins[number].name for number in self._needed):
            if name not in rows:
                continue
            first, last = self.origins[versions[name][0]], versions[name][-1]
            passed = [at for at in versions[name] if at in done or self.origins[at].call <= reached]
            if first.is_new and name not in changed:
                spare[last] = self._typed(rows, last)
            elif passed or first.is_new:
                number = passed[-1] if passed else last
                known[number] = self._typed(rows, number)
            elif first.expression is None:
                known[versions[name][0]] = column = self._typed(rows, versions[name][0])
                _note_if_made(column, first, self.origins[last])
        return known, spare

    def _with_our_facts(self, rows: Traced, done: Mapping[int, int]) -> dict[int, Origin]:
        """Rows that went through the same `mutate` learned from each other, and must use training's facts."""
        return {
            theirs: replace(
                rows.origins[theirs], facts=self.origins[ours].facts, groups=self.origins[ours].groups
            )
            for ours, theirs in done.items()
            if theirs in rows.seen and len(self.origins[ours].facts) == len(rows.origins[theirs].facts)
        }

    def _typed(self, rows: Table, number: int) -> Column:
        origin = self.origins[number]
        return conform(Table({origin.name: rows[origin.name]}), Table({origin.name: origin.type}))[
            origin.name
        ]


def _signatures(origins: Mapping[int, Origin]) -> dict[tuple[object, ...], int]:
    """Return the origins by what tells them apart between tables: `x = log(x)`, the first time it is made."""
    times: Counter[tuple[object, ...]] = Counter()
    found: dict[tuple[object, ...], int] = {}
    for number, origin in origins.items():
        if origin.expression is not None:
            times[key := (origin.name, origin.expression, origin.by)] += 1
            found[*key, times[key]] = number
    return found


def _note_if_made(column: Column, read: Origin, made: Origin) -> None:
    if {column.kind, read.type.kind, made.type.kind} != {"number"} or made is read:
        return
    values = column.values[~column.missing]

    def inside(origin: Origin) -> np.ndarray:
        return (values >= origin.type.values[0]) & (values <= origin.type.values[1])

    if len(values) and inside(made).all() and not inside(read).any():
        note(
            "The model applies `mutate` itself, yet these columns look as if they had been through it",
            [read.name],
            warns=True,
        )
