"""Classes are kept as text, and these functions give them to Python in their own types."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slang.data.numbers import PLAIN
from slang.data.table import Array, Column, number_label


def labels_of(classes: tuple[str, ...]) -> list[Any]:
    """Return the classes, as numbers or logical values if they came from those."""
    if classes == ("FALSE", "TRUE"):
        return [False, True]
    if all(PLAIN.fullmatch(each) and number_label(float(each)) == each for each in classes):
        return Column(np.array(classes, float)).tolist()
    return list(classes)


def label_array(labels: Sequence[Any] | Array) -> Array:
    """Return an array in which text stays Python's own, and anything else gets numpy's type."""
    return np.array(labels, object) if isinstance(labels[0], str) else np.array(list(labels))
