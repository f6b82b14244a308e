"""These reports draw ROC and precision-recall curves, with the models overlaid."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from slang.core.notes import note
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed
from slang.reports._views import (
    DIAGONAL,
    MODELS_OVERLAID,
    best_variants,
    each_task,
    held_out,
    leading,
    on_rows,
)
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.metrics import METRICS, Scored
from slang.tasks.metrics.curves import pr_points, roc_points
from slang.tasks.scoring import measure

POINTS_A_CURVE = 1000
MEAN_GRID = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class CurveKind:
    """This describes one kind of curve.

    `columns` names what `points` gives. A `stepped` curve holds its height between points.
    """

    name: str
    title: str
    metric: str
    columns: tuple[str, str, str]
    axes: tuple[Axis, Axis]
    points: Callable[[Scored, int], tuple[Array, Array, Array]]
    stepped: bool


ROC = CurveKind(
    "roc",
    "ROC",
    "auc",
    ("fp_rate", "tp_rate", "threshold"),
    (Axis("false positive rate"), Axis("true positive rate")),
    roc_points,
    stepped=False,
)
PR = CurveKind(
    "pr",
    "Precision and recall",
    "pr_auc",
    ("recall", "precision", "threshold"),
    (Axis("recall"), Axis("precision")),
    pr_points,
    stepped=True,
)


def _leaders(result: StudyResult, ranked: list[Entry]) -> list[Chart]:
    return overlaid(ROC, held_out(result.only(leading(best_variants(ranked))[0])))


@Report(targets=("classes",), chart=_leaders, example='data("mtcars")\nam ~ wt | glm; nb | cv(4); roc')
def roc(result: StudyResult) -> Shown:
    """True against false positive rate at every threshold. With many classes, each against the rest."""
    return _report(result, ROC)


@Report(targets=("classes",), example='data("mtcars")\nam ~ wt | glm; nb | cv(4); pr')
def pr(result: StudyResult) -> Shown:
    """Precision against recall at every threshold. With many classes, each against the rest."""
    return _report(result, PR)


def _report(result: StudyResult, kind: CurveKind) -> Shown:
    found = held_out(result)
    curves = {entry: by_class for entry, scored in found.items() if (by_class := _curves(kind, scored))}

    def show(task: list[Entry]) -> list[Block]:
        areas = [measure(METRICS[kind.metric], found[entry])[0] for entry in task]
        grid = Grid(Table.of({"model": [entry.label for entry in task], f"pooled {kind.metric}": areas}))
        drawn, aside = leading(task)
        chart = _chart(kind, {entry: curves[entry] for entry in drawn}, found[drawn[0]])
        return [Text(f"{kind.title} {on_rows(result, task[0])}", "heading"), grid, *chart, *aside]

    tables = {
        entry: Table.concat([keyed({"class": name}, curve) for name, curve in by_class.items()])
        for entry, by_class in curves.items()
    }
    return Shown((result.tidy(kind.name, tables),), each_task(curves, show))


def _curves(kind: CurveKind, scored: Scored) -> dict[str, Table]:
    curves = {}
    for index in [scored.positive] if len(scored.classes) == 2 else range(len(scored.classes)):
        is_class, name = scored.actual == index, scored.classes[index]
        if is_class.all() or not is_class.any():
            note(f"`{kind.name}` has no curve for a class that all or none of the rows have", [name])
            continue
        x, y, threshold = kind.points(scored, index)
        curves[name] = Table.of(dict(zip(kind.columns, (x, y, threshold)))).take(_thinned(x, y))
    return curves


def _thinned(x: Array, y: Array) -> Array:
    """Choose points at even distances along the curve, with both ends of every long stretch."""
    if len(x) <= POINTS_A_CURVE:
        return np.arange(len(x))
    along = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + np.abs(np.diff(y, prepend=y[0])))
    reached = np.searchsorted(along, np.linspace(0, along[-1], POINTS_A_CURVE // 2 - 1))
    return np.unique([*reached, *np.maximum(reached - 1, 0), len(x) - 1])


def overlaid(kind: CurveKind, models: Mapping[Entry, Scored]) -> list[Chart]:
    """Chart a line for each model or, for a single model of a few classes, for each class."""
    curves = {entry: found for entry, scored in models.items() if (found := _curves(kind, scored))}
    return _chart(kind, curves, next(iter(models.values()))) if curves else []


def _chart(kind: CurveKind, models: Mapping[Entry, dict[str, Table]], scored: Scored) -> list[Chart]:
    curves = {entry.label: by_class for entry, by_class in models.items()}
    first = next(iter(curves.values()))
    guide = [DIAGONAL] if kind is ROC else []
    if len(scored.classes) == 2:
        what, share = (
            f"class {scored.classes[scored.positive]}",
            scored.mean(scored.actual == scored.positive),
        )
        guide = guide or [Layer("guide", np.array([0, 1]), np.array([share, share]))]
        lines = [_line(kind, *by_class.values(), series=label) for label, by_class in curves.items()]
    elif len(curves) == 1 and len(first) <= MODELS_OVERLAID:
        what = f"{next(iter(curves))}, each class against the rest"
        lines = [_line(kind, curve, series=name) for name, curve in first.items()]
    else:
        what = "mean over classes"
        lines = [_mean_line(kind, by_class, label) for label, by_class in curves.items()]
    return [Chart(f"{kind.title}: {what}", *kind.axes, (*guide, *lines))]


def _line(kind: CurveKind, curve: Table, *, series: str) -> Layer:
    x, y, threshold = (curve[name].values for name in kind.columns)
    if kind.stepped:
        x, y = np.append(0, np.repeat(x, 2)[:-1]), np.repeat(y, 2)
        threshold = np.column_stack([np.full(len(threshold), np.nan), threshold]).ravel()
    return Layer("line", x, y, series, details={"threshold": threshold})


def _mean_line(kind: CurveKind, by_class: dict[str, Table], series: str) -> Layer:
    lines = [_line(kind, curve, series=series) for curve in by_class.values()]
    # Just inside the end, since a stepped curve falls straight down there.
    heights = np.mean([np.interp(MEAN_GRID * (1 - 1e-9), line.x, line.y) for line in lines], axis=0)
    start = np.mean([line.y[0] for line in lines])
    return Layer("line", np.append(0, MEAN_GRID), np.append(start, heights), series)
