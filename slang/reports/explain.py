"""`slang explain` shows what a study will run: its terms, splits, parameters and shared fits."""

from __future__ import annotations

from collections import Counter
from typing import Any

from slang.compiler.checks import Probe
from slang.compiler.labels import setting_text
from slang.core.errors import counted
from slang.core.jobs import in_order
from slang.core.notes import collecting
from slang.data.table import Table
from slang.engine.results.result import StudyResult
from slang.models import fitting
from slang.models.candidate import Candidate
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.heading import heading


def explain(result: StudyResult, passes: str | None = None) -> Shown:
    """Return a study's plan. For the sample of a large table, `passes` says how all rows are fitted."""
    trial = result.study.trials[0]
    probe = Probe(trial.task, trial.final)
    with collecting():
        terms, models = _terms(probe), _models(result, probe)
    splits, fits = _splits(result), _fits(result)
    layout, first = (
        probe.data().x.layout,
        (f" of the first task, {trial.task.name}" if len(result.study.trials) > 1 else ""),
    )
    blocks: list[Block] = [
        *(heading(result)[:1] if passes else heading(result)),
        Text(f"Terms{first}", "heading"),
        Grid(terms),
    ]
    blocks.append(
        Text(f"The model matrix has {counted(layout.width + layout.intercept, 'column')}.", "aside")
    )
    runs = [Text("Models", "heading"), *(Text(f"{row['model']}: {row['runs']}") for row in models.rows())]
    if passes:
        return Shown((terms, models), (*blocks, *runs, Text(passes, "aside")))
    if len(splits):
        blocks += [Text(f"Splits{first}", "heading"), Grid(splits, most=10)]
    blocks += [*runs, Text("Shared work", "heading"), Grid(fits), Text(_totals(result), "aside")]
    return Shown((terms, splits, models, fits), tuple(blocks))


def _terms(probe: Probe) -> Table:
    layout = probe.data().x.layout
    rows: list[dict[str, Any]] = (
        [{"term": "(Intercept)", "type": "constant", "columns": 1}] if layout.intercept else []
    )
    for term, width in zip(layout.terms, layout.term_widths):
        kinds = ("factor" if layout.variables[part[0]].levels else "number" for part in term.parts)
        rows.append({"term": term.label, "type": ":".join(kinds), "columns": width})
    return Table.from_rows(rows).named("terms")


def _splits(result: StudyResult) -> Table:
    resampling = result.study.trials[0].resampling
    rows = [
        {"repeat": each.repeat, "fold": each.fold, "training": len(each.train), "held_out": len(each.test)}
        for each in (resampling.splits if resampling else ())
    ]
    return Table.from_rows(rows).named("splits")


def _models(result: StudyResult, probe: Probe) -> Table:
    return Table.from_rows(
        [{"model": each.label, "runs": _in_full(each, probe)} for each in result.study.candidates]
    ).named("models")


def _in_full(candidate: Candidate, probe: Probe) -> str:
    def call(name: str, params: dict[str, Any], *leading: str) -> str:
        given = [f"{key}={setting_text(value)}" for key, value in params.items() if value is not None]
        return f"{name}({', '.join([*leading, *given])})"

    if not candidate.members:
        model = call(candidate.learner.name, probe.resolved(candidate))
    elif candidate.learner.selects:
        first, last = (_in_full(candidate.members[end], probe) for end in (0, -1))
        model = call(
            candidate.learner.name, candidate.params, f"{len(candidate.members)} variants, {first} to {last}"
        )
    else:
        model = call(
            candidate.learner.name, candidate.params, *(_in_full(each, probe) for each in candidate.members)
        )
    before, after = (
        [call(s.declaration.name, s.params) for s in steps] for steps in (candidate.before, candidate.after)
    )
    return " |> ".join([*before, model, *after])


def _fits(result: StudyResult) -> Table:
    """Return a row for each fit that a training set needs, with the models that it serves."""
    planner = result.possible[0].planner
    users: dict[Candidate, dict[str, None]] = {}
    for candidate in result.study.candidates:
        for leaf in candidate.leaves():
            users.setdefault(planner.sharing(leaf)[0], {})[candidate.name] = None
    rows = []
    for first, names in users.items():
        family = planner.sharing(first)
        shared = [name for name in first.learner.shares if len({each.params[name] for each in family}) > 1]
        gives = f"{len(family)} variants of {', '.join(shared)}" if shared else "1 model"
        rows.append({"one fit of": first.learner.name, "gives": gives, "used by": ", ".join(names)})
    return Table.from_rows(rows).named("fits")


def _totals(result: StudyResult) -> str:
    refs = [ref for on in result.study.on for entry in result.possible for ref in entry.prediction_jobs(on)]
    jobs = in_order(ref.job for ref in refs or [entry.fitted() for entry in result.possible])
    counts = Counter(job.function for job in jobs)
    fits, encodings = counted(counts[fitting.fit], "fit"), counted(counts[fitting.prepare], "encoding")
    return f"The plan has {counted(len(jobs), 'task')}, among them {fits} and {encodings} of the formula."
