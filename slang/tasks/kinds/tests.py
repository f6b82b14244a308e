"""This module defines the kind of task that tests a hypothesis and predicts nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array, Table
from slang.formula.encoder import Response
from slang.syntax.deparse import title
from slang.tasks.kind import Target, TaskKind
from slang.tasks.task import Task


class Measurements(Response):
    """This response keeps the rows that lack a number, as rows may be paired by their positions."""

    def known(self, table: Table) -> Array:
        return np.ones(len(table), bool)


@TaskKind(title="Hypothesis test", words="tests", order=9, traits=(), task=Task)
def tests(target: Target) -> Response:
    """A study of tests uses all of its rows, and holds none out."""
    response, column = target.compiled
    if column.kind in ("number", "date"):
        return Measurements(**vars(response))
    if len(found := column.as_factor().without_unused_levels().levels) < 2:
        raise SlangError(f"`{title(response.expression)}` has only one value, so there is nothing to test.")
    return replace(response, classes=found)
