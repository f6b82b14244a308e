"""The scheduler runs the jobs of several entries as one batch, and reports the entries that failed."""

from __future__ import annotations

from collections.abc import Sequence

from slang.core.errors import SlangError, counted
from slang.core.jobs import Outcome, Ref
from slang.core.notes import note, pass_on
from slang.engine.results.entry import Entry
from slang.engine.runner import Runner
from slang.models.study import CompiledStudy

TASKS_NAMED = 8

# The jobs that each entry needs, usually one for each split. An entry may come more than once.
Needs = Sequence[tuple[Entry, Sequence[Ref]]]


def run_batch(study: CompiledStudy, runner: Runner, needs: Needs) -> list[list[Outcome]]:
    """Return the outcomes of each item. Jobs start fold by fold to save memory, and costly models first."""
    tasks = {trial.task: index for index, trial in enumerate(study.trials)}
    places = sorted(
        (tasks[entry.task], fold, -max(leaf.learner.effort for leaf in entry.candidate.leaves()), index)
        for index, (entry, refs) in enumerate(needs)
        for fold in range(len(refs))
    )
    gathered: list[list[Outcome]] = [[] for _ in needs]
    for place, outcome in zip(places, runner.run([needs[index][1][fold] for _, fold, _, index in places])):
        gathered[place[-1]].append(outcome)
    return gathered


def report_outcomes(study: CompiledStudy, runner: Runner, entry: Entry, outcomes: Sequence[Outcome]) -> bool:
    """Pass on the notes and failures of an entry's jobs, and return whether they all worked."""
    pass_on(dict.fromkeys(each for outcome in outcomes for each in outcome.notes))
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if not failures:
        return True
    where = f" on {len(failures)} of {counted(len(outcomes), 'split')}" if len(outcomes) > 1 else ""
    message = f"`{entry.name}` failed{where}. {failures[0].cause}"
    if len(study.trials) > TASKS_NAMED:
        message = f"`{entry.label}` failed for some tasks. {failures[0].cause}"
        note(f"{message} They are", [entry.task.name])
    runner.failures.append(SlangError(message, failures[0].hint, entry.candidate.span))
    return False
