"""A subject is a declaration under test. The checks run small specs that use it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from slang.core.params import spelled
from slang.data.table import Array, Table
from slang.reports.output import Output
from slang.session.session import Session
from slang.tasks.kind import kinds_among


@dataclass(frozen=True)
class Subject:
    """A subject is a declaration with the options of `checks`."""

    declaration: Any
    params: Mapping[str, Any] = field(default_factory=dict)
    factors: bool = True
    multiclass: bool = True
    learns: bool = True
    idle: tuple[str, ...] = ()
    written: str = ""
    numbers: bool = True
    terms: str = ""

    @property
    def kinds(self) -> list[str]:
        names = (kind.name for kind in kinds_among(self.declaration.targets))
        return [name for name in names if self.numbers or name != "numbers"]

    def model(self, *more: str, **changed: Any) -> str:
        """Return a model that uses it, as a spec writes it. A step is chained to `knn`."""
        given = (f"{name}={spelled(value)}" for name, value in {**self.params, **changed}.items())
        call = self.written or f"{self.declaration.name}({', '.join([*given, *more])})"
        if self.declaration.kind != "step":
            return call
        return f"knn |> {call}" if self.declaration.after else f"{call} |> knn"


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def run(spec: str, data: Table | None = None, session: Session | None = None, **values: Table) -> Output:
    """Run a spec that must work."""
    output = (session or Session()).run(spec, data=data, values=values)
    require(not output.errors, f"{spec}\nfailed: {' '.join(each.message for each in output.errors)}")
    return output


def tables(output: Output, name: str) -> list[Table]:
    shown = (section.shown for section in output.sections if section.shown)
    return [table for each in shown for table in each.tables if table.name == name]


def notes(output: Output) -> set[str]:
    return {text for section in output.sections for text in section.notes}


def answers(predicted: Table) -> Array:
    """Return the probabilities in a table from `predict`, or else its numbers."""
    names = [name for name in predicted.columns if name.startswith("prob_")] or ["predicted"]
    return np.column_stack([predicted[name].values for name in names])
