import json
import subprocess
import sys
from pathlib import Path

import models as fuzzer
import pandas as pd
import pytest
import zoo

from slang.core.tags import TAGS
from slang.engine.store.slm import load_models
from slang.models.candidate import COMPOSITES
from slang.models.foreign import ForeignTransform
from slang.models.learner import LEARNERS
from slang.models.pipeline import Predictor
from slang.models.step import STEPS, Adjustment, Transform
from slang.syntax import tree
from slang.syntax.parser import parse

RELEASED = sorted(Path(__file__).parent.glob("version*/*.slm"))
CANNOT_PREDICT = {
    "apriori",
    "glasso",
    "granger",
    *(f"{name}.test" for name in ("t", "wilcox", "kruskal", "chisq", "fisher")),
}
KEEP_ROWS = {"knn", "knn-number", "svm", "svm-classes", "svm-linear", "hclust", "lof", "gam", "impute-knn"}
KEEP_ROWS |= {"gam-products"}
LOAD_AND_PREDICT = """
import json, sys, zoo
from slang.engine.store.slm import load_models
paths = zoo.Path(sys.argv[1]).iterdir()
print(json.dumps({path.stem: load_models(path).predict(zoo.new_rows()).rows() for path in paths}))
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with the zoo in today's format, and each model's predictions from before it was saved."""
    folder = tmp_path_factory.mktemp("zoo")
    return folder, {name: zoo.save(name, folder) for name in zoo.STUDIES}


def test_every_model_predicts_identically_in_a_new_process(saved):
    folder, before = saved
    command = [sys.executable, "-c", LOAD_AND_PREDICT, folder]
    after = json.loads(
        subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True).stdout
    )
    assert [name for name in before if before[name] != after[name]] == []


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_released_files_still_predict(path):
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    found = load_models(path).predict(zoo.new_rows()).rows()
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), rtol=1e-7, atol=1e-9)


def test_the_zoo_has_every_learner_and_step():
    nodes = [node for spec in zoo.STUDIES.values() for each in parse(spec) for node in tree.walk(each)]
    used = {node.name for node in nodes if isinstance(node, tree.Name | tree.Call)}
    declared = {each.name for shelf in (LEARNERS, COMPOSITES, STEPS) for each in shelf.all()}
    assert declared - used == CANNOT_PREDICT


def test_the_zoo_holds_every_fitted_class(saved):
    def descendants(kind):
        return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}

    STEPS.all(), COMPOSITES.all()
    kinds = {kind for base in (Predictor, Transform, Adjustment) for kind in descendants(base)}
    kinds |= {each.model for each in LEARNERS.all() if each.name not in CANNOT_PREDICT}
    kinds.discard(ForeignTransform)  # It holds a scikit-learn object, which is never saved.
    trees = [fuzzer.unpacked(path)[0] for path in saved[0].iterdir()]
    held = {box[key] for made in trees for box, key in fuzzer.places(made) if key == "tag"}

    def is_held(kind):
        return TAGS.get(kind) in held or any(map(is_held, kind.__subclasses__()))

    assert [kind for kind in kinds if not is_held(kind)] == []


def has_an_array_of_rows(path, count):
    """Whether some array is as long as the training rows, or as the complete ones."""
    places = list(fuzzer.places(fuzzer.unpacked(path)[0]))
    # The held-out errors behind intervals are documented, and hold no value of a row.
    errors = [box["fields"]["errors"] for box, key in places if box[key] == "conformal"]
    sizes = {size for box, key in places if key == "shape" and box not in errors for size in box["shape"]}
    return bool(sizes & {count, count - zoo.rows(count)["b"].missing.sum()})


def test_training_rows_are_kept_only_where_documented(saved, tmp_path):
    training, keeping = zoo.rows(), []
    for path in saved[0].iterdir():
        made, arrays = fuzzer.unpacked(path)
        copied = sum(value.tobytes() in arrays for column in ("a", "y") for value in training[column].values)
        assert "row 1" not in json.dumps(made), path.stem
        if path.stem in KEEP_ROWS:
            continue
        # A median, a knot or a leaf's mean may be one row's value.
        if copied >= 30:
            keeping.append(path.stem)
        elif has_an_array_of_rows(path, 60):
            # A count of nodes can equal the count of rows by chance, but it does not follow that count.
            zoo.save(path.stem, tmp_path, 83)
            if has_an_array_of_rows(tmp_path / path.name, 83):
                keeping.append(path.stem)
    assert keeping == []


def test_kept_rows_are_noticed(saved, tmp_path):
    zoo.save("knn", tmp_path, 83)
    assert has_an_array_of_rows(saved[0] / "knn.slm", 60) and has_an_array_of_rows(tmp_path / "knn.slm", 83)
