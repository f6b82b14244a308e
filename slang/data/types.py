"""This module types each column as the user asked, as it was in training, or as its cells suggest."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import ErrorCollector, SlangError, suggest
from slang.data.cells import Cells, Raw, Reading
from slang.data.deferred import Deferred, load
from slang.data.levels import as_trained
from slang.data.spellings import UNTRAINED, Spellings
from slang.data.table import Column, Table

TYPES = {
    **dict.fromkeys(("number", "numeric", "double", "integer"), "number"),
    **dict.fromkeys(("factor", "text", "character"), "factor"),
    **{name: name for name in ("logical", "date", "dmy", "mdy")},
}


def typed(raw: Raw, reading: Reading) -> Table:
    if unknown := [name for name in reading.types if name not in raw.columns]:
        message = f"`types` names `{unknown[0]}`, which is no column of {reading.source}."
        raise SlangError(message, suggest(unknown[0], raw.columns))
    errors, columns = ErrorCollector(), {}
    is_bare = not (
        reading.given_na or reading.types or reading.dec or reading.decimal_seen or reading.decimals
    )
    for name, given in raw.columns.items():
        # This is what `_column` would find, and most columns of a wide data frame are such.
        if is_bare and type(given) is Column and given.kind == "number":
            trained = reading.like.get(name, UNTRAINED)
            if trained.kind == "number" and not trained.notation.na:
                columns[name] = given
                continue
        if len(errors.found) < 5:
            with errors.at():
                columns[name] = _column(name, given, raw, reading)
    errors.raise_any()
    return Table(columns)


def conform(table: Table, like: Table) -> Table:
    """Convert each column that `like` also has to the kind that it has there."""
    load(table.select(name for name in like.columns if name in table))
    return typed(Raw(table.columns), Reading("the new data", like=like.columns)).named(table.name)


def _column(name: str, given: Cells | Column, raw: Raw, reading: Reading) -> Column:
    if isinstance(given, Deferred):
        return given
    reading = reading.for_column(name)
    if isinstance(given, Column) and reading.has_own_na and not given.notation.na:
        given = _without_marks(name, given, reading)
    trained = reading.like.get(name)
    wanted = reading.types.get(name, None if trained is None else trained.kind)
    column = _of_kind(wanted, name, given, raw, reading)
    if column.kind == "factor" and trained is not None:
        column, respelt = as_trained(column, trained)
        if respelt:
            reading.infer("levels spelled as in training", name)
    notation = reading.notation(name, column.kind)
    return column if notation in (column.notation, UNTRAINED.notation) else column.but(notation=notation)


def _without_marks(name: str, column: Column, reading: Reading) -> Column:
    """Make the missing marks missing in a column that already has a type."""
    if column.kind == "number":
        return Column(np.where(np.isin(column.values, reading.missing_numbers(name)), np.nan, column.values))
    if column.kind == "factor":
        levels = tuple(level for level in column.levels if level not in reading.na)
        return replace(column, values=column.codes_in(levels), levels=levels)
    return column


def _of_kind(wanted: str | None, name: str, given: Cells | Column, raw: Raw, reading: Reading) -> Column:
    if isinstance(given, Cells):
        return Spellings.of(name, given, raw, reading).column(wanted)
    if wanted in (None, given.kind) or (given.kind == "date" and wanted in ("dmy", "mdy")):
        return given
    if wanted == "number" and given.kind == "logical":
        return Column(given.values)
    if wanted == "factor" and given.kind == "number":
        return given.as_factor()
    return Spellings.of(name, Cells.spelling(given), raw, reading).column(wanted)
