"""This module narrows a frame to some of its terms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.formula.frame import Frame
from slang.formula.layout import Layout, Term


def with_only(x: Frame, terms: Sequence[Term]) -> Frame:
    """Return the frame of these terms and the variables that they use."""
    kept = sorted({index for term in terms for part in term.parts for index in part})
    moved = {old: new for new, old in enumerate(kept)}
    renumbered = tuple(
        Term(term.label, tuple(tuple(moved[index] for index in part) for part in term.parts))
        for term in terms
    )
    layout = Layout(tuple(x.variables[index] for index in kept), renumbered, x.layout.intercept)
    return Frame(np.asfortranarray(x.values.T[kept].T), layout, x.offset)
