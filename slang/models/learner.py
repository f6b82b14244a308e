"""A learner fits a model. This is what each one declares, and what each fitted model can do.

Import heavy libraries and kernels inside the functions that fit or predict, as `slang help` loads every file.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, ClassVar, Literal, Self

from slang.core.declaration import Declaration, Use
from slang.core.params import CarriedColumn
from slang.core.registry import Registry, registry
from slang.formula.frame import Data, Frame
from slang.models.abilities import NAMES, Ability
from slang.tasks.prediction import Prediction


class Model:
    """A fitted model.

    Subclasses are frozen dataclasses of plain data, which is how they are saved and cached: arrays, numbers,
    text, None, tuples, dicts, and other such dataclasses. `abilities` has those that its methods declare.
    """

    abilities: ClassVar[frozenset[Ability[Any]]] = frozenset()

    def __init_subclass__(cls) -> None:
        methods = {name: each for name, each in vars(cls).items() if isinstance(each, FunctionType)}
        declared = {vars(each)["ability"] for each in methods.values() if "ability" in vars(each)}
        cls.abilities = frozenset(declared).union(
            *(base.abilities for base in cls.__bases__ if issubclass(base, Model))
        )
        if undeclared := NAMES.intersection(methods) - {each.name for each in cls.abilities}:
            raise TypeError(
                f"`{cls.__name__}.{min(undeclared)}` needs `@abilities.{min(undeclared)}` above it."
            )

    def predict(self, x: Frame) -> Prediction:
        raise NotImplementedError

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        """Predicts with the models of one shared fit. Override it where they can share this work too."""
        return [variant.predict(x) for variant in variants]

    @property
    def averaged(self) -> list[tuple[Model, float]]:
        """Return each member with its share, if its predictions are the weighted mean of theirs."""
        return []

    @property
    def carried(self) -> tuple[str, ...]:
        """Return the names of the columns that it needs in `Frame.carried`."""
        return ()

    def validate(self, columns: int) -> None:
        """Raises ValueError unless it is safe to predict a frame of so many columns.

        Called on models read from a file. Override it where arrays reach a kernel that checks no bounds.
        """


@dataclass(frozen=True, kw_only=True, eq=False)
class Learner(Declaration):
    """A learner. It decorates `fit(data, rng, **params) -> Model`, and all its randomness comes from `rng`.

    model           the class of what it fits, whose abilities tell which reports apply
    targets         the kinds of task that it can learn
    asks_for        `asks_for(params)` names the kind of task that a numeric target is to be read as, if any
    missing         "fill" if it sees training medians and modes, "complete" if it trains on complete rows and
                    predicts filled ones, and "keep" if it sees NaN
    design          whether it uses the model matrix, and not the variables without their interactions
    intercept       whether it has an intercept, which a formula can fit alone or remove
    selective       whether it picks the variables that help and ignores the others, as trees do
    accepts         the special terms that it honours, such as "offset"; others are refused
    regressors      whether a forecaster uses regressors. Its frame has the ticks first and then the
                    regressors, none missing, so `x.design[:, 1:]` is their model matrix
    shares          the parameters whose variants come from one fit. Each arrives as a tuple with an entry for
                    each variant, and `fit` returns a list of models, each equal to that variant fitted alone
    resolve_params  `resolve_params(data, params) -> params` fills in defaults that depend on the data, and
                    raises SlangError for what cannot work. It runs before fitting, and on each training set
    ranges          the values of each parameter that `tune` tries when it is given none, the default first
    steps           `steps(task)` gives steps that it takes by itself, for columns that no other step names
    reads_text      whether those steps are offered the free text that `.` leaves out
    plan            `plan(planner, params, prepared)` may give a Ref to the model that `fit` would make, so
                    that one fit is shared among several jobs
    timed           the parameter that gives a fit its seconds. The fits on a study's splits share them
    summary         the reports that the summary shows for it
    metrics         the scores that the summary adds for it
    effort          its rough cost beside `lm`'s 1. Costly fits start first, so that no core idles at the end
    """

    model: type[Model]
    targets: tuple[str, ...] = ("classes", "numbers")
    asks_for: Callable[[Mapping[str, Any]], str | None] = lambda params: None
    missing: Literal["fill", "complete", "keep"] = "fill"
    design: bool = True
    intercept: bool = False
    selective: bool = False
    accepts: tuple[str, ...] = ()
    regressors: bool = False
    shares: tuple[str, ...] = ()
    resolve_params: Callable[[Data, Mapping[str, Any]], Mapping[str, Any]] | None = None
    ranges: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    steps: Callable[[Any], Sequence[Use]] | None = None
    reads_text: bool = False
    plan: Callable[..., Any] | None = None
    timed: str | None = None
    summary: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    effort: float = 1
    kind = "model"
    registry = "learner"

    def __post_init__(self) -> None:
        if unknown := set(self.shares) - set(self.params):
            raise TypeError(f"`shares` names `{min(unknown)}`, which is not among the learner's `params`.")

    def sharing_time(self, params: dict[str, Any], fits: int) -> dict[str, Any]:
        """Return the parameters for one of so many fits, which together take the time of one."""
        if not self.timed or not params[self.timed]:
            return params
        return params | {self.timed: params[self.timed] / fits}

    def carried(self, params: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the columns that its `CarriedColumn` parameters name."""
        names = (name for name, rule in self.params.items() if isinstance(rule, CarriedColumn))
        return tuple(params[name] for name in names if params.get(name))


LEARNERS: Registry[Learner] = registry("learner")


@dataclass(frozen=True, kw_only=True, eq=False)
class Adaptation(Learner):
    """An `Adaptation` lets the learner called `name` take one more kind of task, from another file.

    Name its function after the two, as in `rf_survival`. In a study of that kind it stands in for the
    learner. Its `params` are those of the learner that apply; a study that sets another is refused.
    """

    registry = "adaptation"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.name}_{kind}" for kind in self.targets)


ADAPTATIONS: Registry[Adaptation] = registry("adaptation")
