"""A pure task, and what comes of performing one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.errors import SlangError
from slang.notes import Note, collecting, merged, pass_on
from slang.parallel import checkpoint
from slang.plan.keys import Keyed
from slang.tags import stored


@stored("failure")
@dataclass(frozen=True)
class Failure:
    """Stands in for a value that could not be made. Tasks that need the value fail with it.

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
    """`notes` includes those of the tasks it depended on, so it is complete when it comes from a cache."""

    value: Any
    notes: tuple[Note, ...] = ()

    @property
    def failure(self) -> Failure | None:
        return self.value if isinstance(self.value, Failure) else None


class Task(Keyed):
    """`function(*arguments)`. An argument that is a Ref, or a list of them, stands for its value.

    `keep` marks a result that is worth remembering; the others are dropped once they have been used.
    """

    __slots__ = ("arguments", "function", "keep", "key", "needs")

    def __init__(
        self, key: str, function: Callable[..., Any], arguments: tuple[Any, ...], keep: bool
    ) -> None:
        self.key = key
        self.function = function
        self.arguments = arguments
        self.keep = keep
        self.needs = tuple(dict.fromkeys(ref.task for ref in _refs(arguments)))

    @property
    def task(self) -> Task:
        return self

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        return outcomes[self.key]


class Part(Keyed):
    """One variant's entry in the tuple that a shared task gives."""

    __slots__ = ("index", "key", "task")

    def __init__(self, task: Task, index: int) -> None:
        self.task = task
        self.index = index
        self.key = f"{task.key}/{index}"

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        whole = outcomes[self.task.key]
        return whole if whole.failure else Outcome(whole.value[self.index], whole.notes)


class Tolerated(Keyed):
    """An input that a task can do without: a lasting Failure of it is passed in as its value."""

    __slots__ = ("key", "ref", "task")

    def __init__(self, ref: Ref) -> None:
        self.ref = ref
        self.task: Task = ref.task
        self.key = f"{ref.key}?"

    def outcome(self, outcomes: Mapping[str, Outcome]) -> Outcome:
        return self.ref.outcome(outcomes)


Ref = Task | Part | Tolerated


def _refs(arguments: tuple[Any, ...]) -> Iterator[Ref]:
    for argument in arguments:
        yield from (
            each for each in (argument if type(argument) is list else (argument,)) if isinstance(each, Ref)
        )


def perform(task: Task, outcomes: Mapping[str, Outcome]) -> Outcome:
    """Performs a task, given the outcomes of those it needs. An error becomes its Failure."""
    inputs = {ref: ref.outcome(outcomes) for ref in _refs(task.arguments)}
    inherited = [each for outcome in inputs.values() for each in outcome.notes]
    for ref, outcome in inputs.items():
        if outcome.failure and not (outcome.failure.lasting and isinstance(ref, Tolerated)):
            return Outcome(outcome.failure, merged(inherited))

    with collecting() as notes, np.errstate(all="ignore"):
        try:
            value = task.function(*(_value(argument, inputs) for argument in task.arguments))
        except Exception as error:
            value = Failure.of(error)
    return Outcome(value, merged(inherited + notes))


def _value(argument: Any, inputs: Mapping[Ref, Outcome]) -> Any:
    if type(argument) is list:
        return [_value(each, inputs) for each in argument]
    return inputs[argument].value if isinstance(argument, Ref) else argument


def in_order(wanted: Iterable[Task], is_known: Callable[[Task], bool] = lambda task: False) -> list[Task]:
    """The tasks that it takes to get those wanted, each after those it needs."""
    ordered: list[Task] = []
    seen: set[str] = set()
    waiting = [(task, False) for task in wanted][::-1]
    while waiting:
        task, ready = waiting.pop()
        if ready:
            ordered.append(task)
        elif task.key not in seen:
            seen.add(task.key)
            if not is_known(task):
                waiting += [(task, True), *((needed, False) for needed in reversed(task.needs))]
    return ordered


def evaluate(ref: Ref) -> Any:
    """Performs a small plan on the spot, for a task that only knows its plan once it is running."""
    outcomes: dict[str, Outcome] = {}
    for task in in_order([ref.task]):
        checkpoint()
        outcomes[task.key] = perform(task, outcomes)
    outcome = ref.outcome(outcomes)
    pass_on(outcome.notes)
    return outcome.value
