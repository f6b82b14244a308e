"""These checks find what is wrong with a study's models before any of them is fitted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from slang.core import limits
from slang.core.declaration import Use
from slang.core.errors import ErrorCollector, SlangError, Span, counted, listing, located
from slang.core.notes import note
from slang.data.blocks import blocks, has_missing
from slang.data.rows import Rows
from slang.data.table import Column
from slang.formula.encoder import Response
from slang.formula.frame import Data
from slang.formula.special import TERMS
from slang.models import fitting
from slang.models.candidate import Candidate
from slang.models.learner import ADAPTATIONS, LEARNERS, Learner
from slang.models.step import columns_of, learns_after
from slang.syntax.deparse import title
from slang.tasks.kind import SCORED, TaskKind, kinds_among
from slang.tasks.metrics import METRICS, Metric
from slang.tasks.series.timeline import Timeline
from slang.tasks.task import Task, Trial


def check_kind(candidate: Candidate, kind: TaskKind, response: Response | None) -> None:
    for leaf in candidate.leaves():
        if not kind.among(leaf.learner.targets):
            raise _wrong_kind(leaf, kind, response)
    for each in _within(candidate):
        for step in (*each.before, *each.after):
            if not kind.among(step.declaration.targets):
                raise SlangError(
                    f"`{step.declaration.name}` is not for studies of {kind.words}.", span=step.span
                )


def _within(candidate: Candidate) -> Iterator[Candidate]:
    yield candidate
    for member in candidate.members:
        yield from _within(member)


def _wrong_kind(leaf: Candidate, kind: TaskKind, response: Response | None) -> SlangError:
    name, own = leaf.learner.name, kinds_among(leaf.learner.targets)[0]
    names = sorted(each.name for each in (*LEARNERS.all(), *ADAPTATIONS.all()) if kind.among(each.targets))
    able = f"Models that can: {listing(names, 30)}."
    if response is None:
        return SlangError(f"`{name}` needs a target, left of `~`.", f"Or choose another. {able}", leaf.span)
    if not own.among(SCORED) and own.recognises:
        return SlangError(f"`{name}` takes no target.", "Leave the left of `~` empty: `~ x + y`.", leaf.span)
    if not kind.recognises:
        return SlangError(f"`{name}` cannot share a study with models for {kind.words}.", span=leaf.span)
    target = title(response.expression)
    message = f"`{name}` cannot predict {kind.words}, which is what `{target}` holds."
    if not kind.converts:
        return SlangError(message, able, leaf.span)
    return SlangError(message, f"Write {own.conversion.format(target)} it. {able}", leaf.span)


def check_metric(metric: Metric, kind: TaskKind, span: Span | None) -> None:
    if not kind.among(SCORED):
        raise SlangError(
            f"`{metric.name}` scores predictions of a target, and this study has none.", span=span
        )
    if not kind.among(metric.targets):
        fitting = listing((each.name for each in METRICS.all() if kind.among(each.targets)), 30)
        raise SlangError(
            f"`{metric.name}` is not a metric for {kind.words}.", f"Choose from {fitting}.", span
        )


def smallest_training(trial: Trial) -> Rows:
    return (
        min((split.train for split in trial.resampling.splits), key=len) if trial.resampling else trial.final
    )


class Probe:
    """A probe tries candidates on one set of training rows, as far as it can without fitting them."""

    def __init__(self, task: Task, train: Rows) -> None:
        self.task = task
        self.train = train
        self._data: dict[tuple[str, str | None], fitting.Prepared] = {}

    def data(self, policy: str = "keep", weights: str | None = None) -> Data:
        if (policy, weights) not in self._data:
            if policy == "keep":
                prepared = fitting.prepare(self.task, self.train, False, weights)
            elif self.data("keep", weights).x.has_missing:
                prepared = fitting.treat_missing(self._data["keep", weights], policy)
            else:
                prepared = self._data["keep", weights]
            self._data[policy, weights] = prepared
        return self._data[policy, weights].data

    def fits(self, candidate: Candidate) -> int:
        """Check a candidate, and return how many fits it takes on one training set."""
        with located(candidate.span):
            for step in candidate.after:
                self._check_step(step)
            learns = any(map(learns_after, candidate.after))
            times = 1 + len(fitting.inner_splits(self.task, self.train)) if learns else 1
            if isinstance(candidate.learner, Learner):
                self.resolved(candidate)
                return times
            times *= candidate.learner.check(candidate, self.task, self.train)
            # A search passes over the values in a range that do not suit the rows.
            return times * sum(map(self.fits, candidate.members[: 1 if candidate.searches else None]))

    def resolved(self, leaf: Candidate) -> dict[str, object]:
        """Return a candidate's parameters, with the defaults that depend on the data if no step changes the
        data.
        """
        learner, weights = leaf.learner, leaf.params.get("weights")
        _check_formula(leaf, self.task)
        if weights:
            check_weights(weights, self.task.table[weights])
        for step in leaf.before:
            self._check_step(step)
            if step.declaration.reshapes:
                return leaf.params
        if not leaf.before:
            self._note_missing(learner)
        if not learner.resolve_params and not _builds_design(learner):
            return leaf.params
        data = self.data(
            "fill" if leaf.before else learner.missing if learner.resolve_params else "keep", weights
        )
        if _builds_design(learner) and not leaf.before:
            data.x.layout.check_size(len(self.task.table))
        one_class = len(data.classes) == 1
        return (
            dict(learner.resolve_params(data, leaf.params))
            if learner.resolve_params and not one_class
            else leaf.params
        )

    def _note_missing(self, learner: Learner) -> None:
        if learner.missing == "fill" and self._with_gaps:
            note("Models that cannot use missing values get the training median or mode for", self._with_gaps)
        if learner.missing == "complete" and self._incomplete:
            where = f" of `{self.task.name}`" if self.task.name else ""
            rows = f"{counted(self._incomplete, 'row')} of {len(self.task.table):,}{where}"
            message = f"Training leaves out the {rows} with a missing value (`impute` keeps them), for"
            note(message, [learner.name])

    @cached_property
    def _with_gaps(self) -> list[str]:
        x = self.data().x
        return (
            [each.name for each, values in zip(x.variables, x.values.T) if np.isnan(values).any()]
            if x.has_missing
            else []
        )

    @cached_property
    def _incomplete(self) -> int:
        """Return how many of all the task's rows lack a value."""
        if self.train.is_whole and not self._with_gaps:
            return 0
        table = self.task.table
        columns = list(table.select(self.task.predictors.types.columns).columns.values())
        if not any(map(has_missing, blocks(columns))):
            return 0
        x = fitting.prepare(self.task, Rows.all(table), False, None).data.x
        return int(np.isnan(x.values).any(axis=1).sum())

    def _check_step(self, step: Use) -> None:
        if step.declaration.check:
            with located(step.span):
                step.declaration.check(self.data(), step.params)


def _builds_design(learner: Learner) -> bool:
    return learner.design and learner.missing != "keep"


def _check_formula(leaf: Candidate, task: Task) -> None:
    learner, layout = leaf.learner, task.predictors.layout
    for special in layout.specials:
        if special.name not in learner.accepts:
            able = listing(
                each.name for each in LEARNERS.all() if special.name in each.accepts and each.name != "null"
            )
            hint = TERMS[special.name].advice or f"That is for {able}."
            raise SlangError(f"`{learner.name}` cannot use `{special.label}` in the formula.", hint)
        steps = [
            step.declaration.name
            for step in leaf.before
            if step.declaration.reshapes and not columns_of(step)
        ]
        if steps and special.apart:
            raise SlangError(f"The step `{steps[0]}` would lose `{special.label}`.", "Leave one of them out.")
    if not layout.variables and not learner.intercept and not any(map(columns_of, leaf.before)):
        raise SlangError(f"The formula leaves `{learner.name}` no usable column.")
    if not layout.intercept and not learner.intercept:
        note("These models have no intercept for the formula to remove", [learner.name])
    if not learner.design and any(len(term.parts) > 1 for term in layout.terms):
        note("These models see the formula's variables, and not its interactions", [learner.name])


def _check_regressors(task: Task, candidates: Sequence[Candidate]) -> None:
    """Some forecaster must use the regressors. The others stay, with a note, to be compared with it."""
    if not isinstance(task.predictors, Timeline) or not task.predictors.regressors:
        return
    leaves = [leaf for each in candidates for leaf in each.leaves()]
    unable = list(dict.fromkeys(leaf.learner.name for leaf in leaves if not leaf.learner.regressors))
    regressors = listing(task.predictors.regressors)
    if not any(leaf.learner.regressors for leaf in leaves):
        raise SlangError(
            f"{listing(unable)} cannot use regressors, and the formula has {regressors} beside the time.",
            "Use `arima` or `lags(1:7) |> lm`. For several series, write `sales ~ month | by(store) | ets`.",
            leaves[0].span,
        )
    if unable:
        note(f"These models cannot use regressors, and forecast without {regressors}", unable)


def check_weights(name: str, column: Column) -> None:
    if (
        column.kind == "factor"
        or not (np.isfinite(column.values) & (column.values >= 0)).all()
        or not column.values.any()
    ):
        raise SlangError(f"The weights `{name}` must be numbers from 0 up in every row, and not all 0.")


def check_models(trials: Sequence[Trial], candidates: Sequence[Candidate]) -> None:
    _check_regressors(trials[0].task, candidates)
    fits = 0
    for trial in trials:
        probe, errors = Probe(trial.task, smallest_training(trial)), ErrorCollector()
        splits = len(trial.resampling.splits) if trial.resampling else 1
        limits.check_fits(fits + splits * len(candidates))
        for candidate in candidates:
            with errors.at():
                fits += splits * probe.fits(candidate)
        # A sweep that goes too far would give one error for each variant.
        errors.found = list({error.span: error for error in reversed(errors.found)}.values())
        for error in errors.found if trial.task.name else ():
            error.message = f"For `{trial.task.name}`: {error.message}"
        errors.raise_any()
    limits.check_fits(fits)
