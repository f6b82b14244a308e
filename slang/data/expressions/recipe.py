"""The part of a fitted model that makes its columns from rows as the training file had them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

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
        if not any(origins[number].history for number in needed):
            return Recipe()
        # The others only tell how far new rows have come, so what they learned stays out of a saved model.
        bare = {
            at: replace(each, type=replace(each.type, levels=()), constants={}, facts=(), groups=None)
            for at, each in origins.items()
        }
        return Recipe(bare | {number: origins[number] for number in needed}, outputs)

    def only(self, names: Collection[str]) -> Recipe:
        """Return the recipe for some of the columns."""
        return replace(self, outputs={name: at for name, at in self.outputs.items() if name in names})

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
            if made := [each for each in self.origins.values() if each.name == absent[0] and each.history]:
                hint = f"It was made as `{made[0].history[-1]}`, which a model cannot repeat for one row."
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
        traced = Traced.start(rows)
        rows = traced.remade(traced.origins | self._with_our_facts(traced))
        # The file had no such column, so rows that bring one have been through the call that made it.
        brought = (each for each in self.origins.values() if each.is_new and each.name in rows)
        reached = max((each.call for each in brought if not traced.history(each.name)), default=-1)
        known, spare = {}, {}
        for name in dict.fromkeys(self.origins[number].name for number in self._needed):
            if name in rows:
                versions = [number for number, origin in self.origins.items() if origin.name == name]
                if self.origins[versions[0]].is_new and not traced.history(name):
                    spare[versions[-1]] = self._typed(rows, versions[-1])
                elif (
                    number := self._version(versions, rows[name], traced.history(name), reached)
                ) is not None:
                    known[number] = self._typed(rows, number)
        return known, spare

    def _version(
        self, versions: list[int], column: Column, history: tuple[str, ...], reached: int
    ) -> int | None:
        """Return which of the origins of one name a column stands for, given the `history` that it has."""
        first, last = self.origins[versions[0]], self.origins[versions[-1]]
        made = [number for number in versions if self.origins[number].expression is not None]
        passed = [number for number in made if _has_been_through(history, self.origins[number])]
        if first.is_new:
            return (passed or versions)[-1]
        passed = passed or [number for number in made if self.origins[number].call <= reached]
        if passed and not (first.holds(column) > 0.5 and self.origins[passed[-1]].holds(column) == 0):
            return passed[-1]
        looks_made = last.holds(column) > 0.5 and first.holds(column) == 0
        if looks_made and history:  # The same change, in other words.
            return versions[-1]
        if looks_made:
            note(
                "The model applies `mutate` itself, yet these columns look as if they had been through it",
                [first.name],
                warns=True,
            )
        elif first.history and not history and first.holds(column) == 0:
            note(
                f"These rows seem not to have been through `{first.name} = {first.history[-1]}`.",
                warns=True,
            )
        return versions[0] if first.expression is None else None

    def _with_our_facts(self, rows: Traced) -> dict[int, Origin]:
        """Rows that went through the same `mutate` learned from each other, and must use training's facts."""
        ours = {(each.name, each.history): each for each in self.origins.values() if each.facts}
        return {
            number: replace(origin, facts=same.facts, groups=same.groups)
            for number, origin in rows.origins.items()
            if number in rows.seen and (same := ours.get((origin.name, origin.history)))
        }

    def _typed(self, rows: Table, number: int) -> Column:
        origin = self.origins[number]
        return conform(Table({origin.name: rows[origin.name]}), Table({origin.name: origin.type}))[
            origin.name
        ]


def _has_been_through(history: tuple[str, ...], origin: Origin) -> bool:
    return history.count(origin.history[-1]) >= origin.history.count(origin.history[-1])
