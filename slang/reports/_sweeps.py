"""This module finds the parameter that a model's variants sweep, to plot scores against it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.params import spelled
from slang.data.table import Array
from slang.engine.results.entry import Entry
from slang.models.candidate import Candidate
from slang.models.keys import Keys
from slang.reports.blocks import Axis
from slang.tasks.task import Trial

LOG_FROM_RATIO = 50


@dataclass(frozen=True)
class Sweep:
    """A sweep is a numeric parameter that takes several values among a model's variants.

    `values` has each variant's value. Variants that are alike in all else make one of the `lines`.
    """

    parameter: str
    values: Array
    lines: dict[str, Array]

    @property
    def axis(self) -> Axis:
        """The axis is logarithmic for values that grow by factors, as 0.001, 0.01 and 0.1 do."""
        low, middle, high = np.quantile(np.unique(self.values), [0, 0.5, 1])
        spread = low > 0 and high >= LOG_FROM_RATIO * low and middle < high / 4
        return Axis(self.parameter, "log" if spread else "linear")


def swept(variants: Sequence[Candidate], parameter: str | None = None) -> Sweep | None:
    """Return the sweep of `parameter`, or else of the numeric parameter with the most values."""
    settings, keys = [variant.settings for variant in variants], Keys()
    names = dict.fromkeys(name for each in settings for name in each)
    distinct = {name: len({keys.of(each.get(name)) for each in settings}) for name in names}
    varying = [name for name in names if distinct[name] > 1]
    numeric = [
        name
        for name in varying
        if parameter in (None, name) and all(type(each.get(name)) in (int, float) for each in settings)
    ]
    if not numeric:
        return None
    parameter = max(numeric, key=distinct.__getitem__)
    values = np.array([each[parameter] for each in settings], float)
    lines: dict[str, list[int]] = {}
    for at in np.argsort(values, kind="stable"):
        rest = ", ".join(f"{n}={spelled(settings[at].get(n))}" for n in varying if n != parameter)
        lines.setdefault(variants[at].name + (f"({rest})" if rest else ""), []).append(int(at))
    return Sweep(parameter, values, {label: np.array(places) for label, places in lines.items()})


def sweeps(entries: Iterable[Entry], parameter: str | None = None) -> list[tuple[list[Entry], Sweep]]:
    """Return the variants and their sweep, for each task and model that has one."""
    families: dict[tuple[Trial, str], list[Entry]] = {}
    for entry in entries:
        families.setdefault((entry.trial, entry.candidate.name), []).append(entry)
    return [
        (family, sweep)
        for family in families.values()
        if len(family) > 1 and (sweep := swept([entry.candidate for entry in family], parameter))
    ]
