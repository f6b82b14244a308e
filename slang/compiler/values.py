"""These are the kinds of value that a name can hold, as far as the compiler needs to know them."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

from slang.core.passwords import Variable
from slang.data.large.table import Lazy
from slang.data.table import Column, Table
from slang.models.study import CompiledStudy
from slang.syntax import tree


@runtime_checkable
class StudyValue(Protocol):
    """This is the value of a study: its result."""

    study: CompiledStudy


@runtime_checkable
class ReportValue(Protocol):
    """This is the value of a report. Its first table is the one that verbs use."""

    tables: tuple[Table, ...]


def kind_of(value: Any) -> str:
    """Return what error messages call a value."""
    if isinstance(value, Lazy):
        return value.about
    kinds = {Column: "a vector", Table: "a table", ReportValue: "a report", StudyValue: "a study's result"}
    kinds |= {
        tree.Formula: "a formula",
        type(None): "nothing",
        Variable: "a variable that only `read` can use",
    }
    return next((said for kind, said in kinds.items() if isinstance(value, kind)), "a saved model")
