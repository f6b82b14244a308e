"""This module holds a formula's two sides, and what they learn from training rows to encode others."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.blocks import stacked
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Basis, Context
from slang.data.table import Array, Column, Table
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Term, Variable
from slang.syntax import tree
from slang.syntax.deparse import deparse


def evaluate(node: tree.Node, table: Table, constants: dict[str, Column], context: Context) -> Column | Basis:
    """Evaluate an expression. A name is a column if there is one, or else one of `constants`."""

    def resolve(name: tree.Node) -> Column:
        if not isinstance(name, tree.Name):
            raise SlangError("A formula can use only columns, bindings and functions of them.")
        return table[name.name] if name.name in table or name.name not in constants else constants[name.name]

    value = resolve(node) if isinstance(node, tree.Name) else Evaluator(resolve, context).value(node)
    if context.uses_order:
        message = f"`{deparse(node)}` depends on the order of the rows, which a split does not keep."
        raise SlangError(message, "Make it a column first, with `mutate`.", node.span)
    return value


@dataclass(frozen=True, eq=False)
class Response:
    """A response is a formula's left side. `facts` holds what it learned, such as `scale(y)`'s mean.

    The last `test_only` of its classes occur only in a test table.
    """

    expression: tree.Node
    types: Table
    constants: dict[str, Column]
    facts: tuple[Any, ...] = ()
    classes: tuple[str, ...] = ()
    test_only: int = 0

    def learned_on(self, training: Table) -> Response:
        """Learn `facts` again from a fold's training rows. Classes stay as the study defined them."""
        if self.classes or not self.facts:
            return self
        context = Context(whole_table=False)
        evaluate(self.expression, training, self.constants, context)
        return replace(self, facts=tuple(context.facts))

    def column(self, table: Table) -> Column:
        context = Context(facts=list(self.facts), replays=True, whole_table=False)
        column = evaluate(self.expression, table, self.constants, context)
        assert isinstance(column, Column)
        return column.as_factor() if self.classes else column

    def known(self, table: Table) -> Array:
        """Return whether each row has a target."""
        return np.isfinite(self.column(table).values)

    def values(self, table: Table) -> Array:
        """Return the targets as numbers or as positions in `classes`. Every row must have a target."""
        column = self.column(table)
        return column.codes_in(self.classes).astype(np.intp) if self.classes else column.values


@stored("formula.predictors")
@dataclass(frozen=True, eq=False)
class Predictors:
    """This is a formula's right side. It has learned nothing from rows, so its layout has no levels yet.

    `types` has no rows, and a column for each one that the expressions read. `factors` has the positions of
    the variables that are factors; those in `declared` come straight from a column with declared levels.
    `spare` names the columns of `types` that `.` left out as identifiers, and that a step may still ask for.
    """

    expressions: tuple[tree.Node, ...]
    offsets: tuple[tree.Node, ...]
    layout: Layout
    factors: tuple[int, ...]
    declared: tuple[int, ...]
    types: Table
    constants: dict[str, Column]
    spare: tuple[str, ...] = field(default=(), kw_only=True)

    def with_spare(self, names: Collection[str]) -> Predictors:
        """Return these predictors with a term for each spare column that is among `names`."""
        made = self
        for name in filter(names.__contains__, self.spare):
            layout, at = made.layout, len(made.layout.variables)
            variables, terms = (*layout.variables, Variable(name)), (*layout.terms, Term(name, ((at,),)))
            made = replace(
                made,
                expressions=(*made.expressions, tree.Name(name)),
                layout=replace(layout, variables=variables, terms=terms),
                factors=(*made.factors, at) if self.types[name].kind == "factor" else made.factors,
            )
        return made

    @property
    def computes(self) -> bool:
        """Return whether any term is more than a plain column."""
        return not all(isinstance(node, tree.Name) for node in (*self.expressions, *self.offsets))

    def learn(
        self, table: Table, rows: int, keep_declared: bool = False, unlabelled: Table | None = None
    ) -> tuple[Encoder, Frame]:
        """Learn from training rows. As in R, bases and breaks also see the rows that lack only a target."""
        context = Context(whole_table=False)
        if unlabelled is None:
            columns, offset = self.columns(table, context)
        else:
            self.columns(Table.concat([table, unlabelled]), context)
            columns, offset = self.columns(
                table, Context(facts=list(context.facts), replays=True, whole_table=False)
            )
        variables, empty = list(self.layout.variables), {}
        for index in self.factors:
            if keep_declared and index in self.declared:
                columns[index] = columns[index].as_factor()
                empty[variables[index].name] = np.flatnonzero(columns[index].counts() == 0)
            else:
                columns[index] = self._as_factor(columns[index], variables[index].name)
            variables[index] = replace(variables[index], levels=columns[index].levels)
        middles = self._middles(table, context)
        for index, middle in middles.items():
            variables[index] = replace(variables[index], middle=middle)
        layout = replace(self.layout, variables=tuple(variables)) if self.factors or middles else self.layout
        typical_offset = 0.0 if offset is None else float(np.median(offset))
        encoder = Encoder(self, layout, tuple(context.facts), empty, typical_offset)
        return encoder, Frame(stacked([column.values for column in columns], rows).T, layout, offset)

    def _as_factor(self, column: Column, name: str) -> Column:
        """Return a training column as a factor with the levels that the model will know."""
        return column.as_factor().without_unused_levels()

    def _middles(self, table: Table, learned: Context) -> dict[int, float]:
        """Return each basis column's value at the median input. The columns' own medians fit no input."""
        if len(self.layout.variables) == len(self.expressions):
            return {}

        def middle(column: Column) -> Column:
            known = column.values[~column.missing]
            numeric = column.kind in ("number", "date") and len(known)
            return replace(column, values=np.array([np.median(known) if numeric else np.nan]))

        row = Table({name: middle(column) for name, column in table.columns.items()})
        columns, _ = self.columns(row, Context(facts=list(learned.facts), replays=True, whole_table=False))
        in_bases = (
            index for term in self.layout.terms for part in term.parts if len(part) > 1 for index in part
        )
        return {at: float(columns[at].values[0]) for at in in_bases if np.isfinite(columns[at].values[0])}

    @cached_property
    def _names(self) -> list[str] | None:
        """Return the column of each variable, if all are plain columns."""
        names = [node.name for node in self.expressions if isinstance(node, tree.Name)]
        return (
            names if len(names) == len(self.expressions) and self.types.columns.keys() >= set(names) else None
        )

    def columns(self, table: Table, context: Context) -> tuple[list[Column], Array | None]:
        """Return a column for each variable, and the sum of the offsets."""
        if self._names is not None and table.columns.keys() >= self.types.columns.keys():
            columns = list(map(table.columns.__getitem__, self._names))
        else:
            columns = _flat([evaluate(node, table, self.constants, context) for node in self.expressions])
        offsets = _flat([evaluate(node, table, self.constants, context) for node in self.offsets])
        return columns, np.sum([offset.values for offset in offsets], axis=0) if offsets else None


@stored("formula.encoder")
@dataclass(frozen=True, eq=False)
class Encoder:
    """An encoder turns new rows into a frame, with the levels and constants learned in training.

    `empty` has, by variable, the positions of declared levels that no training row had. The variables in
    `raw` are passed on as written: text has the levels of the rows at hand, and a time its own clock.
    """

    predictors: Predictors
    layout: Layout
    facts: tuple[Any, ...]
    empty: dict[str, Array]
    typical_offset: float
    raw: tuple[int, ...] = ()

    def passing(self, names: Collection[str]) -> Encoder:
        """Return an encoder that passes these variables on as they were written."""
        raw = tuple(at for at, each in enumerate(self.layout.variables) if each.name in names)
        return replace(self, layout=self._with_levels(dict.fromkeys(raw, ())), raw=raw)

    def _with_levels(self, levels: dict[int, tuple[str, ...]]) -> Layout:
        if not levels:
            return self.layout
        variables = list(self.layout.variables)
        for at, own in levels.items():
            variables[at] = replace(variables[at], levels=own)
        return replace(self.layout, variables=tuple(variables))

    def encode(self, table: Table, rows: int) -> Frame:
        context = Context(facts=list(self.facts), replays=True, whole_table=False)
        columns, offset = self.predictors.columns(table, context)
        arrays = [column.values for column in columns]
        for index in self.raw:
            arrays[index] = columns[index].wall_clock().values
        for index in self.predictors.factors:
            if index not in self.raw:
                arrays[index] = self._codes(index, columns[index].as_factor())
        values = stacked(arrays, rows).T
        if (infinite := np.isinf(values)).any():
            names = [self.layout.variables[index].name for index in np.flatnonzero(infinite.any(axis=0))]
            note("Infinite values count as missing in", names)
            values = np.asfortranarray(np.where(infinite, np.nan, values))
        if offset is not None:
            offset = np.where(np.isfinite(offset), offset, self.typical_offset)
        return Frame(values, self._with_levels({at: columns[at].levels for at in self.raw}), offset)

    def _codes(self, index: int, column: Column) -> Array:
        variable = self.layout.variables[index]
        codes = column.codes_in(variable.levels)
        if len(self.empty.get(variable.name, ())):
            codes = np.where(np.isin(codes, self.empty[variable.name]), np.nan, codes)
        if variable.grouping:
            return codes
        if codes is not column.values and (unseen := np.isnan(codes) & ~column.missing).any():
            names = column.take(unseen).without_unused_levels().levels
            note(
                "Levels unseen in training count as missing",
                (f"{variable.name}: {each}" for each in names),
                warns=True,
            )
        return codes


def _flat(values: Sequence[Column | Basis]) -> list[Column]:
    return [
        column
        for value in values
        for column in (map(Column, value.values.T) if isinstance(value, Basis) else (value,))
    ]
