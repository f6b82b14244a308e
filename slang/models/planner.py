"""This module turns candidates and splits into jobs. Work is shared because equal work gets one job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from types import MethodType
from typing import Any

from slang.core.jobs import Job, Part, Ref
from slang.data.rows import Rows
from slang.models import fitting
from slang.models.candidate import Candidate, Composite, Wrapper
from slang.models.keys import Keys
from slang.models.pipeline import adjust
from slang.models.step import columns_of, learns_after
from slang.tasks.inner import INNER_FOLDS
from slang.tasks.schemes import Split
from slang.tasks.task import Task


class Planner:
    """A `Planner` makes the jobs of one task.

    Fits on the `final` rows are kept, while fits on other rows, such as those of the study's `splits`, only
    give predictions. A *family* is a set of variants that come from one fit. The planners of a study share
    their `keys`.
    """

    def __init__(
        self,
        task: Task,
        candidates: Iterable[Candidate],
        final: Rows | None = None,
        keys: Keys | None = None,
        splits: Sequence[Split] = (),
    ) -> None:
        self.task = task
        self.final = final
        self._trains = [split.train for split in splits]
        self._keys = keys or Keys()
        self._jobs: dict[str, Job] = {}
        self._planned: dict[tuple[Any, ...], Any] = {}
        self._families: dict[str, dict[str, Candidate]] = {}
        self._places: dict[Candidate, tuple[str, int]] = {}
        for candidate in candidates:
            for leaf in candidate.leaves():
                self._place(leaf)

    def job(self, function: Callable[..., Any], *arguments: Any, keep: bool = False) -> Job:
        key = self._keys.of(function, *arguments)
        if key not in self._jobs:
            self._jobs[key] = Job(key, function, arguments, keep)
        return self._jobs[key]

    def once(self, make: Callable[..., Any], *given: Any) -> Any:
        """Return `make(*given)`, which is computed only once for this planner."""
        # A key that held the planner would keep it, and its tables, until garbage is next collected.
        parts = (
            (make.__func__, *given)
            if isinstance(make, MethodType) and make.__self__ is self
            else (make, *given)
        )
        key = tuple(Planner if each is self else each for each in parts)
        if key not in self._planned:
            self._planned[key] = make(*given)
        return self._planned[key]

    def fitted(self, candidate: Candidate, train: Rows) -> Ref:
        """Plan the Predictor that results from training on these rows."""
        fitted = self._unadjusted_fit(candidate, train)
        return self._adjusted(fitting.with_adjustments, fitted, candidate, train, keep=train is self.final)

    def predicted(self, candidate: Candidate, train: Rows, test: Rows) -> Ref:
        """Plan the Prediction for `test` of the model trained on `train`."""
        return self._adjusted(adjust, self._unadjusted(candidate, train, test), candidate, train, keep=True)

    def sharing(self, candidate: Candidate) -> list[Candidate]:
        """Return the variants that come from the same fit as this one."""
        return list(self._families[self._places[candidate][0]].values())

    def prepared(self, candidate: Candidate, train: Rows) -> list[Job]:
        """Plan the jobs that prepare training rows: the formula, each step, then missing values."""
        policy = candidate.learner.missing
        steps = candidate.steps_before(self.task)
        keep_declared = policy == "keep" and not steps and bool(self.task.predictors.declared)
        named = tuple(
            name for step in steps for name in columns_of(step) if name in self.task.predictors.spare
        )
        raw = tuple(name for step in steps if step.declaration.raw for name in columns_of(step))
        weights = candidate.params.get("weights")
        chain = [self.job(fitting.prepare, self.task, train, keep_declared, weights, named, raw)]
        for step in steps:
            chain.append(self.job(fitting.add_step, chain[-1], step, self.task))
        return chain if policy == "keep" else [*chain, self.job(fitting.treat_missing, chain[-1], policy)]

    def _place(self, leaf: Candidate) -> None:
        apart = {name: value for name, value in leaf.params.items() if name not in leaf.learner.shares}
        family = self._keys.of(leaf.learner, apart, leaf.before)
        variants, variant = self._families.setdefault(family, {}), self._keys.of(leaf.params)
        variants.setdefault(variant, leaf)
        self._places[leaf] = family, list(variants).index(variant)

    def _first(self, family: str) -> Candidate:
        return next(iter(self._families[family].values()))

    def _fit(self, family: str, train: Rows) -> Job:
        first, variants = self._first(family), tuple(each.params for each in self._families[family].values())
        prepared = self.once(self.prepared, first, train)[-1]
        planned = first.learner.plan and first.learner.plan(self, first.params, prepared)
        fits = self._fits_like(train) if first.params.get(first.learner.timed) else 1
        given = prepared, first.learner, variants, self.task, planned, fits
        return self.job(fitting.fit, *given, keep=train is self.final)

    def _fits_like(self, train: Rows) -> int:
        """Return how many fits share the time of one: those on the splits, or those on their inner folds."""
        if train is self.final:
            return 1
        return max(len(self._trains), 1) * (1 if any(train is each for each in self._trains) else INNER_FOLDS)

    def _predict(self, family: str, train: Rows, test: Rows) -> Job:
        start, *steps = self.once(self.prepared, self._first(family), train)
        x = self.job(fitting.encode, start, self.task, train, test)
        for step in steps:
            x = self.job(fitting.transform, step, x)
        return self.job(fitting.predict, self.once(self._fit, family, train), x, keep=True)

    def _unadjusted_fit(self, candidate: Candidate, train: Rows) -> Ref:
        if not isinstance(candidate.learner, Composite | Wrapper):
            family, index = self._places[candidate]
            return Part(self.once(self._fit, family, train), index)
        return self.once(candidate.learner.run, self, candidate, train)

    def _unadjusted(self, candidate: Candidate, train: Rows, test: Rows) -> Ref:
        if isinstance(candidate.learner, Composite | Wrapper):
            if candidate.learner.predicted:
                return self.once(candidate.learner.predicted, self, candidate, train, test)
        elif not candidate.learner.carried(candidate.params):
            family, index = self._places[candidate]
            return Part(self.once(self._predict, family, train, test), index)
        fitted = self._unadjusted_fit(candidate, train)
        return self.job(fitting.predict_rows, fitted, self.task, train, test, keep=True)

    def _adjusted(
        self, apply: Callable[..., Any], ref: Ref, candidate: Candidate, train: Rows, keep: bool
    ) -> Ref:
        if not candidate.after:
            return ref
        made: list[Any] = []
        for step in candidate.after:
            if learns_after(step):
                splits = self.once(fitting.inner_splits, self.task, train)
                held_out = [self._unadjusted(candidate, split.train, split.test) for split in splits]
                made.append(
                    self.job(fitting.learn_adjustment, held_out, [*made], splits, step, self.task, keep=True)
                )
            else:
                made.append(self.once(step.run, None) if step.declaration.learns else self.once(step.run))
        return self.job(apply, ref, made, self.task.positive, keep=keep)
