"""These functions say what a statement's value looks like when it is printed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from slang.compiler.values import kind_of
from slang.core.declaration import Use
from slang.core.errors import counted
from slang.core.params import spelled
from slang.core.passwords import Variable, masked
from slang.data.large.table import Large
from slang.data.table import Column, Table
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.heading import heading, is_of_fit, refit_remark
from slang.syntax import tree
from slang.syntax.deparse import deparse

MOST_SPELLED = 1000


def shown(value: Any) -> Shown | None:
    """Return what a value other than a study's result prints."""
    if isinstance(value, FittedModels):
        value = Table.from_rows([model.keys | {"formula": model.formula} for model in value.models])
    if isinstance(value, Column):
        value = Table({"value": value})
    if isinstance(value, Table):
        return Shown((value,), (Grid(value),))
    if isinstance(value, tree.Formula):
        return Shown((), (Text(deparse(value)),))
    if isinstance(value, Variable):
        return Shown((), (Text(f"env({spelled(value.name)})"),))
    return value


def described(value: Any) -> str:
    """Return a short vector as a spec writes it, and a few words on any other value."""
    if isinstance(value, Column) and len(value) <= MOST_SPELLED:
        return masked(spelled(value.tolist()[0] if len(value) == 1 else value.tolist()))
    return f"a table of {counted(len(value), 'row')}" if isinstance(value, Table) else kind_of(value)


def shown_large(table: Large) -> Shown:
    """Return what a large table prints: all of it if it fits in memory, or else its first rows."""
    if table.fits(len(table.columns)):
        return Shown((whole := table.whole("Showing it"),), (Grid(whole),))
    return Shown((), (Grid(table.head(10)), Text(f"These are the first of {table.rows:,} rows.", "aside")))


def under_heading(result: StudyResult, reports: Sequence[Use], drawn: Sequence[Shown]) -> Shown:
    """Join the reports of one result under its heading."""
    tables = tuple(table for report in drawn for table in report.tables)
    parts, of_fit = [report.blocks for report in drawn], [is_of_fit(report) for report in reports]
    if any(of_fit) and any(table.name == "scores" for table in tables):
        parts.insert(of_fit.index(True), refit_remark(result))
    return Shown(tables, tuple(itertools.chain(heading(result, reports), *parts)))
