"""A result is what reports ask for a study's predictions, scores and fitted models."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Outcome, Ref
from slang.core.notes import note
from slang.data.expressions.recipe import Recipe
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.fitted import FittedModel, FittedModels
from slang.engine.results.scheduler import Needs, report_outcomes, run_batch
from slang.engine.results.selection import Selection
from slang.engine.results.target import Target
from slang.engine.results.tidy import keyed
from slang.engine.runner import Runner
from slang.models import abilities
from slang.models.abilities import Ability, Given
from slang.models.conformal import plan_errors
from slang.models.pipeline import Predictor
from slang.models.step import columns_of
from slang.models.study import CompiledStudy
from slang.tasks.task import Trial


class StudyResult(Selection):
    """A result is a selection of a study's models, with a runner that fits them when they are asked for."""

    def __init__(self, study: CompiledStudy, runner: Runner) -> None:
        super().__init__(study)
        self.runner = runner

    @property
    def entries(self) -> list[Entry]:
        """The selected entries. For `$best`, finding them scores every possible one."""
        if not self.best_only:
            return self.possible
        return [ranked[0] for ranked in self.only(self.possible).rankings() if ranked]

    def by_task(self) -> list[list[Entry]]:
        tasks: dict[Trial, list[Entry]] = {}
        for entry in self.entries:
            tasks.setdefault(entry.trial, []).append(entry)
        return list(tasks.values())

    def rankings(self) -> list[list[Entry]]:
        """Return each task's entries from best to worst by the first metric, without those that lack it."""
        on, metric = self.study.on[0], self.study.metrics[0]
        losses = {entry: metric.sign * entry.score(on, metric).value for entry in self.scored(on)}
        ranked = [
            [entry for entry in task if not np.isnan(losses.get(entry, np.nan))] for task in self.by_task()
        ]
        return [sorted(task, key=losses.__getitem__) for task in ranked]

    def score_needs(self, *ons: str) -> Needs:
        """Return the jobs that `scored` has yet to run."""
        return [
            (entry, entry.prediction_jobs(on)) for entry, on in self._to_score(ons) if on not in entry.folds
        ]

    def scored(self, *ons: str) -> list[Entry]:
        """Record the entries' predictions for each of `ons`, and return the entries that have the first."""
        pairs = self._to_score(ons)
        missing = [(entry, on) for entry, on in pairs if on not in entry.folds]
        for (entry, on), outcomes in zip(
            missing, self.gather([(e, e.prediction_jobs(on)) for e, on in missing])
        ):
            entry.record(on, outcomes)
        for entry, on in pairs:
            self.worked(entry, entry.outcomes[on])
        return [entry for entry in self.entries if ons[0] in entry.folds]

    def _to_score(self, ons: tuple[str, ...]) -> list[tuple[Entry, str]]:
        entries = self.entries
        if "test" in ons and any(entry.resampling("test").resub_share for entry in entries):
            ons += ("train",)
        return [
            (entry, on)
            for on in dict.fromkeys(ons)
            for entry in entries
            if on != "oob" or entry.candidate.has(abilities.oob)
        ]

    def gather(self, needs: Needs) -> list[list[Outcome]]:
        """Run jobs as one batch, and return the outcomes of each item."""
        return run_batch(self.study, self.runner, needs)

    def worked(self, entry: Entry, outcomes: Sequence[Outcome]) -> bool:
        """Pass on the notes and failures of an entry's jobs, and return whether they all worked."""
        return report_outcomes(self.study, self.runner, entry, outcomes)

    def each(self, plan: Callable[[Entry], Ref], ability: Ability[Any] | None = None) -> Needs:
        """Return one job for each entry, or for each whose model has `ability`."""
        return [
            (entry, [plan(entry)]) for entry in self.entries if not ability or entry.candidate.has(ability)
        ]

    def values(self, needs: Needs) -> dict[Entry, Any]:
        """Run one job for each entry, and return the values. Failed entries are reported and left out."""
        return {
            entry: outcome.value
            for (entry, _), (outcome,) in zip(needs, self.gather(needs))
            if self.worked(entry, [outcome]) and outcome.value is not None
        }

    def ability_needs(self, ability: Ability[Any]) -> Needs:
        """Return the jobs that `described` runs."""
        return self.each(lambda entry: entry.described(ability), ability)

    def described(self, ability: Ability[Given]) -> dict[Entry, Given]:
        """Return what an ability gives, for the entries whose models have it."""
        return self.values(self.ability_needs(ability))

    def fitted(
        self, intervals: bool = False, contributions: bool = False, target: bool = False, refit: bool = False
    ) -> FittedModels:
        """Return the fitted models, with what they need for `intervals` or `contributions` if asked.

        With `target`, they can score new rows. With `refit`, they are trained on the held-out rows too.
        """
        is_plain = self.study.kind.name in ("classes", "numbers")

        def model(entry: Entry, predictor: Predictor) -> FittedModel:
            task = entry.task
            about = self.study.formula, task.classes, _without_texts(entry), task.identifier
            recipe = Recipe.of(
                self.study.table, task.predictors.types.columns, task.origins(entry.trial.final)
            )
            made = Target.of(self.study, entry.trial) if target and is_plain else None
            return FittedModel(entry.keys, *about, predictor, recipe, target=made)

        entries = [entry.on_all_rows() if refit else entry for entry in self.entries]
        predictors = self.values([(entry, [entry.fitted()]) for entry in entries])
        models = {entry: model(entry, each) for entry, each in predictors.items()}
        if intervals and self.study.kind.name == "numbers":
            models |= self._with_errors(
                {e: each for e, each in models.items() if not each.has_interval_formula}
            )
        if contributions and is_plain:
            references = self.values([(entry, [entry.reference()]) for entry in models])
            models = {entry: replace(each, reference=references.get(entry)) for entry, each in models.items()}
        return FittedModels(tuple(models.values()))

    def _with_errors(self, models: dict[Entry, FittedModel]) -> dict[Entry, FittedModel]:
        needs, made = [], {}
        for entry in models:
            try:
                needs.append((entry, [plan_errors(entry.planner, entry.candidate, entry.trial.final)]))
            except SlangError:
                note("The rows are too few to split, so there are no prediction intervals for", [entry.name])
        for (entry, _), (outcome,) in zip(needs, self.gather(needs)):
            if outcome.failure:
                note("A fit on inner folds failed, so there are no prediction intervals for", [entry.name])
            else:
                made[entry] = replace(models[entry], errors=outcome.value)
        return made

    def tidy(self, name: str, tables: Mapping[Entry, Table]) -> Table:
        """Join the entries' tables into one, with `task` and `model` columns in front."""
        return Table.concat([keyed(entry.keys, table) for entry, table in tables.items()]).named(name)


def _without_texts(entry: Entry) -> Table:
    """Return the types of a model's columns, less the texts of training, which only steps have read."""
    types = entry.task.types
    steps = (step for leaf in entry.candidate.leaves() for step in leaf.steps_before(entry.task))
    texts = {
        *entry.task.predictors.spare,
        *(n for step in steps if step.declaration.raw for n in columns_of(step)),
    }
    return types.with_columns({name: replace(types[name], levels=()) for name in texts if name in types})
