import collections
import copy
import sys
import zipfile

import models as fuzzer
import pytest
import zoo

import slang
from slang.data.frames import to_pandas

FOREST = zoo.VERSION_1 / "rf.slm"


def refusal(path):
    with pytest.raises(slang.SpecError) as raised:
        slang.load(path)
    return raised.value.message


def test_a_file_cut_short_or_changed(tmp_path):
    content, path = FOREST.read_bytes(), tmp_path / "m.slm"
    for length in (0, 10, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        assert "cut short" in refusal(path)
    with zipfile.ZipFile(FOREST) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"low"', b'"LOW"'))
    assert "changed after it was saved" in refusal(path)
    assert "Cannot read" in refusal(tmp_path / "absent.slm")


def test_a_newer_file(tmp_path):
    fuzzer.write_signed(tmp_path / "m.slm", *fuzzer.unpacked(FOREST), version=3)
    assert "has format 3" in refusal(tmp_path / "m.slm")


@pytest.mark.parametrize("name", ["builtins:dict", "slang.session.session:Session", "table"])
def test_format_1_makes_only_the_classes_of_models(name, tmp_path):
    fuzzer.write_signed(tmp_path / "m.slm", {"class": name, "fields": {}}, b"")
    assert "is not a part of a model" in refusal(tmp_path / "m.slm")


@pytest.mark.parametrize(
    ("root", "message"),
    [
        ({"tag": "this", "fields": {}}, "needs `this`, which is not installed"),
        ({"tag": "models", "fields": {"newer": 1}}, "needs a version of `models` with the field `newer`"),
        ({"tag": "builtins:dict", "fields": {}}, "a tag is misspelt"),
        ({"tag": "table", "fields": {"columns": {"entries": []}}}, "stands where it does not belong"),
        ({"expression": "a +"}, "damaged: the text of an expression does not parse"),
        ({"expression": "a); (b"}, "damaged: the text of an expression does not parse"),
    ],
)
def test_only_installed_tags_and_whole_expressions_are_made(root, message, tmp_path):
    fuzzer.write_signed(tmp_path / "m.slm", root, b"", version=2)
    assert message in refusal(tmp_path / "m.slm")
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("name", "field", "change", "message"),
    [
        ("boost", "classes", lambda classes: 2**32, "classes"),
        ("lvq", "starts", lambda starts: starts | {"shape": [4]}, "a probability for each class"),
    ],
)
def test_counts_that_do_not_agree_are_refused(name, field, change, message, tmp_path):
    tree, arrays = copy.deepcopy(fuzzer.originals()[name])
    (fields,) = (box[key]["fields"] for box, key in fuzzer.places(tree) if key == "model")
    fields[field] = change(fields[field])
    fuzzer.write_signed(tmp_path / "m.slm", tree, arrays)
    assert message in refusal(tmp_path / "m.slm")


def test_a_tree_that_points_astray_is_refused(tmp_path):
    tree, arrays = copy.deepcopy(fuzzer.originals()["rf"])
    (nodes,) = (box[key] for box, key in fuzzer.places(tree) if key == "nodes")
    arrays[nodes["at"] + 14] = 127
    fuzzer.write_signed(tmp_path / "m.slm", tree, arrays)
    assert "misplaced child" in refusal(tmp_path / "m.slm")


def test_random_edits_are_refused_or_harmless(tmp_path):
    rows = to_pandas(zoo.new_rows())
    outcomes = collections.Counter(fuzzer.attempt(seed, tmp_path / "m.slm", rows)[1] for seed in range(300))
    assert set(outcomes) == {"refused", "predicted"}


@pytest.mark.parametrize(
    ("study", "message"),
    [("Species ~ . | nb; lda", "keeps one model"), ("~ Sepal.Width + Petal.Width | hclust", "not cut")],
)
def test_what_cannot_be_saved_leaves_the_old_file(study, message, tmp_path):
    (tmp_path / "m.slm").write_text("old")
    with pytest.raises(slang.SpecError, match=message):
        slang.run(f'data(iris)\nfit <- {study}\nsave(fit, "m.slm")', files=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
