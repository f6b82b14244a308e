"""A task is one target to predict on one set of rows. A trial is a task with its splits."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from slang.core.declaration import Use
from slang.data.expressions.origins import Origin
from slang.data.expressions.traced import Traced
from slang.data.groups import sorted_unique
from slang.data.levels import trained_types
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.formula.encoder import Predictors, Response
from slang.formula.frame import Unit
from slang.tasks import inner
from slang.tasks.kind import TaskKind
from slang.tasks.metrics import Metric, Scored
from slang.tasks.prediction import Prediction, baseline
from slang.tasks.schemes import SCHEMES, Resampling, Sample

HOLDOUT_FROM_ROWS = 5000
DEFAULT_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Task:
    """One target on one group's rows. A kind of task may have a subclass.

    `table` has the rows with a target, and only the columns in use. `source_rows` places them in the study's
    table. `unlabelled` has the rows that lack a target, from which a basis such as `poly` learns too.

    Rows with the same value in the column `group` belong together, and so do those of one of the `folds`
    that the user gave, or with one number in the column `copies`. The column `time` orders them.
    The column `weights` says how much each row counts in scores. `intervals` says that forecasts are
    scored on their intervals too. `metrics` are the study's; they are no part of a key, so a task that
    depends on one takes it as an argument.
    """

    kind: TaskKind
    table: Table
    predictors: Predictors
    response: Response | None
    positive: int
    seed: int
    group: str | None = None
    time: str | None = None
    folds: str | None = None
    copies: str | None = None
    unlabelled: Table | None = None
    weights: str | None = None
    metrics: tuple[Metric, ...] = field(default=(), compare=False)
    name: str = field(default="", compare=False)
    identifier: str | None = field(default=None, compare=False)
    source_rows: Array | None = field(default=None, compare=False)
    intervals: bool = field(default=False, compare=False)

    @cached_property
    def types(self) -> Table:
        """No rows, and the kind and levels of each column that rows to predict must have."""
        return trained_types(self.predictors.types, self.table)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.response.classes if self.response else ()

    @property
    def trained_classes(self) -> int:
        return len(self.classes) - self.response.test_only if self.response else 0

    @cached_property
    def empty_classes(self) -> int:
        """The number of classes that the target declares and no row has."""
        if not self.response or not self.classes:
            return 0
        target = self.response.column(self.table.select(self.response.types.columns).take(slice(1)))
        return len(set(target.levels) - set(self.classes)) if target.declared else 0

    def rng(self, asker: str, rows: Array | int | None = None) -> np.random.Generator:
        """Randomness from the spec's seed, who asks and for which rows; not from order or from the data."""
        digest = hashlib.sha256(f"{self.seed} {asker} ".encode())
        digest.update(np.ascontiguousarray(() if rows is None else rows, "<i8").data)
        return np.random.default_rng(int(digest.hexdigest(), 16))

    def unit(self, rows: Rows) -> tuple[Unit, str | None]:
        """Return what these rows are kept together by, and the column that says so."""
        if self.group or self.time:
            return ("group", self.group) if self.group else ("time", self.time)
        # One given fold cannot be split further without cutting it.
        if self.folds and np.ptp(rows.table[self.folds].values[rows.index]):
            return "group", self.folds
        return "copy", self.copies

    def units(self, rows: Rows) -> Array | None:
        """Return a number for each row, which is the same for rows that must stay on one side of a split."""
        if (name := self.unit(rows)[1]) and name in rows.table:
            return rows.table[name].values[rows.index]
        return rows.index if rows.repeats else None

    def origins(self, train: Rows) -> dict[int, Origin]:
        """Return the origins of the predictors that learn from rows, as a model trained on `train` has them.

        They learn from the rows that `mutate` saw, less the task's other rows. Under `time`, rows outside
        the task may lie in the future, so only the training rows count.
        """
        if not isinstance(self.table, Traced):
            return {}
        trained = self.table.row_numbers[train.index]
        held_out = np.setdiff1d(sorted_unique(self.table.row_numbers), sorted_unique(trained), True)
        if not len(held_out):
            return self.table.origins
        return self.table.relearned(trained if self.time else held_out, leave_out=not self.time)

    def inputs(self, rows: Rows, train: Rows) -> Table:
        """Return the columns that the formula reads, as they are for a model trained on `train`."""
        table = rows.take(self.predictors.types) if self.predictors.types.columns else rows.take()
        return table.remade(self.origins(train)) if isinstance(table, Traced) else table

    def unlabelled_inputs(self, train: Rows) -> Table | None:
        """Return the rows with no target that a basis may learn from, beside `train`."""
        if self.unlabelled is None or (self.time and len(train) < len(self.table)):
            return None
        return self.inputs(Rows.all(self.unlabelled), train)

    def actual(self, rows: Rows, train: Rows | None = None) -> Array:
        """The target of some rows, on the scale that it has for a model trained on `train`."""
        assert self.response
        response, own = self.response, rows.take(self.response.types)
        if response.facts:
            response = response.learned_on(own if train is None else train.take(response.types))
        return response.values(own)

    def row_weights(self, rows: Rows) -> Array:
        """How much each row counts in scores. The rows of a test table that has no weights count alike."""
        if self.weights and self.weights in rows.table:
            return rows.table[self.weights].values[rows.index].astype(float)
        return np.ones(len(rows))

    def strata(self, rows: Rows) -> Array | None:
        """Return a number for each row, such that each part of a split gets its share of every number."""
        return self.actual(rows) if self.classes else None

    def sample(self, rows: Rows) -> Sample:
        return Sample(rows.table, rows.index, self.strata(rows), self.units(rows), rows.repeats)

    def split(self, scheme: Use, rows: Rows, sample: Sample | None = None) -> Resampling:
        sample = sample or self.sample(rows)
        return scheme.run(sample, self.rng(scheme.declaration.name, sample.index))

    def inner_split(self, rows: Rows, scheme: Use | None = None) -> Resampling:
        """Split training rows by the scheme given, or else five ways. Units stay whole and time runs on."""
        sample = self.sample(rows)
        scheme, sample = (
            (inner.in_time(scheme, sample, self.time), sample)
            if self.time
            else inner.within_units(scheme, sample)
        )
        return self.split(scheme, rows, sample)

    def truth(self, train: Rows, test: Rows) -> Truth:
        weights = self.row_weights(train)
        typical = baseline(self.actual(train), len(self.classes), weights)
        return Truth(self, self.actual(test, train), self.row_weights(test), typical, weights.sum())


def scheme_by_size(task: Task) -> Use:
    """Return cross-validation for a small task, and a holdout for a large one."""
    if len(task.table) >= HOLDOUT_FROM_ROWS:
        return SCHEMES["holdout"].use()
    return SCHEMES["cv"].use(k=min(DEFAULT_FOLDS, task.sample(Rows.all(task.table)).unit_count))


@dataclass(frozen=True, eq=False)
class Truth:
    """What the predictions of one split are scored against."""

    task: Task
    actual: Array
    weights: Array
    baseline: Array
    trained_on: float
    naive_error: float | None = None

    def beside(self, prediction: Prediction) -> Scored:
        rows, task = len(self.actual), self.task
        baselines = np.broadcast_to(self.baseline, (rows, *self.baseline.shape))
        sizes = np.broadcast_to(self.trained_on, rows)
        naive_errors = None if self.naive_error is None else np.full(rows, self.naive_error)
        return Scored(
            self.actual,
            prediction,
            self.weights,
            baselines,
            sizes,
            task.classes,
            task.positive,
            naive_errors,
            task.empty_classes,
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """A task with its splits. `final` has the rows that the fitted model is trained on.

    `test_rows` places its held-out rows in `test_table`, a test table that the user gave.
    """

    task: Task
    resampling: Resampling | None
    final: Rows
    test_rows: Array | None = None
    test_table: Table | None = None
