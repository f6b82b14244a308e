"""This module describes a frame's variables and terms, and builds the model matrix by R's rules."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.parallel import importing
from slang.core.tags import stored
from slang.data.blocks import column_blocks
from slang.data.table import Array
from slang.formula.sparse import is_better_sparse, sparse_design


@stored("formula.variable")
@dataclass(frozen=True)
class Variable:
    """A variable is one column of a frame: a factor if it has `levels`, as a logical does, or a number.

    `smooth` is the basis size `k` of an `s(x)` term (-1 when left to the learner), and 0 elsewhere.
    For a column of a basis such as `poly(x, 3)`, `middle` is its value at the training median of `x`.
    `source` names the variable that a step made this one from.
    A `grouping` factor stays missing where a row's group is unknown or new.
    """

    name: str
    levels: tuple[str, ...] = ()
    ordered: bool = False
    smooth: int = 0
    middle: float | None = None
    source: str = ""
    grouping: bool = False


@stored("formula.term")
@dataclass(frozen=True)
class Term:
    """A term is a product of parts. A part lists positions of variables: one, or several as for `poly`."""

    label: str
    parts: tuple[tuple[int, ...], ...]


@stored("formula.special")
@dataclass(frozen=True)
class Special:
    """This is one use of the special term `name`, with its variables' positions and its `options`.

    `parts` has the same positions, by expression. One that is `apart` is no part of the model matrix.
    """

    name: str
    label: str
    variables: tuple[int, ...]
    options: dict[str, Any]
    parts: tuple[tuple[int, ...], ...] = ()
    apart: bool = False


@stored("formula.layout")
@dataclass(frozen=True)
class Layout:
    """A layout lists the variables and terms of a formula, which decide its model matrix."""

    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    intercept: bool = True
    specials: tuple[Special, ...] = ()
    contrasts: str = "treatment"

    @staticmethod
    def additive(variables: Sequence[Variable]) -> Layout:
        terms = tuple(Term(variable.name, ((index,),)) for index, variable in enumerate(variables))
        return Layout(tuple(variables), terms)

    def with_terms(self, terms: Iterable[Term]) -> Layout:
        """Return the layout of a smaller formula over the same frame."""
        return replace(self, terms=tuple(terms))

    def with_contrasts(self, contrasts: str) -> Layout:
        """Return the layout whose unordered factors are coded by "treatment" or by "sum" contrasts."""
        return self if contrasts == self.contrasts else replace(self, contrasts=contrasts)

    @cached_property
    def _contrasted(self) -> list[tuple[bool, ...]]:
        """Return, for each part of each term, whether a factor is coded by contrasts or by all levels.

        A factor has contrasts when the rest of its term is within an earlier term (Chambers and Hastie,
        Statistical Models in S, 2.4.1). Without an intercept the first factor keeps all its levels.
        """
        if not any(variable.levels for variable in self.variables):
            return [(True,) * len(term.parts) for term in self.terms]
        earlier: dict[tuple[int, ...], list[set[tuple[int, ...]]]] = {}
        spanned = self.intercept
        codings = []
        for term in self.terms:
            coding = []
            for part in term.parts:
                rest = set(term.parts) - {part}
                covered = not rest or any(rest <= other for other in earlier.get(min(rest), ()))
                if self.variables[part[0]].levels and not spanned:
                    covered, spanned = False, True
                coding.append(covered)
            for part in term.parts:
                earlier.setdefault(part, []).append(set(term.parts))
            codings.append(tuple(coding))
        return codings

    @cached_property
    def term_widths(self) -> list[int]:
        """Return how many columns of the model matrix each term has."""

        def width(part: tuple[int, ...], contrasted: bool) -> int:
            levels = self.variables[part[0]].levels
            return len(levels) - contrasted if levels else len(part)

        return [
            math.prod(map(width, term.parts, coding)) for term, coding in zip(self.terms, self._contrasted)
        ]

    @property
    def width(self) -> int:
        return sum(self.term_widths)

    @property
    def design_terms(self) -> Array:
        """Return the position of the term that each column of the model matrix belongs to."""
        return np.repeat(np.arange(len(self.terms)), self.term_widths)

    @cached_property
    def design_names(self) -> tuple[str, ...]:
        names: list[str] = []
        for term, coding in zip(self.terms, self._contrasted):
            parts = list(map(self._part_names, term.parts, coding))
            names += (":".join(reversed(combined)) for combined in itertools.product(*reversed(parts)))
        return tuple(names)

    def _part_names(self, part: tuple[int, ...], contrasted: bool) -> list[str]:
        first = self.variables[part[0]]
        if not first.levels:
            return [self.variables[index].name for index in part]
        if first.ordered and contrasted:
            degrees = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, len(first.levels)))]
            return [first.name + degree for degree in degrees[: len(first.levels) - 1]]
        if self.contrasts == "sum" and contrasted:
            return [f"{first.name}{number}" for number in range(1, len(first.levels))]
        return [first.name + level for level in first.levels[contrasted:]]

    def part_columns(self, values: Array) -> Iterator[list[Array]]:
        """Yield for each term the columns of each part, transposed. Their products are the model matrix."""
        for term, coding in zip(self.terms, self._contrasted):
            yield [self._block(values, *part) for part in zip(term.parts, coding)]

    def check_size(self, rows: int) -> None:
        hint = "Use fewer terms, or merge rare levels with the `lump` step. Trees need no such matrix."
        limits.check_matrix("The model matrix", rows, self.width, hint)

    def design(self, values: Array) -> Array:
        """Return the model matrix of complete rows, without the intercept's column."""
        if self._is_plain:
            return values
        self.check_size(len(values))
        design = np.empty((self.width, len(values)))
        start = 0
        for block in self._term_columns(values):
            design[start : start + len(block)] = block
            start += len(block)
        return design.T

    def sparse_design(self, values: Array) -> Any:
        """Return the model matrix as a sparse array, or None if too little of it is zero."""
        if not is_better_sparse(len(values), self.width, lambda rows: self.design(values[rows])):
            return None
        self.check_size(len(values))
        plain = (values.T[block] for block in column_blocks(*values.T.shape))
        return sparse_design(plain if self._is_plain else self._term_columns(values), len(values))

    def _term_columns(self, values: Array) -> Iterator[Array]:
        for block, *others in self.part_columns(values):
            for other in others:
                block = (other[:, None] * block[None]).reshape(len(other) * len(block), len(values))
                if block.dtype != bool:  # An infinite product would give NaN predictions.
                    block = block.clip(-1e300, 1e300)
            yield block

    @cached_property
    def _is_plain(self) -> bool:
        if any(variable.levels for variable in self.variables) or any(len(t.parts) > 1 for t in self.terms):
            return False
        return [index for term in self.terms for index in term.parts[0]] == list(range(len(self.variables)))

    def _block(self, values: Array, part: tuple[int, ...], contrasted: bool) -> Array:
        """Return a part's columns of the model matrix, transposed."""
        first = self.variables[part[0]]
        if not first.levels:
            return values.T[list(part)]
        codes = values[:, part[0]]
        if first.ordered and contrasted and len(first.levels) > 1:
            with importing:
                from formulaic.transforms.contrasts import PolyContrasts

            coding = PolyContrasts().get_coding_matrix(list(range(len(first.levels))))
            return np.asarray(coding).T[:, codes.astype(np.intp)]
        if self.contrasts == "sum" and contrasted:
            last = len(first.levels) - 1
            return np.subtract(codes == np.arange(last)[:, None], codes == last, dtype=float)
        return codes == np.arange(int(contrasted), len(first.levels), dtype=float)[:, None]
