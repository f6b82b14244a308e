"""These functions say what a statement's value looks like when it is printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from slang.core.declaration import Use
from slang.core.params import spelled
from slang.core.passwords import Variable
from slang.data.table import Column, Table
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.heading import heading
from slang.syntax import tree
from slang.syntax.deparse import deparse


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


def under_heading(result: StudyResult, reports: Sequence[Use], drawn: Sequence[Shown]) -> Shown:
    """Join the reports of one result under its heading."""
    tables = tuple(table for report in drawn for table in report.tables)
    return Shown(tables, (*heading(result, reports), *(block for report in drawn for block in report.blocks)))
