"""This module describes a value or a declaration in a few words."""

from __future__ import annotations

from typing import Any

from slang.compiler.values import kind_of
from slang.core.declaration import Declaration
from slang.core.errors import counted
from slang.core.params import spelled
from slang.core.unknown import UNKNOWN
from slang.data.table import Column, Table
from slang.engine.results.result import StudyResult
from slang.syntax import tree
from slang.syntax.deparse import deparse

MOST_VALUES = 5


def about_value(value: Any) -> str:
    if isinstance(value, Table):
        return f"a table of {counted(len(value), 'row')} and {counted(len(value.columns), 'column')}"
    if isinstance(value, Column):
        if len(value) > MOST_VALUES:
            return f"a vector of {len(value):,} values"
        return spelled(value.tolist()[0] if len(value) == 1 else value.tolist())
    if isinstance(value, tree.Formula):
        return f"the formula {deparse(value)}"
    if isinstance(value, StudyResult):
        labels = value.labels()
        models = ", ".join(labels) if len(labels) <= 3 else counted(len(labels), "model")
        return f"a study of {value.study.formula} with {models}"
    return "known once the spec has run" if value is UNKNOWN else kind_of(value)


def about_column(column: Column) -> str:
    return f"factor, {counted(len(column.levels), 'level')}" if column.kind == "factor" else column.kind


def first_sentence(declaration: Declaration) -> str:
    return " ".join(declaration.doc.split()).split(". ")[0].removesuffix(".") + "."
