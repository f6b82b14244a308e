"""The `tuning` report shows what `tune` chose."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.jobs import Ref
from slang.data.table import Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.candidate import Candidate
from slang.models.ensembles.tune import TuningResult, choice, metric_of, variants_of
from slang.reports._sweeps import swept
from slang.reports._views import each_model
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SCORED
from slang.tasks.schemes import Split


def _check(result: StudyResult) -> None:
    if not any(_tuners(entry.candidate) for entry in result.possible):
        raise SlangError(
            f"`tuning` does not apply to {listing(result.labels())}.", "It applies to `tune(...)`."
        )


def _needs(result: StudyResult) -> Needs:
    tuners = {entry: found for entry in result.entries if (found := _tuners(entry.candidate))}
    return [
        (entry, [ref for each in found for ref in _choice_jobs(entry, each)])
        for entry, found in tuners.items()
    ]


@Report(
    targets=SCORED,
    check=_check,
    needs=_needs,
    example='data("iris")\nSpecies ~ . | tune(knn(k=1:15)) | cv(5); tuning',
)
def tuning(result: StudyResult) -> Shown:
    """What `tune` chose in each outer fold and for the fitted model, with each variant's inner score."""
    needs = _needs(result)
    made: dict[Entry, list[tuple[Candidate, list[TuningResult]]]] = {}
    for (entry, _), outcomes in zip(needs, result.gather(needs)):
        if result.worked(entry, outcomes):
            found = _tuners(entry.candidate)
            choices, size = [outcome.value for outcome in outcomes], len(outcomes) // len(found)
            made[entry] = [(each, choices[at * size : (at + 1) * size]) for at, each in enumerate(found)]
    tables = {entry: Table.concat([_table(entry, *each) for each in own]) for entry, own in made.items()}
    blocks = each_model(
        made, lambda entry: [block for each in made[entry] for block in _view(result, entry, *each)]
    )
    return Shown((result.tidy("tuning", tables),), blocks)


def _tuners(candidate: Candidate) -> list[Candidate]:
    """Return the candidate if it is a `tune`, else those among its members."""
    if candidate.learner.name == "tune":
        return [candidate]
    return [each for member in candidate.members for each in _tuners(member)]


def _outer(entry: Entry) -> Sequence[Split]:
    """Return the splits that make their own choice.

    A holdout's split may be the fitted model's, and is left out.
    """
    splits = entry.trial.resampling.splits if entry.trial.resampling else ()
    return [split for split in splits if split.train is not entry.trial.final]


def _choice_jobs(entry: Entry, tuner: Candidate) -> list[Ref]:
    trains = [*(split.train for split in _outer(entry)), entry.trial.final]
    return [entry.planner.once(choice, entry.planner, tuner, train) for train in trains]


def _table(entry: Entry, tuner: Candidate, choices: list[TuningResult]) -> Table:
    labels = [variant.label for variant in variants_of(tuner, entry.task)]
    places = np.array([*((split.repeat, split.fold) for split in _outer(entry)), (np.nan, np.nan)])
    repeat, fold = np.repeat(places, len(labels), axis=0).T
    variant = np.tile(np.arange(len(labels)), len(choices))
    member = {} if tuner is entry.candidate else {"member": [tuner.label] * len(variant)}
    return Table.of(
        {
            **member,
            "fit": Column.coded(np.isnan(fold), ("fold", "final")),
            "repeat": repeat,
            "fold": fold,
            "variant": Column.coded(variant, labels),
            "metric": [metric_of(tuner, entry.task).name] * len(variant),
            "value": np.concatenate([each.scores for each in choices]),
            "std_error": np.concatenate([each.errors for each in choices]),
            "chosen": variant == np.repeat([each.chosen for each in choices], len(labels)),
        }
    )


def _view(result: StudyResult, entry: Entry, tuner: Candidate, choices: list[TuningResult]) -> list[Block]:
    name = entry.name if tuner is entry.candidate else f"{tuner.label} in {entry.name}"
    *outer, final = choices
    variants, metric = variants_of(tuner, entry.task), metric_of(tuner, entry.task)
    times = np.bincount([each.chosen for each in outer], minlength=len(variants))
    order = sorted(
        {final.chosen, *np.flatnonzero(times)}, key=lambda at: (at != final.chosen, -times[at], at)
    )
    columns = {"variant": [each.label for each in variants], f"inner {metric.name}": final.scores}
    table = Table.of(columns | ({f"chosen in {counted(len(outer), 'fold')}": times} if outer else {}))
    said = (
        f"The fitted model is `{variants[final.chosen].label}`, of {len(variants):,} tried. "
        "Inner scores made the choice, so they flatter it."
    )
    if tuner.searches and (dropped := int(np.isnan(final.scores).sum())):
        said += f" The search dropped {dropped} early."
    blocks: list[Block] = [
        Text(f"Variants chosen by {name}", "heading"),
        Grid(table.take(np.array(order)), (0,), most=10),
    ]
    blocks.append(Text(said, "aside"))
    if sweep := swept(variants):
        lines = [
            Layer("line", sweep.values[at], final.scores[at], label) for label, at in sweep.lines.items()
        ]
        at = np.array([final.chosen])
        mark = Layer("points", sweep.values[at], final.scores[at], labels=("chosen",))
        axes = sweep.axis, Axis(f"inner {metric.name}")
        blocks.append(Chart("Inner scores on the fitted model's rows", *axes, (*lines, mark), page_only=True))
    return blocks
