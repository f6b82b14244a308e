"""This module defines a compiled study, which has the tasks to solve and the candidates to try on each."""

from __future__ import annotations

from dataclasses import dataclass, field

from slang.core.declaration import Use
from slang.data.table import Table
from slang.models.candidate import Candidate
from slang.tasks.kind import TaskKind
from slang.tasks.metrics import Metric
from slang.tasks.task import Trial


@dataclass(frozen=True, eq=False)
class CompiledStudy:
    """A compiled study holds the trials, candidates, metrics and reports that one statement asks for.

    `table` is the table it was given. `on` lists the kinds of rows that it scores on, the most informative
    first. `left_out` has the reason for each series that got no trial.
    """

    formula: str
    table: Table
    trials: tuple[Trial, ...]
    candidates: tuple[Candidate, ...]
    on: tuple[str, ...]
    scheme: str
    metrics: tuple[Metric, ...]
    reports: tuple[Use, ...]
    by: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def kind(self) -> TaskKind:
        return self.trials[0].task.kind
