"""The `bias_variance` report splits held-out error into its two sources."""

from __future__ import annotations

import numpy as np

from slang.core import limits
from slang.core.jobs import Ref
from slang.core.params import Whole
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.reports._refits import few_splits, predicted, unit_of_row
from slang.reports._sweeps import sweeps
from slang.reports._views import MODELS_IN_FULL, each_task, of_task
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.prediction import Prediction
from slang.tasks.task import Task

PARTS = ("error", "bias", "variance")


def _needs(result: StudyResult, times: int) -> Needs:
    entries = result.entries
    splits = {entry: few_splits(entry, "bias_variance").splits for entry in entries}
    limits.check_fits(times * sum(map(len, splits.values())))
    for entry in entries:
        limits.check_splits(times * len(splits[entry]), len(entry.task.table))

    def plan(entry: Entry, train: Rows, test: Rows) -> Ref:
        samples = entry.planner.once(_samples, entry.task, train, times)
        predictions = [predicted(entry, sample, test) for sample in samples]
        return entry.planner.job(_decomposed, predictions, samples, test, entry.task, keep=True)

    return [(entry, [plan(entry, split.train, split.test) for split in splits[entry]]) for entry in entries]


@Report(
    needs=_needs,
    targets=("classes", "numbers"),
    params={"times": Whole("How many bootstrap samples of each training set to fit.", 10, low=2)},
    example='data("mtcars")\nmpg ~ wt + hp | knn(k=c(1, 2, 4, 8, 16)) | cv(4); bias_variance',
)
def bias_variance(result: StudyResult, times: int) -> Shown:
    """Splits held-out error into what stays from one training sample to the next, and what changes.

    `error` is the mean squared error, or the share of wrong classes. `bias` is squared, and includes noise.
    """
    needs = _needs(result, times)
    parts = {
        entry: np.sum([each.value for each in outcomes], axis=0)
        / sum(entry.task.row_weights(split.test).sum() for split in few_splits(entry, "bias_variance").splits)
        for (entry, _), outcomes in zip(needs, result.gather(needs))
        if result.worked(entry, outcomes)
    }
    tables = {entry: Table.from_rows([dict(zip(PARTS, each))]) for entry, each in parts.items()}
    blocks = each_task(parts, lambda task: _view(result, {entry: parts[entry] for entry in task}))
    return Shown((result.tidy("bias_variance", tables),), blocks)


def _samples(task: Task, train: Rows, times: int) -> tuple[Rows, ...]:
    units, rng = unit_of_row(task, train), task.rng("bias_variance", train.index)
    count = int(units.max()) + 1
    copies = (np.bincount(rng.integers(count, size=count), minlength=count)[units] for _ in range(times))
    return tuple(Rows(train.table, np.repeat(train.index, each), repeats=True) for each in copies)


def _decomposed(predictions: list[Prediction], samples: tuple[Rows, ...], test: Rows, task: Task) -> Array:
    """Sum error, squared bias and variance over the rows. For classes, follow Kohavi and Wolpert (1996)."""
    made = np.array([each.predicted for each in predictions])
    actual = np.array([task.actual(test, sample) for sample in samples])
    if task.classes:
        error = np.mean(made != actual, axis=0)
        disagree = np.mean([np.mean(made != each, axis=0) for each in made], axis=0)
        variance = disagree / 2 * len(samples) / (len(samples) - 1)
    else:
        error, variance = np.square(made - actual).mean(axis=0), (made - actual).var(axis=0, ddof=1)
    return np.array([error, error - variance, variance]) @ task.row_weights(test)


def _view(result: StudyResult, parts: dict[Entry, Array]) -> list[Block]:
    task = list(parts)
    axis = Axis("share of wrong classes" if task[0].task.classes else "mean squared error")
    rows = [{"model": entry.label} | dict(zip(PARTS, each)) for entry, each in parts.items()]
    blocks: list[Block] = [
        Text(f"Bias and variance{of_task(task[0])}", "heading"),
        Grid(Table.from_rows(rows)),
        Text("Bias is squared, and includes the noise that no model can remove.", "aside"),
    ]
    for family, sweep in sweeps(task):
        if len(sweep.lines) == 1:
            (at,), values = sweep.lines.values(), np.array([parts[entry] for entry in family])
            lines = tuple(
                Layer("line", sweep.values[at], values[at, i], name) for i, name in enumerate(PARTS)
            )
            blocks.append(Chart(f"{family[0].candidate.name} by {sweep.parameter}", sweep.axis, axis, lines))
    if not isinstance(blocks[-1], Chart):
        drawn = task[:MODELS_IN_FULL]
        places, values = np.arange(len(drawn)), np.array([parts[entry] for entry in drawn])
        bars = tuple(
            Layer("bars", places + 0.4 * i - 0.6, values[:, i], PARTS[i], width=0.38) for i in (1, 2)
        )
        names = Axis(ticks=tuple(entry.label for entry in drawn))
        blocks.append(Chart("Bias and variance", names, axis, bars, flipped=True, page_only=True))
    return blocks
