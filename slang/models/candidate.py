"""A candidate is one variant of one model in a study. It may be made of other candidates."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from slang.core.declaration import Declaration, Use
from slang.core.errors import SlangError, Span
from slang.core.registry import Registry, registry
from slang.data.rows import Rows
from slang.models.abilities import Ability
from slang.models.learner import ADAPTATIONS, Learner
from slang.models.step import columns_of
from slang.tasks.kind import TaskKind
from slang.tasks.task import Task


@dataclass(frozen=True, kw_only=True, eq=False)
class Composite(Declaration):
    """A `Composite` declares a model that is made of other models.

    It decorates `plan(planner, candidate, train)`, which returns a Ref to the fitted Predictor.

    members    the parameter that takes its members; a candidate holds them apart from its `params`
    selects    whether it takes all the variants of its one member and keeps one, as `tune` does
    predicted  `predicted(planner, candidate, train, test) -> Ref`, where that shares more work than
               predicting with the fitted model would
    check      `check(candidate, task, train)` raises SlangError for what cannot work, and gives the number
               of times that it fits each member
    reads_unlabelled  whether it learns from `task.unlabelled`, the rows with no target
    """

    members: str
    selects: bool = False
    predicted: Callable[..., Any] | None = None
    check: Callable[[Candidate, Task, Rows], int]
    summary: tuple[str, ...] = ()
    reads_unlabelled: bool = False
    kind = "model"
    registry = "ensemble"


@dataclass(frozen=True, kw_only=True, eq=False)
class Wrapper(Learner):
    """A `Wrapper` is a learner that a step makes of another model, as `lags` does.

    It plans its own jobs, with the `run` and `predicted` that a Composite has.
    """

    predicted: Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A `Candidate` is one variant of one model, with its steps. A composite's steps are on its members.

    `name` is what the user called it, and `label` adds what distinguishes it from others of that name.
    `searches` says that its members come from a learner's `ranges`, and were not written out.
    """

    learner: Any
    params: dict[str, Any]
    before: tuple[Use, ...] = ()
    after: tuple[Use, ...] = ()
    members: tuple[Candidate, ...] = ()
    searches: bool = False
    name: str = field(default="", compare=False)
    label: str = field(default="", compare=False)
    span: Span | None = field(default=None, compare=False)

    def leaves(self) -> Iterator[Candidate]:
        """Yield the candidates of plain learners that it is made of."""
        if isinstance(self.learner, Learner):
            yield self
        for member in self.members:
            yield from member.leaves()

    def adapted(self, kind: TaskKind) -> Candidate:
        """Return it with an Adaptation in place of each learner that needs one for this kind of task."""
        learner = self.learner
        if not isinstance(learner, Learner):
            params = {k: v.adapted(kind) if isinstance(v, Candidate) else v for k, v in self.params.items()}
            return replace(self, params=params, members=tuple(each.adapted(kind) for each in self.members))
        if kind.among(learner.targets) or not (adaptation := ADAPTATIONS.find(f"{learner.name}_{kind.name}")):
            return self
        for name, default in learner.defaults().items():
            if name not in adaptation.params and self.params[name] != default:
                raise SlangError(f"`{name}` is not for studies of {kind.words}.", "Leave it out.", self.span)
        return replace(
            self, learner=adaptation, params={name: self.params[name] for name in adaptation.params}
        )

    @property
    def cores(self) -> list[Candidate]:
        """Return the plain candidates that its fitted model may turn out to be. An ensemble has none."""
        if isinstance(self.learner, Learner):
            return [self]
        return [core for member in self.members for core in member.cores] if self.learner.selects else []

    def shared_step(self, wanted: Callable[[Any], bool]) -> Use | None:
        """Return a step before the model that is `wanted`, if it was written once for the whole of it."""
        if own := [use for use in self.before if wanted(use.declaration)]:
            return own[0]
        uses = [member.shared_step(wanted) for member in self.members]
        return uses[0] if uses and all(use is uses[0] for use in uses) else None

    def without(self, step: Use | None) -> Candidate:
        """Return the candidate with this step taken from it and from its members."""
        before, after = (
            tuple(use for use in steps if use is not step) for steps in (self.before, self.after)
        )
        return replace(self, before=before, after=after, members=tuple(m.without(step) for m in self.members))

    def own_steps(self, task: Task) -> list[Use]:
        """Return the steps that its learner takes by itself."""
        named = {name for step in self.before for name in columns_of(step)}
        offered = self.learner.steps(task) if self.learner.steps else ()
        return [step for step in offered if named.isdisjoint(columns_of(step))]

    def steps_before(self, task: Task) -> list[Use]:
        """Return all the steps before its learner, in the order in which they run."""
        steps = sorted((*self.own_steps(task), *self.before), key=lambda step: step.declaration.order)
        return [
            replace(step, params=suited(step.params, self.learner))
            if (suited := step.declaration.suited)
            else step
            for step in steps
        ]

    @property
    def reads_unlabelled(self) -> bool:
        itself = isinstance(self.learner, Composite) and self.learner.reads_unlabelled
        return itself or any(member.reads_unlabelled for member in self.members)

    def has(self, ability: Ability[Any]) -> bool:
        return any(ability in core.learner.model.abilities for core in self.cores)

    @property
    def settings(self) -> dict[str, Any]:
        """Return its parameters and those of its steps, which have names such as `pca.k`."""
        steps = (*self.before, *self.after)
        return self.params | {
            f"{use.declaration.name}.{k}": v for use in steps for k, v in use.params.items()
        }


COMPOSITES: Registry[Composite] = registry("ensemble")
