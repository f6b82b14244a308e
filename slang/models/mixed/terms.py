"""This module reads a formula's random terms, and gathers them by the factor that groups the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Term
from slang.models.linear.model import column_names

RANDOM = ("|", "||")


@stored("mixed.grouping")
@dataclass(frozen=True, eq=False)
class Grouping:
    """A `Grouping` is a factor that groups the rows, with the terms whose coefficients vary by group.

    The factor crosses `variables`, and `groups` has a row with their codes for each group seen in training.
    Each of `blocks` lays out columns whose effects are correlated. Different blocks are independent.
    """

    label: str
    variables: tuple[int, ...]
    groups: Array
    blocks: tuple[Layout, ...]

    @property
    def names(self) -> list[str]:
        return [name for block in self.blocks for name in column_names(block)]

    @property
    def owners(self) -> Array:
        """Return the position of each column's block."""
        return np.repeat(np.arange(len(self.blocks)), [len(column_names(block)) for block in self.blocks])

    @property
    def levels(self) -> list[str]:
        factors = [self.blocks[0].variables[index].levels for index in self.variables]
        return [":".join(each[int(code)] for each, code in zip(factors, row)) for row in self.groups]

    def columns(self, x: Frame) -> Array:
        ones = np.ones((len(x), 1))
        parts = [part for each in self.blocks for part in (ones[:, : each.intercept], each.design(x.values))]
        return np.column_stack(parts)

    def codes(self, x: Frame) -> Array:
        """Return the position of each row's group, or -1 if that is new or missing."""
        numbers = _numbered(np.vstack([self.groups, x.values[:, self.variables]]))
        positions = np.full(len(numbers), -1)
        positions[numbers[: len(self.groups)]] = np.arange(len(self.groups))
        return positions[numbers[len(self.groups) :]]


def _numbered(rows: Array) -> Array:
    """Number the distinct rows in sorted order. It is much quicker than `np.unique` along an axis."""
    numbers: Array = np.zeros(len(rows))
    for codes in np.nan_to_num(rows, nan=-1).T + 1:
        numbers = np.unique(numbers * (codes.max() + 1) + codes, return_inverse=True)[1]
    return numbers


def groupings_of(x: Frame) -> list[Grouping]:
    """Return the formula's groupings, those with the most groups first."""
    found: dict[frozenset[str], tuple[str, tuple[int, ...], list[Layout]]] = {}
    for special in (each for each in x.layout.specials if each.name in RANDOM):
        options = special.options
        terms = [Term(label, tuple(special.parts[at] for at in term)) for label, term in options["terms"]]
        blocks = [Layout(x.variables, tuple(terms), options["intercept"])]
        if special.name == "||":
            blocks = [Layout(x.variables, (), True)] if options["intercept"] else []
            blocks += [Layout(x.variables, (term,), False) for term in terms]
        for label, crossed in options["groupings"]:
            variables = tuple(special.parts[at][0] for at in crossed)
            key = frozenset(x.variables[index].name for index in variables)
            found.setdefault(key, (label, variables, []))[2].extend(blocks)
    groupings = []
    for label, variables, blocks in found.values():
        codes = x.values[:, variables]
        firsts = np.unique(_numbered(codes), return_index=True)[1]
        groupings.append(Grouping(label, variables, codes[firsts], tuple(blocks)))
    return sorted(groupings, key=lambda each: -len(each.groups))


def check_groupings(groupings: list[Grouping], rows: int, has_residual: bool) -> None:
    """Refuse variances that the rows cannot tell apart, from each other or from the residual's."""
    for each in groupings:
        count, names = len(each.groups), each.names
        if count < 2:
            message = f"`{each.label}` has only one group in the training rows, and a variance needs more."
            raise SlangError(message, "Leave its random term out.")
        if twice := next((name for name in names if names.count(name) > 1), None):
            hint = "Write a second term without its intercept, as in `(1 | g) + (0 + x | g)`."
            raise SlangError(f"Two random terms of `{each.label}` both have `{twice}`.", hint)
        if has_residual and count >= rows:
            message = f"`{each.label}` has a group for each row, so its variance is the residual's."
            raise SlangError(message, "Groups need repeated rows. Leave its random term out.")
        effects = count * int(np.bincount(each.owners).max())
        if effects + has_residual > rows:
            message = f"`{each.label}` has {effects:,} random effects, too many for {rows:,} rows."
            raise SlangError(message, f"Use fewer slopes, as in `(1 | {each.label})`.")
