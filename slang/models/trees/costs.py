"""This module reads the priors and losses of `rpart`, which are given by the names of the classes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.params import spelled


def _check(parameter: str, given: Mapping[str, Any], classes: tuple[str, ...]) -> None:
    if not classes:
        raise SlangError(f"`{parameter}` is for classes, and the target is numeric.", "Leave it out.")
    for value in given.values():
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
            raise SlangError(f"`{parameter}` takes numbers above 0, not {spelled(value)}.")


def priors(given: Mapping[str, Any] | None, classes: tuple[str, ...]) -> tuple[float, ...]:
    if not given:
        return ()
    _check("prior", given, classes)
    if lacking := [name for name in classes if name not in given]:
        raise SlangError(f"`prior` has no share for {listing(lacking)}.", "Give one for each class.")
    if not math.isclose(total := sum(given.values()), 1, abs_tol=0.011):
        raise SlangError(f"The shares in `prior` must add up to 1, not {total:g}.")
    return tuple(given[name] / sum(given[each] for each in classes) for name in classes)


def losses(given: Mapping[str, Any] | None, classes: tuple[str, ...]) -> tuple[float, ...]:
    """Return the loss matrix row by row, with a row for each actual class. A pair overrides its class."""
    if not given:
        return ()
    _check("loss", given, classes)
    pairs = {f"{actual} as {other}": actual for actual in classes for other in classes if other != actual}
    if unknown := [name for name in given if name not in pairs and name not in classes]:
        raise SlangError(
            f"`loss` names `{unknown[0]}`, which is no class of the training rows and no pair of them.",
            f'Write `c("{classes[-1]}"=5)` or `c("{classes[-1]} as {classes[0]}"=5)`.',
        )
    matrix = np.zeros((len(classes), len(classes)))
    matrix[~np.eye(len(classes), dtype=bool)] = [given.get(a, given.get(b, 1)) for a, b in pairs.items()]
    return tuple(matrix.ravel().tolist())
