"""This module guesses which columns of a large table a spec does not need.

Those are deferred, and are read if anything looks at them, so a wrong guess only costs time.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from slang.data.cells import Cells, Raw, Reading, Uses
from slang.data.deferred import Deferred
from slang.data.identifiers import may_identify
from slang.data.table import Column
from slang.syntax import tree

SAMPLE_ROWS = 100
# A smaller file is read whole at little cost, and then all its columns are checked.
LARGE_BYTES = 5_000_000
# If two rows agree by chance less often than this, even a huge table has too few equal rows to look copied.
_RARE = 1e-10
_WHOLE_TABLE = {".", "bind_rows", "cor", "describe", "distinct", "pivot_longer", "test", "write"}
_SUMMARIES = {"count", "summarise", "summarize"}
_NARROWING = {*_SUMMARIES, "c", "data", "env", "load", "names", "ncol", "nrow", "select"}


def uses_of(
    statements: Sequence[tree.Node], values: Iterable[Any] = (), kept: bool = False, given: bool = False
) -> Uses | None:
    """Return what a spec and the values given to it name, or None if it is likely to need every column.

    `kept` says that the host can ask for the tables that the spec binds, after it has run.
    `given` says that there is a current table already.
    """
    narrow = {"_"}
    for statement in statements:
        if not isinstance(statement, tree.Binding):
            if not _is_narrow(statement, narrow):
                return None
        elif _is_narrow(statement.value, narrow):
            narrow.add(statement.name)
        elif kept:
            return None
        else:
            narrow.discard(statement.name)
    nodes = [node for statement in statements for node in tree.walk(statement)]
    names = {
        node.name for node in nodes if isinstance(node, tree.Name | tree.Call | tree.Argument) and node.name
    }
    if not names.isdisjoint(_WHOLE_TABLE):
        return None
    names.update(
        node.value for node in nodes if isinstance(node, tree.Literal) and isinstance(node.value, str)
    )
    names.update(level for value in values if isinstance(value, Column) for level in value.levels)
    tables = [node for node in nodes if isinstance(node, tree.Call) and node.name == "data"]
    sees_rows = given or not tables or not all(map(_sets_summary, tables))
    return Uses(frozenset(names), sees_rows and any(isinstance(node, tree.Study) for node in nodes))


def _sets_summary(data: tree.Call) -> bool:
    """Tell whether a call of `data` sets a summary, so that its studies never see a source's own rows."""
    value = data.arguments[0].value if data.arguments else None
    stages = value.stages[1:] if isinstance(value, tree.Pipe) else ()
    return any(isinstance(each, tree.Call) and each.name in _SUMMARIES for each in stages)


def _is_narrow(node: tree.Node, narrow: set[str]) -> bool:
    """Tell whether a value is unlikely to have all the columns of a source. The names in `narrow` are so."""
    match node:
        case tree.Name(name):
            return name in narrow
        case tree.Call(name, arguments):
            is_from_narrow = bool(arguments) and _is_narrow(arguments[0].value, narrow)
            return name in _NARROWING or (name != "read" and is_from_narrow)
        case tree.Pipe((first, *stages)):
            return _is_narrow(first, narrow) or any(
                getattr(each, "name", "") in _NARROWING for each in stages
            )
        case tree.Literal(value):
            return not isinstance(value, str)
    return True


def with_deferred(columns: Mapping[str, Cells | Column], names: Iterable[str], reading: Reading) -> Raw:
    """Return the columns that were read, and a deferred one for each other name, in the order of `names`."""
    rows = next(map(len, columns.values()))
    return Raw({name: columns[name] if name in columns else deferred(name, rows, reading) for name in names})


def unread(sample: Callable[[], Mapping[str, Cells | Column]], reading: Reading) -> set[str]:
    """Return the columns that a source may put off. The first rows of the first file decide for all."""
    if reading.uses and not reading.sampled:
        reading.sampled.update(columns := sample())
        reading.unread.update(unused(columns, reading.uses.names | set(reading.types), reading.uses.studies))
    return reading.unread


def deferred(name: str, rows: int, reading: Reading) -> Column:
    """Return what stands for a column that a source has put off."""
    return Deferred(rows, lambda: reading.whole()[name])


def unused(sample: Mapping[str, Cells | Column], named: frozenset[str], studies: bool) -> set[str]:
    """Return the columns that a spec does not need, given the first rows."""
    # The first column gives the number of rows, and is where a row of totals has its name.
    others = [name for name in list(sample)[1:] if name not in named]
    if not studies:
        return set(others)
    # A study looks at the other columns to find one that identifies the rows, and to find copies of rows.
    spare = [name for name in others if not may_identify(name, sample[name])]
    agree = functools.cache(lambda name: _agreement(sample[name]))
    chance = np.prod([agree(name) for name in named & sample.keys() if not may_identify(name, sample[name])])
    spare.sort(key=agree, reverse=True)
    while spare and chance > _RARE:
        chance *= agree(spare.pop())
    return set(spare)


def _agreement(column: Cells | Column) -> float:
    """Estimate, on the high side, how often two rows have the same value."""
    counts = np.unique(column.codes if isinstance(column, Cells) else column.values, return_counts=True)[1]
    return float((counts @ (counts - 1) + 2) / (len(column) * (len(column) - 1) + 2))
