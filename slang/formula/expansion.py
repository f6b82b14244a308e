"""This module defines the flat form of a formula's right side."""

from dataclasses import dataclass

from slang.syntax import tree


@dataclass(frozen=True)
class Expansion:
    """An expansion is a formula's right side as a flat list of terms.

    `mentioned` has every expression written, whether used or removed, and a term lists positions in it.
    `apart` has the special terms that are no part of the model matrix.
    """

    mentioned: tuple[tree.Node, ...]
    terms: tuple[tuple[int, ...], ...]
    apart: tuple[tree.Node, ...]
    intercept: bool
