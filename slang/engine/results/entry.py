"""An entry is one model on one task. It plans its own jobs, and keeps its predictions and scores."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.jobs import Outcome, Ref
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.engine.results.tidy import with_identifier
from slang.models import abilities, fitting
from slang.models.abilities import Ability
from slang.models.candidate import Candidate
from slang.models.contributions.reference import reference
from slang.models.planner import Planner
from slang.tasks.metrics import Metric, Scored
from slang.tasks.schemes import Resampling, Split
from slang.tasks.scoring import Score, score
from slang.tasks.task import Task, Trial


@dataclass(frozen=True, eq=False)
class Fold:
    """A fold holds one split's predictions beside the true values.

    `scored` is None if the model failed there. `index` places the scored rows in `split.test.table`.
    """

    split: Split
    index: Array
    scored: Scored | None


@dataclass(frozen=True, eq=False)
class Entry:
    """An entry is one candidate model on one task."""

    trial: Trial
    candidate: Candidate
    planner: Planner
    folds: dict[str, list[Fold]] = field(default_factory=dict)
    scores: dict[tuple[str, str], Score] = field(default_factory=dict)
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.candidate.label

    @property
    def name(self) -> str:
        """The label, followed by the task's name if the study has several tasks."""
        return f"{self.label} for {self.task.name}" if self.task.name else self.label

    @property
    def keys(self) -> dict[str, str]:
        """The columns that mark this entry's rows in a tidy table."""
        return ({"task": self.task.name} if self.task.name else {}) | {"model": self.label}

    @property
    def task(self) -> Task:
        return self.trial.task

    @property
    def weights(self) -> str | None:
        """The column of weights that the fitted model was trained with. It does not apply to an ensemble."""
        return self.candidate.cores[0].params.get("weights")

    def on_all_rows(self) -> Entry:
        """Return the entry whose fitted model is trained on every row of its task."""
        if len(self.trial.final) == len(rows := Rows.all(self.task.table)):
            return self
        return Entry(
            replace(self.trial, final=rows), self.candidate, Planner(self.task, [self.candidate], rows)
        )

    def fitted(self) -> Ref:
        if self.task.kind.name == "series":
            from slang.models.forecasting.future import plan_bounded

            return plan_bounded(self.planner, self.candidate, self.trial.final)
        return self.planner.fitted(self.candidate, self.trial.final)

    def prediction_jobs(self, on: str) -> list[Ref]:
        """Return a job for each split's predictions, or none if the model has no such predictions."""
        if self.task.intervals and self.task.kind.name == "series":
            from slang.models.forecasting.future import plan_scored

            return [
                plan_scored(self.planner, self.candidate, s.train, s.test) for s in self.resampling(on).splits
            ]
        if on != "oob":
            return [
                self.planner.predicted(self.candidate, s.train, s.test) for s in self.resampling(on).splits
            ]
        if not self.candidate.has(abilities.oob):
            return []
        return [self.planner.job(fitting.out_of_bag, self.fitted(), self.task, self.trial.final, keep=True)]

    def resampling(self, on: str) -> Resampling:
        if on == "test" and self.trial.resampling:
            return self.trial.resampling
        return Resampling((Split(self.trial.final, self.trial.final),), on)

    def described(self, ability: Ability[Any]) -> Ref:
        """Return the job that gives what an ability of the fitted model returns."""
        arguments = self.fitted(), ability, self.task, self.trial.final, self.weights
        return self.planner.job(fitting.describe, *arguments, keep=True)

    def reference(self) -> Ref:
        """Return the job that gives what the fitted model's contributions are measured against."""
        named = {leaf.params.get("weights") for leaf in self.candidate.leaves()}
        weights = named.pop() if len(named) == 1 else None
        return self.planner.job(reference, self.fitted(), self.task, self.trial.final, weights, keep=True)

    def record(self, on: str, outcomes: list[Outcome]) -> None:
        """Keep the outcomes of `prediction_jobs(on)`, each beside the true values of its split."""
        self.outcomes[on] = outcomes
        self.folds[on] = [_fold(self, *each) for each in zip(self.resampling(on).splits, outcomes)]

    def score(self, on: str, metric: Metric) -> Score:
        """Return a score of predictions that `StudyResult.scored` has already recorded."""
        if (on, metric.name) not in self.scores:
            resampling = self.resampling(on)
            found = score(metric, [fold.scored for fold in self.folds[on]], resampling)
            if share := resampling.resub_share:
                resub = self.score("train", metric)
                values = (1 - share) * found.values + share * resub.value
                found = replace(found, values=values, reason=found.reason or resub.reason)
            self.scores[on, metric.name] = found
        return self.scores[on, metric.name]

    def identified(self, table: Table, source: Table | None = None) -> Table:
        """Put the identifier beside `row`, which counts from 1 in the task's table or in `source`."""
        task, index = self.task, table["row"].values.astype(np.intp) - 1
        source = task.table if source is None else source
        positions = task.source_rows if source is task.table else self.trial.test_rows
        if positions is not None:
            table = table.with_columns({"row": positions[index] + 1})
        if task.identifier is None or task.identifier not in source:
            return table
        return with_identifier(table, task.identifier, source[task.identifier].take(index))


def _fold(entry: Entry, split: Split, outcome: Outcome) -> Fold:
    if outcome.failure:
        return Fold(split, split.test.index, None)
    truth, prediction = entry.planner.once(entry.task.truth, split.train, split.test), outcome.value
    # A row that every tree of a forest saw has no out-of-bag prediction.
    answered = ~np.isnan(prediction.values.reshape(len(split.test), -1)[:, 0])
    if answered.all():
        return Fold(split, split.test.index, truth.beside(prediction))
    return Fold(split, split.test.index[answered], truth.beside(prediction).take(answered))
