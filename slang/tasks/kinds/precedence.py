"""This module defines the kind of task that tests whether one series comes before another."""

from __future__ import annotations

from slang.formula.encoder import Response
from slang.tasks.kind import Target, TaskKind
from slang.tasks.kinds.series import series
from slang.tasks.kinds.tests import Measurements
from slang.tasks.task import Task


@TaskKind(title="Hypothesis test", words="tests in time", order=10, traits=(), task=Task, reads=series.reads)
def precedence(target: Target) -> Response:
    """A test in time has the time first in its formula, as a forecast has, and holds no rows out."""
    return Measurements(**vars(series.run(target)))
