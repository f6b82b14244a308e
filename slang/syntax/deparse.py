"""This module turns a tree back into text, spelt as R spells it. Coefficients get their names here."""

from __future__ import annotations

import math
import re

from slang.core.params import spelled
from slang.syntax import tree

_TIGHT = {"^", "/", ":", "%%", "%/%"}
_NO_NAME = re.compile(r"\.[0-9]|(TRUE|FALSE|NA)$")
_PLAIN = re.compile(r"[\w.]+")


def quoted_name(name: str) -> str:
    plain = name.replace(".", "_").isidentifier() and not _NO_NAME.match(name)
    return name if plain else f"`{name}`"


def title(node: tree.Node) -> str:
    """Return what a variable is called in a report. A column has its own name, with no backticks."""
    return node.name if isinstance(node, tree.Name) else deparse(node)


def deparse(node: tree.Node, exact: bool = False) -> str:
    """Return a tree's text. R's spelling rounds numbers; `exact` text parses back to an equal tree."""

    def text(part: tree.Node) -> str:
        return deparse(part, exact)

    quoted = _exact_name if exact else quoted_name
    match node:
        case tree.Literal(float() as number):
            return _exact_number(number) if exact else _number(number)
        case tree.Literal(value):
            return spelled(value)
        case tree.Name(name):
            return quoted(name)
        case tree.Argument(str() as name, value) if exact and not _PLAIN.fullmatch(name):
            return f"{spelled(name)} = {text(value)}"  # Quotes take any name, and backticks do not.
        case tree.Argument(name, value):
            return f"{quoted(name)} = {text(value)}" if name else text(value)
        case tree.Call(name, arguments):
            return f"{quoted(name) if exact else name}({', '.join(map(text, arguments))})"
        case tree.Unary(operator, operand):
            return f"({text(operand)})" if operator == "(" else operator + text(operand)
        case tree.Chain(operands, operators):
            joints = ["", *(each if each in _TIGHT else f" {each} " for each in operators)]
            return "".join(joint + text(operand) for joint, operand in zip(joints, operands))
        case tree.Pipe(stages):
            return " |> ".join(map(text, stages))
        case tree.Pick(source, key):
            return f"{text(source)}[[{text(key)}]]"
        case tree.Formula(left, right):
            return f"{text(left) if left else ''} ~ {text(right)}".strip()
        case tree.Study(formula, stages):
            return " | ".join([text(formula), *("; ".join(map(text, stage)) for stage in stages)])
        case tree.Binding(name, value):
            return f"{quoted(name)} <- {text(value)}"
    return "..."


def _number(value: float) -> str:
    """Spell a number as R does, in scientific notation when that is shorter."""
    plain = f"{value:.15g}"
    return min(plain, re.sub(r"\.?0*e", "e", f"{value:.14e}"), key=len)


def _exact_number(value: float) -> str:
    # `Inf` is a name, which a column may have too.
    return "1e999" if value == math.inf else repr(value).removesuffix(".0")


def _exact_name(name: str) -> str:
    return quoted_name(name) if _PLAIN.fullmatch(name) else f"`{name}`"
