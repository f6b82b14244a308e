"""The `calibration` report sets predicted probabilities against what happened."""

from __future__ import annotations

import numpy as np

from slang.core.params import Whole
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed
from slang.reports._views import DIAGONAL, each_task, held_out, leading, on_rows
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.metrics import METRICS, Scored


@Report(
    targets=("classes",),
    params={"bins": Whole("How many equal ranges to cut the probabilities into.", 10, low=2, high=1000)},
    example='data("iris")\nSpecies ~ Sepal.Length | nb; knn | cv(5); calibration(5)',
)
def calibration(result: StudyResult, bins: int) -> Shown:
    """How often a class turns up, against the probability that a model gave it.

    `mean gap` is the distance between the two, averaged over rows. With many classes the chart pools them.
    """
    found = {entry: scored for entry, scored in held_out(result).items() if len(scored.actual)}

    def show(entries: list[Entry]) -> list[Block]:
        pooled = {entry: _binned(found[entry], _judged(found[entry]), bins) for entry in entries}
        rows = [
            {"model": entry.label, "mean gap": _gap(table), "brier": METRICS["brier"].run(found[entry])}
            for entry, table in pooled.items()
        ]
        drawn, aside = leading(entries)
        layers = [
            Layer(mark, pooled[entry]["predicted"].values, pooled[entry]["observed"].values, entry.label)
            for entry in drawn
            for mark in ("line", "points")
        ]
        task = entries[0].task
        what = f"class {task.classes[task.positive]}" if len(task.classes) == 2 else "all classes"
        axes = Axis("predicted probability"), Axis("observed share")
        chart = Chart(f"Calibration: {what}", *axes, (DIAGONAL, *layers))
        title = Text(f"Calibration {on_rows(result, entries[0])}", "heading")
        return [title, Grid(Table.from_rows(rows)), chart, *aside]

    tables = {
        entry: Table.concat(
            [keyed({"class": scored.classes[at]}, _binned(scored, [at], bins)) for at in _judged(scored)]
        )
        for entry, scored in found.items()
    }
    return Shown((result.tidy("calibration", tables),), each_task(found, show))


def _judged(scored: Scored) -> list[int]:
    return [scored.positive] if len(scored.classes) == 2 else list(range(len(scored.classes)))


def _binned(scored: Scored, classes: list[int], bins: int) -> Table:
    chance = scored.prediction.values[:, classes].ravel()
    happened = (scored.actual[:, None] == classes).ravel()
    weights = np.repeat(scored.weights, len(classes))
    place = np.clip((chance * bins).astype(np.intp), 0, bins - 1)
    sizes = np.bincount(place, weights)
    used = np.flatnonzero(sizes)
    predicted, observed = (
        np.bincount(place, weights * each)[used] / sizes[used] for each in (chance, happened)
    )
    return Table.of({"bin": used + 1, "predicted": predicted, "observed": observed, "n": sizes[used]})


def _gap(table: Table) -> float:
    gaps = np.abs(table["predicted"].values - table["observed"].values)
    return float(np.average(gaps, weights=table["n"].values))
