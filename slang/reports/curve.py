"""The `curve` report shows scores against a swept parameter."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Quoted
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.reports._sweeps import Sweep, sweeps
from slang.reports._views import MODELS_OVERLAID, each_task, of_task, score_axis, scored_on, written_name
from slang.reports.blocks import Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.syntax import tree
from slang.tasks.kind import SCORED, SUPERVISED


def _check(result: StudyResult, parameter: tree.Node | None) -> None:
    name = written_name(parameter) if parameter else None
    if not sweeps(result.possible, name):
        raise SlangError(
            f"`curve` needs a model with several numbers for {f'`{name}`' if name else 'a parameter'}.",
            "Give a vector, as in `knn(k=1:15)`. For `tune`, see `tuning`.",
        )


def _ons(result: StudyResult) -> tuple[str, ...]:
    study = result.study
    return tuple(dict.fromkeys((*study.on, "train") if study.kind.among(SUPERVISED) else study.on))


def _swept(result: StudyResult, parameter: tree.Node | None) -> list[tuple[list[Entry], Sweep]]:
    """Return the sweeps of the selected models. For `$best`, they have all of its variants."""
    picked = {(entry.trial, entry.candidate.name) for entry in result.entries}
    entries = [entry for entry in result.possible if (entry.trial, entry.candidate.name) in picked]
    return sweeps(entries, written_name(parameter) if parameter else None)


def _needs(result: StudyResult, parameter: tree.Node | None) -> Needs:
    return result.only(e for family, _ in _swept(result, parameter) for e in family).score_needs(
        *_ons(result)
    )


@Report(
    check=_check,
    needs=_needs,
    targets=SCORED,
    params={"parameter": Quoted("The parameter to follow; if absent, the one with the most values.", None)},
    example='data("iris")\nSpecies ~ . | knn(k=c(1, 3, 9, 27, 81)) | cv(5); curve',
)
def curve(result: StudyResult, parameter: tree.Node | None) -> Shown:
    """Scores against a swept parameter, with those of the fitted model on its training rows beside them."""
    study, ons, found = result.study, _ons(result), _swept(result, parameter)
    result.only(entry for family, _ in found for entry in family).scored(*ons)
    rows = [
        entry.keys
        | {"parameter": sweep.parameter, "setting": setting, "on": on, "metric": metric.name}
        | {"value": score.value, "sd": score.sd}
        for family, sweep in found
        for entry, setting in zip(family, sweep.values)
        for on in ons
        if on in entry.folds
        for metric in study.metrics
        for score in [entry.score(on, metric)]
    ]
    by_first = {family[0]: (family, sweep) for family, sweep in found}

    def show(firsts: list[Entry]) -> list[Block]:
        return [block for first in firsts for block in _view(result, *by_first[first], ons)]

    return Shown((Table.from_rows(rows).named("curve"),), each_task(by_first, show))


def _values(result: StudyResult, family: list[Entry], on: str) -> np.ndarray:
    metric = result.study.metrics[0]
    return np.array([e.score(on, metric).value if on in e.folds else np.nan for e in family])


def _view(result: StudyResult, family: list[Entry], sweep: Sweep, ons: Sequence[str]) -> list[Block]:
    metric, ons = result.study.metrics[0], [on for on in ons if on in family[0].folds]
    if not ons:
        return []
    columns = {scored_on(result, on): _values(result, family, on) for on in ons}
    losses = columns[scored_on(result, ons[0])] * metric.sign
    best = tuple(np.flatnonzero(losses == np.fmin.reduce(losses)).tolist())
    title = f"{metric.name} of {family[0].candidate.name} by {sweep.parameter}{of_task(family[0])}"
    grid = Grid(Table.of({"model": [entry.label for entry in family]} | columns), best)
    return [Text(title, "heading"), grid, along(result, family, sweep, ons)]


def along(result: StudyResult, family: list[Entry], sweep: Sweep, ons: Sequence[str]) -> Chart:
    """Chart the first metric along a sweep. Scores on training rows are dashed."""
    layers, lone = [], len(sweep.lines) == 1 and len(ons) > 1
    for on in ons if lone else [on for on in ons if on in (ons[0], "train")]:
        values, dashed = _values(result, family, on), on == "train" and len(ons) > 1
        for label, at in list(sweep.lines.items())[:MODELS_OVERLAID]:
            series = scored_on(result, on) if lone else label
            layers.append(Layer("line", sweep.values[at], values[at], series, dashed=dashed))
            layers += [Layer("points", sweep.values[at], values[at], series)] if not dashed else []
    title = f"{family[0].candidate.name} by {sweep.parameter}"
    title += " (dashed: training rows)" if not lone and "train" in ons[1:] else ""
    title += (
        f", the first {MODELS_OVERLAID} of {len(sweep.lines):,} lines"
        if len(sweep.lines) > MODELS_OVERLAID
        else ""
    )
    return Chart(title, sweep.axis, score_axis(result), tuple(layers))
