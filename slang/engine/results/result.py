"""A study's result: the one thing that reports ask for predictions, scores and fitted models."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted, suggest
from slang.core.jobs import Outcome, Ref
from slang.core.notes import note, pass_on
from slang.data.expressions.recipe import Recipe
from slang.data.table import Array, Column, Table, free_name
from slang.engine.results.fitted import FittedModel, FittedModels
from slang.engine.results.tidy import keyed, with_identifier
from slang.engine.runner import Runner
from slang.models import abilities, fitting
from slang.models.abilities import Ability, Given
from slang.models.candidate import Candidate
from slang.models.pipeline import Predictor
from slang.models.planner import Planner
from slang.models.study import Study
from slang.tasks.metrics import Metric, Scored
from slang.tasks.schemes import Resampling, Split
from slang.tasks.scoring import Score, score
from slang.tasks.task import Task, Trial

TASKS_TOLD_APART = 8


@dataclass(frozen=True, eq=False)
class Fold:
    """One split's predictions beside the truth; `scored` is None if the model failed there.

    `index` places the scored rows in `split.test.table`.
    """

    split: Split
    index: Array
    scored: Scored | None


@dataclass(frozen=True, eq=False)
class Entry:
    """One candidate on one task."""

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
    def task(self) -> Task:
        return self.trial.task

    @property
    def weights(self) -> str | None:
        """The column of weights that its fitted model, which is no ensemble, was trained with."""
        return self.candidate.cores[0].params.get("weights")

    def fitted(self) -> Ref:
        return self.planner.fitted(self.candidate, self.trial.final)

    def asked(self, on: str) -> list[Ref]:
        """The tasks that give its predictions, one for each split; none if it has no such predictions."""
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


class Result:
    """All of a study's models, or those picked with `$`. Asking it for anything may start fitting."""

    def __init__(self, study: Study, runner: Runner) -> None:
        self.study = study
        self.runner = runner
        planners = [Planner(trial.task, study.candidates, trial.final) for trial in study.trials]
        self.possible = [
            Entry(trial, candidate, planner)
            for trial, planner in zip(study.trials, planners)
            for candidate in study.candidates
        ]
        self._best_only = False

    @property
    def entries(self) -> list[Entry]:
        """The picked entries. `possible` has them without fitting, but for `$best` it has all."""
        if not self._best_only:
            return self.possible
        return [ranked[0] for ranked in self.only(self.possible).rankings() if ranked]

    def only(self, entries: Iterable[Entry]) -> Result:
        picked = copy.copy(self)
        picked.possible, picked._best_only = list(entries), False
        return picked

    def pick(self, label: str) -> Result:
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
        best._best_only = len(self.labels()) > 1
        return best

    @property
    def picks_one(self) -> bool:
        """Whether it has one model for each task."""
        return self._best_only or len(self.labels()) == 1

    def labels(self) -> list[str]:
        return list(dict.fromkeys(entry.label for entry in self.possible))

    def by_task(self) -> list[list[Entry]]:
        tasks: dict[Trial, list[Entry]] = {}
        for entry in self.entries:
            tasks.setdefault(entry.trial, []).append(entry)
        return list(tasks.values())

    def rankings(self) -> list[list[Entry]]:
        """For each task, its models from best to worst by the first metric, less those with no such score."""
        on, metric = self.study.on[0], self.study.metrics[0]
        losses = {entry: metric.sign * self.score(entry, on, metric).value for entry in self.scored(on)}
        ranked = [
            [entry for entry in task if not np.isnan(losses.get(entry, np.nan))] for task in self.by_task()
        ]
        return [sorted(task, key=losses.__getitem__) for task in ranked]

    def scored(self, *ons: str) -> list[Entry]:
        """Fills in the entries' `folds` for each of `ons`, and gives the entries that have the first."""
        entries = self.entries
        blended = "test" in ons and any(entry.resampling("test").resub_share for entry in entries)
        pairs = [
            (entry, on)
            for on in dict.fromkeys(ons + ("train",) * blended)
            for entry in entries
            if on != "oob" or entry.candidate.has(abilities.oob)
        ]
        missing = [(entry, on) for entry, on in pairs if on not in entry.folds]
        for (entry, on), outcomes in zip(missing, self.gather([(e, e.asked(on)) for e, on in missing])):
            entry.outcomes[on] = outcomes
            entry.folds[on] = [_fold(entry, *each) for each in zip(entry.resampling(on).splits, outcomes)]
        for entry, on in pairs:
            self.tell(entry, entry.outcomes[on])
        return [entry for entry in entries if ons[0] in entry.folds]

    def score(self, entry: Entry, on: str, metric: Metric) -> Score:
        """The score of an entry that `scored` has filled in."""
        if (on, metric.name) not in entry.scores:
            resampling = entry.resampling(on)
            found = score(metric, [fold.scored for fold in entry.folds[on]], resampling)
            if share := resampling.resub_share:
                resub = self.score(entry, "train", metric)
                values = (1 - share) * found.values + share * resub.value
                found = replace(found, values=values, reason=found.reason or resub.reason)
            entry.scores[on, metric.name] = found
        return entry.scores[on, metric.name]

    def gather(self, asked: Sequence[tuple[Entry, Sequence[Ref]]]) -> list[list[Outcome]]:
        """Runs several entries' tasks in one go: fold by fold to save memory, and costly models first."""
        trials = {trial: index for index, trial in enumerate(self.study.trials)}
        places = [
            (trials[entry.trial], fold, -max(leaf.learner.effort for leaf in entry.candidate.leaves()), index)
            for index, (entry, refs) in enumerate(asked)
            for fold in range(len(refs))
        ]
        places.sort()
        gathered: list[list[Outcome]] = [[] for _ in asked]
        for place, outcome in zip(
            places, self.runner.run([asked[index][1][fold] for _, fold, _, index in places])
        ):
            gathered[place[-1]].append(outcome)
        return gathered

    def values(
        self, plan: Callable[[Entry], Ref], entries: Sequence[Entry] | None = None
    ) -> dict[Entry, Any]:
        """The value of a task for each entry. Entries that fail are reported and left out."""
        entries = self.entries if entries is None else entries
        found = {}
        for entry, (outcome,) in zip(entries, self.gather([(entry, [plan(entry)]) for entry in entries])):
            if self.tell(entry, [outcome]) and outcome.value is not None:
                found[entry] = outcome.value
        return found

    def described(self, ability: Ability[Given]) -> dict[Entry, Given]:
        """Return what an ability gives, for the entries whose models have it."""

        def plan(entry: Entry) -> Ref:
            arguments = entry.fitted(), ability, entry.task, entry.trial.final, entry.weights
            return entry.planner.job(fitting.describe, *arguments, keep=True)

        return self.values(plan, [entry for entry in self.entries if entry.candidate.has(ability)])

    @property
    def types(self) -> Table:
        """No rows, and a column for each one that the fitted models read."""
        return Table({n: c for each in self.study.trials for n, c in each.task.types.columns.items()})

    def fitted(self) -> FittedModels:
        def model(entry: Entry, predictor: Predictor) -> FittedModel:
            task = entry.task
            about = self.study.formula, task.classes, task.types, task.identifier
            recipe = Recipe.of(
                self.study.table, task.predictors.types.columns, task.origins(entry.trial.final)
            )
            return FittedModel(self.keys(entry), *about, predictor, recipe)

        return FittedModels(tuple(model(*each) for each in self.values(Entry.fitted).items()))

    def tell(self, entry: Entry, outcomes: Sequence[Outcome]) -> bool:
        """Passes on the notes and failures of an entry's tasks, and says whether they all worked."""
        pass_on(dict.fromkeys(each for outcome in outcomes for each in outcome.notes))
        failures = [outcome.failure for outcome in outcomes if outcome.failure]
        if failures:
            cause, hint = failures[0].cause, failures[0].hint
            where = f" on {len(failures)} of {counted(len(outcomes), 'split')}" * (len(outcomes) > 1)
            message = f"`{self.name(entry)}` failed{where}. {cause}"
            if len(self.study.trials) > TASKS_TOLD_APART:
                message = f"`{entry.label}` failed for some tasks. {cause}"
                note(f"{message} They are", [entry.task.name])
            self.runner.failures.append(SlangError(message, hint, entry.candidate.span))
        return not failures

    def name(self, entry: Entry) -> str:
        return f"{entry.label} for {entry.task.name}" if entry.task.name else entry.label

    def keys(self, entry: Entry) -> dict[str, str]:
        """The columns that say whose row of a tidy table this is."""
        return ({"task": entry.task.name} if entry.task.name else {}) | {"model": entry.label}

    def tidy(self, name: str, tables: Mapping[Entry, Table]) -> Table:
        """Entries' tables as one, each under its `task` and `model`."""
        return Table.concat([keyed(self.keys(entry), table) for entry, table in tables.items()]).named(name)

    def identified(self, entry: Entry, table: Table, source: Table | None = None) -> Table:
        """Puts the identifier beside `row`, which counts from 1 in the task's table or in `source`."""
        task, index = entry.task, table["row"].values.astype(np.intp) - 1
        source = task.table if source is None else source
        positions = task.source_rows if source is task.table else entry.trial.test_rows
        if positions is not None:
            table = table.with_columns({"row": positions[index] + 1})
        if task.identifier is None or task.identifier not in source:
            return table
        return with_identifier(table, task.identifier, source[task.identifier].take(index))

    def split_rows(self) -> tuple[Table, str]:
        """The first split's rows, with a column that says which side each is on."""
        trial = self.possible[0].trial
        if not trial.resampling:
            raise SlangError("This study holds no rows out.", "Describe its table instead.")
        split, name = trial.resampling.splits[0], free_name("part", trial.task.table.columns)
        sides = Column.coded(np.repeat([0, 1], [len(split.train), len(split.test)]), ("training", "held out"))
        return Table.concat([split.train.take(), split.test.take()]).with_columns({name: sides}), name


def _fold(entry: Entry, split: Split, outcome: Outcome) -> Fold:
    if outcome.failure:
        return Fold(split, split.test.index, None)
    truth, prediction = entry.planner.once(entry.task.truth, split.train, split.test), outcome.value
    # A row that every tree of a forest saw has no out-of-bag prediction.
    answered = ~np.isnan(prediction.values.reshape(len(split.test), -1)[:, 0])
    if answered.all():
        return Fold(split, split.test.index, truth.beside(prediction))
    return Fold(split, split.test.index[answered], truth.beside(prediction).take(answered))
