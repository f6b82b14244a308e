"""This module defines jobs, which are the nodes of a plan's graph, and performs them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import Note, collecting, merged, pass_on
from slang.core.parallel import checkpoint
from slang.core.tags import stored


class Keyed:
    """This is the base class of objects that carry their own cache key."""

    __slots__ = ()
    key: str


@stored("failure")
@dataclass(frozen=True)
class Failure:
    """A failure stands in for a value that could not be made. Jobs that need the value fail with it.

    It is `lasting` if the input caused it, and not, say, a lack of memory.
    """

    cause: str
    hint: str | None = None
    lasting: bool = True

    @staticmethod
    def of(error: Exception) -> Failure:
        if isinstance(error, SlangError):
            return Failure(error.message, error.hint)
        if isinstance(error, MemoryError):
            return Failure("It ran out of memory.", "Use fewer rows, terms or `--jobs`.", lasting=False)
        return Failure(f"{type(error).__name__}: {error}", lasting=False)


@stored("outcome")
@dataclass(frozen=True, eq=False)
class Outcome:
    """An outcome is a job's value or Failure, with its notes.

    `notes` includes those of the jobs it depended on, so it is complete when it comes from a cache.
    """

    value: Any
    notes: tuple[Note, ...] = ()

    @property
    def failure(self) -> Failure | None:
        return self.value if isinstance(self.value, Failure) else None


class Job(Keyed):
    """A job is one call `function(*arguments)` of a pure function, identified by its `key`.

    An argument that is a Ref, or a list of them, stands for its value. `keep` marks a result that is worth
    caching; the others are dropped once they have been used.
    """

    __slots__ = ("arguments", "function", "keep", "key", "needs")

    def __init__(
        self, key: str, function: Callable[..., Any], arguments: tuple[Any, ...], keep: bool
    ) -> None:
        self.key = key
        self.function = function
        self.arguments = arguments
        self.keep = keep
        self.needs = tuple(dict.fromkeys(ref.job for ref in _refs(arguments)))

    @property
    def job(self) -> Job:
        return self

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        return outcomes[self.key]


class Part(Keyed):
    """A part refers to one variant's entry in the tuple that a job shared by several variants returns."""

    __slots__ = ("index", "job", "key")

    def __init__(self, job: Job, index: int) -> None:
        self.job = job
        self.index = index
        self.key = f"{job.key}/{index}"

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        whole = outcomes[self.job.key]
        return whole if whole.failure else Outcome(whole.value[self.index], whole.notes)


class Tolerated(Keyed):
    """This marks an input that a job can do without: if it has a lasting Failure, the job is given that."""

    __slots__ = ("job", "key", "ref")

    def __init__(self, ref: Ref) -> None:
        self.ref = ref
        self.job: Job = ref.job
        self.key = f"{ref.key}?"

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        return self.ref.outcome(outcomes)


Ref = Job | Part | Tolerated


def _refs(arguments: tuple[Any, ...]) -> Iterator[Ref]:
    for argument in arguments:
        yield from (
            each for each in (argument if type(argument) is list else (argument,)) if isinstance(each, Ref)
        )


def perform(job: Job, outcomes: Mapping[str, Outcome]) -> Outcome:
    """Perform a job, given the outcomes of those it needs. An error becomes its Failure."""
    inputs = {ref: ref.outcome(outcomes) for ref in _refs(job.arguments)}
    inherited = [each for outcome in inputs.values() for each in outcome.notes]
    for ref, outcome in inputs.items():
        if outcome.failure and not (outcome.failure.lasting and isinstance(ref, Tolerated)):
            return Outcome(outcome.failure, merged(inherited))

    with collecting() as notes, np.errstate(all="ignore"):
        try:
            value = job.function(*(_value(argument, inputs) for argument in job.arguments))
        except Exception as error:
            value = Failure.of(error)
    return Outcome(value, merged(inherited + notes))


def _value(argument: Any, inputs: Mapping[Ref, Outcome]) -> Any:
    if type(argument) is list:
        return [_value(each, inputs) for each in argument]
    return inputs[argument].value if isinstance(argument, Ref) else argument


def in_order(wanted: Iterable[Job], is_known: Callable[[Job], bool] = lambda job: False) -> list[Job]:
    """Return the jobs that it takes to get those wanted, each after the jobs that it needs."""
    ordered: list[Job] = []
    seen: set[str] = set()
    waiting = [(job, False) for job in wanted][::-1]
    while waiting:
        job, ready = waiting.pop()
        if ready:
            ordered.append(job)
        elif job.key not in seen:
            seen.add(job.key)
            if not is_known(job):
                waiting += [(job, True), *((needed, False) for needed in reversed(job.needs))]
    return ordered


def evaluate(ref: Ref) -> Any:
    """Perform a small plan in this thread, for a job that only knows its plan once it is running."""
    outcomes: dict[str, Outcome] = {}
    for job in in_order([ref.job]):
        checkpoint()
        outcomes[job.key] = perform(job, outcomes)
    outcome = ref.outcome(outcomes)
    pass_on(outcome.notes)
    return outcome.value
