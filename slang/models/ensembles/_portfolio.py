"""This module fits the members of `auto` for classes and numbers.

A first round of trees shows which variables matter and how much there is to learn. That decides which other
members are worth their cost. Work is counted in rounds and steps, and never by the clock unless `time` asks.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.ensembles.blend import Blend, Stacked, blend_weights, with_predictions
from slang.models.folds import InnerFolds
from slang.models.inputs import labels_by_size
from slang.models.learner import Model
from slang.models.null import Constant
from slang.models.smooth.additive import fit_additive
from slang.models.smooth.network import Schedule, fit_networks
from slang.models.smooth.radial import fit_radial
from slang.models.trees.symmetric import Shape, Symmetric, fit_symmetric
from slang.tasks.prediction import baseline

# Trees that gain for this many rounds are learning a target with fine detail and little noise.
_DETAILED_FROM = 200
_KERNEL_ROWS = 3_000
# With fewer rows, out-of-fold predictions give away the mean target of their fold.
_STACKED_FROM = 300
_STACKED = Shape(depth=5, columns=0.3)
_MOST_MEMBERS = 100
# Of `time`, this share is left for reading, steps and predicting, or these seconds if that is more.
_SPARE_SHARE, _SPARE_SECONDS = 0.15, 1.0


@dataclass(frozen=True, eq=False)
class Setup:
    """A `Setup` is what all members share. `deadline` is a value of `time.monotonic`.

    Several classes are put in order of size, so that their names do not matter. `places` has where each went.
    """

    folds: InnerFolds
    seed: int
    deadline: float = np.inf
    places: tuple[int, ...] = ()

    @staticmethod
    def of(data: Data, rng: np.random.Generator, seconds: float | None = None) -> Setup:
        deadline = np.inf
        if seconds:
            spare = max(_SPARE_SHARE * seconds, min(_SPARE_SECONDS, seconds / 3))
            deadline = time.monotonic() + seconds - spare
        ample = seconds and seconds > 10 + len(data) / 200
        places: tuple[int, ...] = ()
        if len(data.classes) > 2:
            order = labels_by_size(data.y)
            places = tuple(np.argsort(order).tolist())
            data = replace(data, y=np.array(places)[data.y], classes=tuple(data.classes[at] for at in order))
        return Setup(InnerFolds.of(data, 8 if ample else 5, rng), int(rng.integers(2**31)), deadline, places)

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *name.encode()])

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline


@dataclass(frozen=True, eq=False)
class Member:
    """A `Member` is a fitted model with its out-of-fold predictions."""

    name: str
    model: Any
    predicted: Array


def _relevance(first: Member, power: float = 0.25) -> Array:
    gains = first.model.gains
    return (gains / gains.max()) ** power if gains.any() else np.ones(len(gains))


def _is_detailed(first: Member) -> bool:
    return bool(first.model.rounds >= _DETAILED_FROM)


def _trees(setup: Setup, name: str, shape: Shape, work: float = 1) -> Member:
    return Member(name, *fit_symmetric(setup.folds, shape, work, setup.rng(name), setup.deadline))


def _first(setup: Setup) -> Member | None:
    return _trees(setup, "trees", Shape(depth=6, rows=0.7)) if setup.folds.held_out else None


def _other_trees(setup: Setup, first: Member) -> Member:
    if _is_detailed(first):
        return _trees(
            setup, "fine trees", Shape(depth=5, penalty=1, rows=1, columns=0.5, bins=128, tries=6), 1.5
        )
    return _trees(setup, "shallow trees", Shape(depth=3, rate=0.12, penalty=10, rows=0.4, columns=0.25))


def _additive(setup: Setup, first: Member) -> Member:
    return Member("additive", *fit_additive(setup.folds, _relevance(first, 0.1), setup.deadline))


def _network(setup: Setup, first: Member) -> Member:
    schedule = Schedule(passes=120, steps=900, pieces=24) if _is_detailed(first) else Schedule()
    fitted = fit_networks(setup.folds, _relevance(first), schedule, setup.rng("network"), setup.deadline)
    return Member("network", *fitted)


def _kernel(setup: Setup, first: Member) -> Member | None:
    if len(setup.folds.data) > _KERNEL_ROWS:
        return None
    return Member(
        "kernel", *fit_radial(setup.folds, _relevance(first, 0.1), setup.rng("kernel"), setup.deadline)
    )


def _stacked(setup: Setup, base: Member, shape: Shape = _STACKED, name: str = "trees") -> Member | None:
    """Fit trees that also see a member's out-of-fold predictions, which needs every row to have one."""
    folds, data = setup.folds, setup.folds.data
    if len(folds.rows) < len(data) or len(data) < _STACKED_FROM:
        return None
    wider = replace(data, x=with_predictions(data.x, base.predicted[np.argsort(folds.rows)]))
    trees = _trees(replace(setup, folds=replace(folds, data=wider)), f"{name} on {base.name}", shape, 0.5)
    return replace(trees, model=Stacked(base.model, trees.model))


def _after(
    fit: Callable[[Setup, Member], Member | None], setup: Setup, earlier: Member | None
) -> Member | None:
    return fit(setup, earlier) if earlier and not setup.is_late else None


def members(call: Callable[..., Any], setup: Any) -> list[Any]:
    """List the members. `call(function, *arguments)` either calls the function or plans it as a job."""
    first = call(_first, setup)
    additive = call(_after, _additive, setup, first)
    others = [call(_after, fit, setup, first) for fit in (_other_trees, _network, _kernel)]
    return [first, additive, *others, call(_after, _stacked, setup, additive)]


def _drawn(setup: Setup, fitted: Sequence[Member], number: int) -> Member | None:
    """Fit a member with random settings, which learns more slowly than the first ones."""
    rng, first, folds = setup.rng(f"draw {number}"), fitted[0], setup.folds

    def any_of(*values: Any) -> Any:
        return values[rng.integers(len(values))]

    shape = Shape(
        depth=any_of(4, 5, 6, 7) if _is_detailed(first) else any_of(2, 3, 4, 6),
        rate=any_of(0.03, 0.05),
        penalty=any_of(0.5, 1, 3) if _is_detailed(first) else any_of(1, 5, 20),
        rows=any_of(0.5, 0.8, 1),
        columns=any_of(0.2, 0.4, 0.8),
        bins=any_of(32, 64, 128),
        tries=any_of(1, 3, 8, 255),
    )
    relevance = _relevance(first, any_of(0.1, 0.25, 0.4))
    if number % 2:
        longer = 10 if _is_detailed(first) else 1
        schedule = Schedule(
            passes=longer * any_of(10, 20, 40),
            steps=any_of(1500, 3000),
            width=any_of(64, 96),
            decay=any_of(0.05, 0.2, 0.6),
            pieces=any_of(0, 8, 16, 32),
        )
        return Member(f"network {number}", *fit_networks(folds, relevance, schedule, rng, setup.deadline))
    if number % 8 == 4:
        return _stacked(
            setup,
            any_of(*(each for each in fitted if not isinstance(each.model, Symmetric | Stacked))),
            shape,
            f"trees {number}",
        )
    if number % 16 == 6 and len(folds.data) < 5 * _KERNEL_ROWS:
        kernel = fit_radial(folds, relevance, rng, setup.deadline, 800, any_of(0.5, 1, 2), any_of(0, 8))
        return Member(f"kernel {number}", *kernel)
    return _trees(setup, f"trees {number}", shape, 4)


def blend(setup: Setup, fitted: Sequence[Member | None]) -> Blend:
    """Weigh the members. If the rows could not be split there are none, and it predicts a constant."""
    folds, data, found = setup.folds, setup.folds.data, [each for each in fitted if each]
    if not found:
        constant: Model = Constant(baseline(data.y, len(data.classes), data.weights))
        return Blend((constant,), (1.0,), (("null", 1.0, None),), len(data), setup.places)
    losses = np.array([folds.loss(each.predicted) for each in found]) ** (1 if data.classes else 0.5)
    weights = blend_weights(folds, [each.predicted for each in found], losses).tolist()
    models = tuple(each.model for each, weight in zip(found, weights) if weight)
    tried = tuple(zip((each.name for each in found), weights, losses.tolist()))
    return Blend(models, tuple(filter(None, weights)), tried, len(data), setup.places)


def fit_portfolio(data: Data, rng: np.random.Generator, seconds: float | None) -> Blend:
    """Fit the members within one job, and with `seconds` go on to draw more until the time is up."""
    setup = Setup.of(data, rng, seconds)
    fitted = [each for each in members(lambda function, *given: function(*given), setup) if each]
    if not seconds or not fitted:
        return blend(setup, fitted)
    more = parallel_map(
        lambda at: None if setup.is_late else _drawn(setup, fitted, at), range(1, _MOST_MEMBERS)
    )
    return blend(setup, [*fitted, *more])
