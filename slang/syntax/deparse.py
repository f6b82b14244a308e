"""A tree as text, spelt as R spells it. This is where coefficients get their names."""

from __future__ import annotations

import re

from slang.params import spelled
from slang.syntax import tree

_TIGHT = {"^", "/", ":", "%%", "%/%"}


def quoted_name(name: str) -> str:
    plain = name.replace(".", "_").isidentifier() and not re.match(r"\.[0-9]|(TRUE|FALSE|NA)$", name)
    return name if plain else f"`{name}`"


def title(node: tree.Node) -> str:
    """What a variable is called in a report: a column's own name, with no backticks."""
    return node.name if isinstance(node, tree.Name) else deparse(node)


def deparse(node: tree.Node) -> str:
    match node:
        case tree.Literal(float() as number):
            return _number(number)
        case tree.Literal(value):
            return spelled(value)
        case tree.Name(name):
            return quoted_name(name)
        case tree.Argument(name, value):
            return f"{quoted_name(name)} = {deparse(value)}" if name else deparse(value)
        case tree.Call(name, arguments):
            return f"{name}({', '.join(map(deparse, arguments))})"
        case tree.Unary(operator, operand):
            return operator + deparse(operand) + ")" * (operator == "(")
        case tree.Chain(operands, operators):
            joints = ["", *(each if each in _TIGHT else f" {each} " for each in operators)]
            return "".join(joint + deparse(operand) for joint, operand in zip(joints, operands))
        case tree.Pipe(stages):
            return " |> ".join(map(deparse, stages))
        case tree.Pick(source, key):
            return f"{deparse(source)}[[{deparse(key)}]]"
        case tree.Formula(left, right):
            return f"{deparse(left) if left else ''} ~ {deparse(right)}".strip()
        case tree.Study(formula, stages):
            return " | ".join([deparse(formula), *("; ".join(map(deparse, stage)) for stage in stages)])
        case tree.Binding(name, value):
            return f"{quoted_name(name)} <- {deparse(value)}"
    return "..."


def _number(value: float) -> str:
    """R takes scientific notation when it is shorter."""
    plain = f"{value:.15g}"
    return min(plain, re.sub(r"\.?0*e", "e", f"{value:.14e}"), key=len)
