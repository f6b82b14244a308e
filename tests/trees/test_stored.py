"""Packed trees made from outside, and trees whose arrays were edited."""

from dataclasses import fields, replace

import numpy as np
import pytest
from support import fit, make_data

from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.data.table import Column
from slang.models.trees.layouts.packed import ABOVE, IN_LIST, IN_MASK, LEAF, MASK_LEVELS
from slang.models.trees.packed import PackedTrees


def packed_tree(variables, children, numbers, subsets, outputs=1, output=0):
    """One tree from arrays with an entry for each node, the root first.

    A leaf has variable -1, and adds its number to `output`. Any other node sends a row to
    `children[node] + 1` if its level is in `subsets[node]` or, without such an entry, if its value is
    above the node's number; else to `children[node]`.
    """
    variables = np.asarray(variables, np.int64)
    splits = np.asarray(children, np.int64) << 32 | variables << 2 | ABOVE
    links = np.where(variables < 0, output << 32 | LEAF, splits)
    nodes = np.column_stack([np.array(numbers, np.float64).view(np.int64), links])
    levels = []
    for node, subset in subsets.items():
        listed = sorted(set(map(int, subset)))
        if max(listed, default=0) < MASK_LEVELS:
            nodes[node] = sum(1 << level for level in listed), links[node] - ABOVE + IN_MASK
        else:
            nodes[node] = len(levels) << 32 | len(levels) + len(listed), links[node] - ABOVE + IN_LIST
            levels += listed
    starts = np.array([[0, 0], [len(nodes), len(levels)]], np.int64)
    return PackedTrees(nodes, np.array(levels, np.int32), starts, outputs)


@pytest.mark.parametrize("copies", [1, 40])
def test_packed_trees_from_plain_arrays(copies):
    by_number = packed_tree([0, -1, -1], [1, 0, 0], [2.0, 1, 2], {}, outputs=2)
    by_mask = packed_tree([1, -1, -1], [1, 0, 0], [0, 10, 20], {0: [0, 62]}, outputs=2, output=1)
    by_list = packed_tree([1, -1, -1], [1, 0, 0], [0, 100, 200], {0: [500, 62]}, outputs=2, output=1)
    trees = PackedTrees.concat([by_number, by_list, by_mask, by_list])
    trees.validate(2)
    values = np.tile([[2, 0], [2.5, 62], [np.nan, np.nan], [-1, 500], [3, 64]], (copies, 1))
    first, every = trees.sums(values, [1, 4])
    assert first.tolist() == [[1, 0], [2, 0], [1, 0], [1, 0], [2, 0]] * copies
    assert every[:, 1].tolist() == [220, 420, 210, 410, 210] * copies


@pytest.fixture(scope="module")
def data():
    rows = read_table(bundled_path("census")).take(slice(400)).select(["age", "relationship", "income"])
    return make_data(rows.with_columns({"g": Column(np.arange(400.0) % 100).as_factor()}), "income")


def edited(model, holder, name, change):
    tree = getattr(model, holder)
    return replace(model, **{holder: replace(tree, **{name: change(getattr(tree, name).copy())})})


def setting(index, value):
    def change(array):
        array[index] = value
        return array

    return change


@pytest.mark.parametrize(
    ("learner", "holder", "name", "index", "value"),
    [
        ("rpart", "tree", "nodes", (0, 2), 10**6),
        ("rpart", "tree", "nodes", (2, 2), 1),
        ("rpart", "tree", "nodes", (0, 1), 10**6),
        ("rpart", "tree", "nodes", (0, 3), -1),
        ("rpart", "tree", "rules", (0, 2), 3),
        ("rpart", "tree", "rules", (0, 0), -1),
        ("rpart", "tree", "rules", (0, 3), 7),
        ("rpart", "tree", "levels", 0, 10**6),
        ("c45", "tree", "nodes", (0, 0), 3),
        ("c45", "tree", "nodes", (0, 1), 0),
        ("c45", "tree", "nodes", (0, 2), 10**6),
        ("c45", "tree", "counts", 0, 0),
        ("rf", "trees", "nodes", (0, 1), 1),
        ("rf", "trees", "nodes", (0, 1), 10**6 << 32 | 1),
        ("rf", "trees", "nodes", (0, 1), 1 << 32 | 3 << 2 | 1),
        ("rf", "trees", "nodes", (0, 1), 2 << 32),
        ("rf", "trees", "nodes", 0, (10**6, 1 << 32 | 3)),
        ("rf", "trees", "starts", (1, 0), 0),
        ("rf", "trees", "starts", (1, 1), -1),
    ],
)
def test_bad_references_are_refused(data, learner, holder, name, index, value):
    model = fit(learner, data, **{"rf": {"ntree": 3}, "c45": {"unpruned": True}}.get(learner, {}))
    model.validate(3)
    with pytest.raises(ValueError, match="a tree has"):
        edited(model, holder, name, setting(index, value)).validate(3)


@pytest.mark.parametrize(("learner", "holder"), [("rpart", "tree"), ("c45", "tree"), ("rf", "trees")])
def test_arrays_of_the_wrong_form_are_refused(data, learner, holder):
    model = fit(learner, data)
    names = [field.name for field in fields(getattr(model, holder)) if field.name != "outputs"]
    for name in names:
        for change in (lambda a: a[:-1], lambda a: a[None], lambda a: a.astype(np.float32)):
            with pytest.raises(ValueError, match="a tree has"):
                edited(model, holder, name, change).validate(3)
