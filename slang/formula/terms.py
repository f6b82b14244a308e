"""This module expands the right side of a formula into terms, in R's order.

formulaic does the algebra of `*`, `:`, `/` and `^`. It evaluates whatever names it is given as Python, so it
gets generated identifiers and never a user's text. Sums and plain products do not import it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.formula.expansion import Expansion
from slang.formula.special import special_call
from slang.syntax import tree
from slang.syntax.deparse import deparse, quoted_name

Terms = dict[frozenset[int], None]
_ALGEBRA = {"*", ":", "/", "^", "%in%"}


def expand(right: tree.Node, dot: Sequence[str]) -> Expansion:
    """Expand a right side. `.` stands for `dot`, less the columns that group a random term."""
    expander = _Expander(dot)
    terms = sorted((tuple(sorted(term)) for term in expander.terms(right)), key=len)
    random = (node for node in expander.apart if isinstance(node, tree.Chain))
    groups = {name for node in random for name in tree.names_in(node.operands[-1])}
    if groups.intersection(dot):
        return expand(right, [name for name in dot if name not in groups])
    mentioned = tuple(expander.mentioned.values())
    return Expansion(mentioned, tuple(terms), tuple(expander.apart), expander.intercept)


class _Expander:
    """The expander works out the terms of each node, and records the expressions that it meets."""

    def __init__(self, dot: Sequence[str]) -> None:
        self.dot = dot
        self.mentioned: dict[str, tree.Node] = {}
        self.positions: dict[str, int] = {}
        self.apart: list[tree.Node] = []
        self.intercept = True

    def terms(self, node: tree.Node, added: bool = True) -> Terms:
        match node:
            case tree.Name("."):
                return {self._single(tree.Name(name, span=node.span)): None for name in self.dot}
            case tree.Literal(float() as number) if number in (0, 1):
                self.intercept = bool(number) == added
                return {}
            case tree.Literal(str() as text):
                raise SlangError(
                    "A formula takes names without quotes.", f"Write `{text}` in backticks.", node.span
                )
            case tree.Literal():
                raise SlangError("This is not a term.", "Put arithmetic inside `I(...)`.", node.span)
            case tree.Unary("(" | "+", operand):
                return self.terms(operand, added)
            case tree.Unary("-", operand):
                self.terms(operand, not added)
                return {}
            case tree.Chain(operands, operators) if operators[0] in "+-":
                return self._sum(operands, operators, added)
            case tree.Chain(operands, operators) if _ALGEBRA.issuperset(operators):
                _check_crossing(operands, operators, node)
                terms = self.terms(operands[0], added)
                for operator, operand in zip(operators, operands[1:]):
                    terms = self._product(terms, operator, operand, node)
                return terms
        if (special := special_call(node)) and special[0].place != "design":
            if not added:
                raise SlangError(f"`{deparse(node)}` cannot be taken away.", "Join it with `+`.", node.span)
            if node not in self.apart:
                self.apart.append(node)
            return {}
        return {self._single(node): None}

    def _single(self, node: tree.Node) -> frozenset[int]:
        text = quoted_name(node.name) if isinstance(node, tree.Name) else deparse(node)
        self.mentioned.setdefault(text, node)
        return frozenset([self.positions.setdefault(text, len(self.positions))])

    def _sum(self, operands: tuple[tree.Node, ...], operators: tuple[str, ...], added: bool) -> Terms:
        terms: Terms = {}
        for operator, operand in zip(("+", *operators), operands):
            for term in self.terms(operand, added == (operator == "+")):
                if operator == "+":
                    terms[term] = None
                else:
                    terms.pop(term, None)
            _check_size(len(terms), operand)
        return terms

    def _product(self, left: Terms, operator: str, operand: tree.Node, whole: tree.Node) -> Terms:
        if operator == "^":
            return _power(left, operand, whole)
        right = self.terms(operand)
        if not left or not right:
            if self.dot or "." not in tree.names_in(whole):
                message = f"`{deparse(whole)}` crosses a term with an offset, a special term or a constant."
                raise SlangError(message, "Join it with `+`, or put arithmetic inside `I(...)`.", whole.span)
            return left | right if operator in "*/" else {}
        if operator == "%in%":
            operator, right = ":", {frozenset().union(*right): None}
        _check_size(len(left) * len(right), whole)
        made = _algebra(left, operator, right)
        if max(map(len, made)) > limits.VARIABLES_A_TERM:
            message = f"This crosses more variables in one term than the limit of {limits.VARIABLES_A_TERM}."
            raise SlangError(message, "Join predictors with `+`.", whole.span)
        return made


def _power(base: Terms, exponent: tree.Node, whole: tree.Node) -> Terms:
    power = exponent.value if isinstance(exponent, tree.Literal) else None
    if not isinstance(power, float) or not power.is_integer() or power < 1:
        hint = "In a formula `^` crosses terms. For a power, write `I(x^2)`."
        raise SlangError("`^` needs a whole number here.", hint, exponent.span)
    if len(base) == 1 and power > 1:
        note(f"In a formula `{deparse(whole)}` is no power; for that, write `I({deparse(whole)})`.")
    terms, size = base, len(base)
    for order in range(2, min(int(power), len(base)) + 1):
        _check_size(size := size + math.comb(len(base), order), whole)
    for _ in range(1, min(int(power), len(base))):
        terms = _algebra(base, ":", terms)
    return terms


def _algebra(left: Terms, operator: str, right: Terms) -> Terms:
    if len(right) == 1 and operator != "/":
        crossed = dict.fromkeys(term.union(*right) for term in left)
        return crossed if operator == ":" else left | right | crossed

    from formulaic.parser import DefaultOperatorResolver
    from formulaic.parser.types import Factor, OrderedSet, Term

    def generated(terms: Terms) -> OrderedSet[Term]:
        return OrderedSet(
            Term([Factor(f"v{index}", eval_method="lookup") for index in term]) for term in terms
        )

    (rule,) = DefaultOperatorResolver().operator_table[operator]
    made = rule.to_terms(generated(left), generated(right))
    return {frozenset(int(factor.expr[1:]) for factor in term.factors): None for term in made}


def _check_crossing(operands: Sequence[tree.Node], operators: Sequence[str], whole: tree.Node) -> None:
    """Refuse a long `a * b * c` before any term is made, since each new name doubles the terms."""
    if set(operators) == {"*"}:
        names = {operand for operand in operands if isinstance(operand, tree.Name)}
        _check_size(2 ** min(len(names), 30) - 1, whole)


def _check_size(terms: int, node: tree.Node) -> None:
    if terms > limits.TERMS:
        raise SlangError(
            f"This expands to {terms:,} terms or more; the limit is {limits.TERMS:,}.", span=node.span
        )
