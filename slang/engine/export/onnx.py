"""This module spells a translated model as an ONNX graph, in double precision."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from slang.core.errors import SlangError, listing
from slang.core.version import __version__
from slang.engine.export.graph import Split, Value, in_order, refusal
from slang.engine.export.predictors import outputs
from slang.engine.results.fitted import FittedModel

ML = "ai.onnx.ml"
OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    ">": "Greater",
    ">=": "GreaterOrEqual",
    "=": "Equal",
    "and": "And",
    "or": "Or",
    "missing": "IsNaN",
    "abs": "Abs",
    "exp": "Exp",
    "floor": "Floor",
    "ln": "Log",
    "power": "Pow",
    "sin": "Sin",
    "sqrt": "Sqrt",
}
BRANCH_LEQ, BRANCH_MEMBER = 0, 6


def serialised(model: FittedModel) -> bytes:
    """Return a model with an input for each column of the training file that it needs."""
    wanted, types = outputs(model), model.recipe.file_types(model.types).columns
    if not types:
        raise refusal("A model that reads no column")
    if taken := [name for name in types if name in wanted or name.startswith("slang:")]:
        raise SlangError(f"The graph needs the name {listing(taken)} for itself.", "Rename the column.")
    writer = _Writer(next(iter(types)))
    for value in in_order(wanted.values()):
        writer.names[value] = writer.spelled(value)
    results = {name: writer.for_each_row(value) for name, value in wanted.items()}
    if model.classes:
        positions = _tensor(range(len(model.classes)))
        results["predicted"] = writer.add(
            "LabelEncoder",
            results["predicted"],
            domain=ML,
            keys_tensor=positions,
            values_strings=model.classes,
        )

    def described(name: str, is_text: bool) -> Any:
        return helper.make_tensor_value_info(
            name, TensorProto.STRING if is_text else TensorProto.DOUBLE, ["N"]
        )

    graph = helper.make_graph(
        [*writer.nodes, *(helper.make_node("Identity", [own], [name]) for name, own in results.items())],
        model.formula,
        [described(name, like.kind == "factor") for name, like in types.items()],
        [described(name, name == "predicted" and bool(model.classes)) for name in results],
    )
    versions = [helper.make_opsetid("", 21), helper.make_opsetid(ML, 5)]
    about = {"producer_name": "slang", "producer_version": __version__, "ir_version": 10}
    return helper.make_model(graph, opset_imports=versions, **about).SerializeToString()


def _tensor(values: Any, kind: type = np.float64) -> TensorProto:
    return numpy_helper.from_array(np.array(list(values), kind))


class _Writer:
    """A writer gathers the nodes of a graph. `names` has the name of each value's result."""

    def __init__(self, first_input: str) -> None:
        self.nodes: list[Any] = []
        self.names: dict[Value, str] = {}
        self.rows = self.add("Shape", first_input)

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"slang:{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def for_each_row(self, value: Value) -> str:
        return self.add("Expand", self.names[value], self.rows)

    def _constant(self, number: float, kind: type = np.float64) -> str:
        return self.add("Constant", value=_tensor([number], kind))

    def _looked_up(self, keys: str, values: Any, other: float, **attributes: Any) -> str:
        attributes |= {"values_tensor": _tensor(values), "default_tensor": _tensor([other])}
        return self.add("LabelEncoder", keys, domain=ML, **attributes)

    def spelled(self, value: Value) -> str:
        parts = [self.names[each] for each in value.inputs]
        match value.op:
            case "constant":
                return self._constant(value.detail)
            case "column":
                return value.detail[0]
            case "level" if value.detail[0].op == "column":
                text, codes = value.detail
                return self._looked_up(text.inputs[0], codes.values(), np.nan, keys_strings=list(codes))
            case "level" | "length":
                raise refusal(
                    "In ONNX, a function of text such as `substr` or `tolower`", "Or save it as `.sql`."
                )
            case "no text":
                name, *given = value.detail.inputs
                texts = sorted({"", *given})
                marks = self._looked_up(name, [1] * len(texts), 0, keys_strings=texts)
                return self.add("Cast", marks, to=TensorProto.BOOL)
            case "recode":
                new, other = value.detail
                return self._looked_up(parts[0], new.values(), other, keys_tensor=_tensor(new))
            case "choose":
                result = parts.pop()
                while parts:
                    then = parts.pop()
                    result = self.add("Where", parts.pop(), then, result)
                return result
            case "trees":
                return self._trees(value.inputs, value.detail)
        if len(parts) == 1:
            return self.add(OPERATORS[value.op], *parts)
        return functools.reduce(functools.partial(self.add, OPERATORS[value.op]), parts)

    def _trees(self, variables: Sequence[Value], trees: list[Split]) -> str:
        splits, leaves, members = list(trees), list[float](), list[float]()
        lists: dict[str, list[Any]] = defaultdict(list)
        for each in splits:  # The list grows as the trees are walked, level by level.
            is_set = isinstance(each.test, tuple)
            members += [*(each.test or [-1]), np.nan] if isinstance(each.test, tuple) else []
            for side, child in zip(("true", "false"), (each.yes, each.no) if is_set else (each.no, each.yes)):
                kept: list[Any] = splits if isinstance(child, Split) else leaves
                lists[f"nodes_{side}nodeids"].append(len(kept))
                lists[f"nodes_{side}leafs"].append(int(kept is leaves))
                kept.append(child)
            lists["nodes_featureids"].append(each.variable)
            lists["nodes_missing_value_tracks_true"].append(int(each.missing_is_yes == is_set))
        are_sets = [isinstance(each.test, tuple) for each in splits]
        axis = self._constant(1, np.int64)
        columns = [self.add("Unsqueeze", self.for_each_row(each), axis) for each in variables]
        sums = self.add(
            "TreeEnsemble",
            self.add("Concat", *columns, axis=1),
            domain=ML,
            n_targets=1,
            tree_roots=list(range(len(trees))),
            nodes_modes=_tensor(np.where(are_sets, BRANCH_MEMBER, BRANCH_LEQ), np.uint8),
            nodes_splits=_tensor(0 if is_set else each.test for each, is_set in zip(splits, are_sets)),
            membership_values=_tensor(members) if members else None,
            leaf_targetids=[0] * len(leaves),
            leaf_weights=_tensor(leaves),
            **lists,
        )
        return self.add("Squeeze", sums, axis)
