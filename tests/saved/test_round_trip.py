import json
import subprocess
import sys
from pathlib import Path

import models as fuzzer
import pandas as pd
import pytest
import zoo

from slang.composites import COMPOSITES
from slang.learners import LEARNERS
from slang.plan.pipeline import Predictor
from slang.steps import STEPS, Adjustment, Transform
from slang.store.slm import load_models
from slang.syntax import tree
from slang.syntax.parser import parse

CANNOT_PREDICT = {"apriori", "glasso"}
KEEP_ROWS = {"knn", "knn-number", "svm", "svm-classes", "svm-linear", "hclust", "lof", "gam", "impute-knn"}
LOAD_AND_PREDICT = """
import json, sys, zoo
from slang.store.slm import load_models
paths = zoo.Path(sys.argv[1]).iterdir()
print(json.dumps({path.stem: load_models(path).predict(zoo.new_rows()).rows() for path in paths}))
"""


def test_every_model_predicts_identically_in_a_new_process(tmp_path):
    before = {name: zoo.save(name, tmp_path) for name in zoo.STUDIES}
    command = [sys.executable, "-c", LOAD_AND_PREDICT, tmp_path]
    after = json.loads(
        subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True).stdout
    )
    assert [name for name in before if before[name] != after[name]] == []


@pytest.mark.parametrize("name", zoo.STUDIES)
def test_version_1_files_still_predict(name):
    expected = json.loads((zoo.VERSION_1 / "predictions.json").read_text())[name]
    found = load_models(zoo.VERSION_1 / f"{name}.slm").predict(zoo.new_rows()).rows()
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), rtol=1e-7, atol=1e-9)


def test_the_zoo_has_every_learner_and_step():
    nodes = [node for spec in zoo.STUDIES.values() for each in parse(spec) for node in tree.walk(each)]
    used = {node.name for node in nodes if isinstance(node, tree.Name | tree.Call)}
    declared = {each.name for shelf in (LEARNERS, COMPOSITES, STEPS) for each in shelf.all()}
    assert declared - used == CANNOT_PREDICT


def test_version_1_files_hold_every_fitted_class():
    def descendants(kind):
        return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}

    STEPS.all(), COMPOSITES.all()
    kinds = {kind for base in (Predictor, Transform, Adjustment) for kind in descendants(base)}
    kinds |= {each.model for each in LEARNERS.all() if each.name not in CANNOT_PREDICT}
    held = {
        box[key]
        for made, _ in fuzzer.originals().values()
        for box, key in fuzzer.places(made)
        if key == "class"
    }

    def is_held(kind):
        return f"{kind.__module__}:{kind.__name__}" in held or any(map(is_held, kind.__subclasses__()))

    assert [kind for kind in kinds if not is_held(kind)] == []


@pytest.mark.parametrize("name", zoo.STUDIES)
def test_training_rows_are_kept_only_where_documented(name):
    made, arrays = fuzzer.unpacked(zoo.VERSION_1 / f"{name}.slm")
    sizes = {size for box, key in fuzzer.places(made) if key == "shape" for size in box[key]}
    training = zoo.rows()
    copied = sum(value.tobytes() in arrays for column in ("a", "y") for value in training[column].values)
    assert "row 1" not in json.dumps(made)
    if name not in KEEP_ROWS:
        # 53 rows are complete. A median, a knot or a leaf's mean may be one row's value.
        assert not sizes & {53, 60} and copied < 30
