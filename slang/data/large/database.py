"""This module reads a database's large table in batches, and asks only for rows that may pass a filter.

The database's test is never stricter than slang's, which still runs on each batch. So the database need
not agree with slang on rounding, collations, time zones or missing values.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from slang.data.cells import Cells, Raw
from slang.data.database import Database, quoted
from slang.data.expressions.operators import dates
from slang.data.large import memory, source
from slang.data.large.source import FIRST_ROWS, Batches, Evaluate, evened, open_ended
from slang.data.large.table import Large
from slang.data.table import Table
from slang.data.types import typed
from slang.syntax import tree

MOST_VALUES = 500
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_EPOCH = date(1970, 1, 1).toordinal()


def large_table(database: Database) -> Large | None:
    """Return a stored table as a large table, or None if it is small enough to be read whole."""
    if not (database.types and memory.is_large(database.count(), len(database.types))):
        return None
    database.freeze()
    return Large.of(DatabaseBatches(database))


class DatabaseBatches(Batches):
    """These are the batches of a stored table. The database lists the distinct values that settle types."""

    def __init__(self, database: Database) -> None:
        self.database, self.reading, self.rows, self.spread = (
            database,
            database.reading,
            database.count(),
            map,
        )
        self.tests: list[str] = []
        self.values: dict[str, Any] = {}
        first = database.result(f"{database.select()} LIMIT {FIRST_ROWS}")
        self.spellings = {
            name: database.result(
                f"SELECT DISTINCT {database.spellings(name)} AS {quoted(name)} FROM {database.relation}"
                f" LIMIT {source.MOST_LEVELS + 1}"
            ).columns[name]
            for name in dict.fromkeys([*open_ended(first, self.reading), *database.textual()])
        }
        self.unsettled = {name for name, each in self.spellings.items() if len(each) > source.MOST_LEVELS}
        self.types = typed(evened({**first.columns, **self.spellings}), self.reading)
        self.settle_answers(
            {name: each.texts for name, each in self.spellings.items() if isinstance(each, Cells)}
        )
        self.reading.tell()
        self.first = Table({name: self.column(name, first) for name in first.columns})

    def raws(self, names: Collection[str], rows: int) -> Iterator[Raw]:
        query = self.database.select(names) + (f" WHERE {' AND '.join(self.tests)}" if self.tests else "")
        for batch in self.database.run(query, self.values, rows * len(names)):
            yield replace(self.database.joined([batch]), place=lambda _: "a row")

    def narrowed(
        self, conditions: Sequence[tree.Node], names: Mapping[str, str], evaluate: Evaluate
    ) -> Batches:
        tests, made = _Tests(self, names, evaluate), copy.copy(self)
        made.tests = [*self.tests, *filter(None, map(tests.of, conditions))]
        made.values = tests.values
        return made


class _Tests:
    """This writes conditions as SQL, and gathers the values to bind."""

    def __init__(self, rows: DatabaseBatches, names: Mapping[str, str], evaluate: Evaluate) -> None:
        self.rows, self.names, self.evaluate, self.values = rows, names, evaluate, dict(rows.values)

    def of(self, node: tree.Node) -> str | None:
        """Return SQL that holds wherever a condition does, or None if there is none that leaves rows out."""
        before = dict(self.values)
        if (test := self._listed(node) or self._by_parts(node)) is None:
            self.values = before
        return test

    def _by_parts(self, node: tree.Node) -> str | None:
        match node:
            case tree.Unary("(", operand):
                return self.of(operand)
            case tree.Chain(operands, joints) if set(joints) == {"&"}:
                return " AND ".join(filter(None, map(self.of, operands))) or None
            case tree.Chain(operands, joints) if set(joints) == {"|"}:
                tests = [self.of(each) for each in operands]
                return f"({' OR '.join(filter(None, tests))})" if all(tests) else None
            case tree.Chain((tree.Name(name), other), (joint,)) if not self._columns(other):
                return self._bounded(name, joint, other)
            case tree.Chain((other, tree.Name(name)), (joint,)) if not self._columns(other):
                return self._bounded(name, _MIRRORED.get(joint, ""), other)
        return None

    def _columns(self, node: tree.Node) -> set[str]:
        return set(tree.names_in(node)) & self.names.keys()

    def _bound(self, value: Any) -> str:
        self.values[name := f"v{len(self.values)}"] = value
        return f"${name}"

    def _listed(self, node: tree.Node) -> str | None:
        """Try a condition on each spelling of its one column of text, and list those that pass."""
        if len(used := self._columns(node)) != 1:
            return None
        own, rows = self.names[name := used.pop()], self.rows
        kind, cells = rows.database.types.get(own), rows.spellings.get(own)
        if kind not in ("text", "loose") or not isinstance(cells, Cells) or own in rows.unsettled:
            return None
        passes = self.evaluate(node, Table({name: rows.column(own, Raw({own: cells}))})).values == 1
        texts = {cells.texts[code] for code in cells.codes[np.broadcast_to(passes, len(cells))]}
        if len(texts) > MOST_VALUES:
            return None
        column = quoted("result", own)
        tests = [f"{column} IN ({', '.join(map(self._bound, sorted(texts)))})"] if texts else ["1 = 0"]
        if kind == "loose":
            tests.append(f"typeof({column}) IN ('integer', 'real')")
        if "" in texts:
            tests.append(f"{column} IS NULL")
        return f"({' OR '.join(tests)})"

    def _bounded(self, name: str, joint: str, other: tree.Node) -> str | None:
        """Keep a column of numbers or dates within bounds that are a little wider than a comparison's."""
        own = self.names.get(name, "")
        if not (kind := self.rows.database.types.get(own)) or joint not in (*_MIRRORED, "%in%"):
            return None
        if kind == "text" or self.rows.types[own].kind != ("date" if kind == "date" else "number"):
            return None
        given = self.evaluate(other, Table({}))
        given = dates(given) if kind == "date" and given.kind == "factor" else given
        if given.kind == "factor" or not len(given) or not (np.abs(given.values) < 1e15).all():
            return None
        low, high = given.values.min(), given.values.max()
        ends: list[Any] = [float(low - abs(low) * 1e-6 - 1e-30), float(high + abs(high) * 1e-6 + 1e-30)]
        if kind == "integer":
            ends = [math.floor(low), math.ceil(high)]
        elif kind == "date":
            if not 2 - _EPOCH < low <= high < date.max.toordinal() - _EPOCH - 3:
                return None
            ends = [date.fromordinal(_EPOCH + math.floor(each)) for each in (low - 1, high + 2)]
        column = quoted("result", own)
        sides = [(">=", ends[0], joint not in ("<", "<=")), ("<=", ends[1], joint not in (">", ">="))]
        test = " AND ".join(f"{column} {sign} {self._bound(end)}" for sign, end, applies in sides if applies)
        return f"({test} OR typeof({column}) = 'text')" if kind == "loose" else test
