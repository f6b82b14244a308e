"""A selection says which of a study's models are meant, as `fit$rpart` does. Making one fits nothing."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Self

from slang.core.errors import SlangError, suggest
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.models.candidate import Wrapper
from slang.models.keys import Keys
from slang.models.planner import Planner
from slang.models.study import CompiledStudy


class Selection:
    """A selection is some of a study's entries.

    `possible` lists them. If `best_only` is set, only the best of them on each task is meant, and which
    that is cannot be known until they are scored.
    """

    def __init__(self, study: CompiledStudy) -> None:
        self.study = study
        tasks, keys = [trial.task for trial in study.trials], Keys()
        if any(isinstance(leaf.learner, Wrapper) for each in study.candidates for leaf in each.leaves()):
            from slang.models.forecasting.panel import in_panel

            tasks = in_panel(tasks)
        planners = [
            Planner(
                task, study.candidates, trial.final, keys, trial.resampling.splits if trial.resampling else ()
            )
            for task, trial in zip(tasks, study.trials)
        ]
        self.possible = [
            Entry(trial, candidate, planner)
            for trial, planner in zip(study.trials, planners)
            for candidate in study.candidates
        ]
        self.best_only = False

    def only(self, entries: Iterable[Entry]) -> Self:
        picked = copy.copy(self)
        picked.possible, picked.best_only = list(entries), False
        return picked

    def pick(self, label: str) -> Self:
        wanted = label.replace(" ", "")
        for key in (lambda each: each.label, lambda each: each.name):
            if found := [entry for entry in self.possible if key(entry.candidate).replace(" ", "") == wanted]:
                return self.only(found)
        if label != "best":
            raise SlangError(f"The study has no model `{label}`.", suggest(label, [*self.labels(), "best"]))
        if not self.study.on:
            raise SlangError(
                "A study without a target has no scores, so no best model.", "Pick one by its label."
            )
        best = self.only(self.possible)
        best.best_only = len(self.labels()) > 1
        return best

    @property
    def picks_one(self) -> bool:
        """Whether it has one model for each task."""
        return self.best_only or len(self.labels()) == 1

    def labels(self) -> list[str]:
        return list(dict.fromkeys(entry.label for entry in self.possible))

    @property
    def types(self) -> Table:
        """An empty table with each column that the fitted models read."""
        return Table({n: c for each in self.study.trials for n, c in each.task.types.columns.items()})
