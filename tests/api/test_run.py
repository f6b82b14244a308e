import datetime
import gc
import json
import pickle
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import slang
from slang.data.table import Table
from slang.syntax import tree

STUDY = "Species ~ . | rpart; nb | cv(3)"


def test_importing_loads_no_library():
    code = "import sys; before = set(sys.modules); import slang; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"slang"}


def test_every_public_name_exists_for_python_and_for_type_checkers():
    with open(slang.__file__) as file:
        source = file.read()
    for name in slang.__all__:
        assert f"from {getattr(slang, name).__module__} import {name} as {name}\n" in source
    assert not hasattr(slang, "nothing")


def test_coefficients_are_rs(cars):
    coef = slang.run("mpg ~ wt + hp | lm | coef", cars).table("coef")
    assert coef["term"].tolist() == ["(Intercept)", "wt", "hp"]
    assert coef["estimate"].tolist() == pytest.approx([37.22727, -3.87783, -0.03177], abs=1e-5)


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, pa.table, lambda each: each.to_dict("list")]
)
def test_any_table_gives_the_command_lines_answer(iris, convert):
    assert slang.run(STUDY, convert(iris)).to_json() == slang.run(f"data(iris); {STUDY}").to_json()


def test_values_are_data_and_never_text(iris, tmp_path):
    sly = '"); write(iris, "out.csv"); ("'
    result = slang.run("filter(d, Species == name)", values={"d": iris, "name": sly}, files=tmp_path)
    assert result.table().empty and not list(tmp_path.iterdir())
    scores = slang.run("Species ~ . | knn(k=k) | cv(3)", iris, {"k": np.array([1, 7])}).table("scores")
    assert set(scores["model"]) == {"knn(k=1)", "knn(k=7)"}


@pytest.mark.parametrize(
    ("value", "cells"),
    [
        (np.float32(2.5), [2.5]),
        (np.array(3), [3]),
        (range(2), [0, 1]),
        ("NA", ["NA"]),
        ([True, None], [True, None]),
        (pd.Series(["b", None]), ["b", None]),
        (datetime.date(2024, 2, 29), ["2024-02-29"]),
    ],
)
def test_kinds_of_value(value, cells):
    rows = json.loads(slang.run("x", values={"x": value}).to_json())["tables"][0]["rows"]
    assert [row["value"] for row in rows] == cells


@pytest.mark.parametrize("value", [object(), [1, "a"], {"a": 1}, np.ones((2, 2)), b"x"])
def test_other_values_are_refused(value):
    with pytest.raises(TypeError, match="`x` must be"):
        slang.run("x", values={"x": value})


def test_a_wrong_spec_raises_with_every_diagnostic(iris):
    with pytest.raises(slang.SpecError) as raised:
        slang.run("seed(2)\nSpecies ~ Petal.Lenght | rpat", iris)
    error = raised.value
    assert [(each.line, each.column) for each in error.diagnostics] == [(2, 11), (2, 26)]
    assert "^^^^" in str(error) and "Did you mean `rpart`?" in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
    assert slang.check(error.source, iris) == error.diagnostics


def test_check_neither_writes_nor_binds(iris, tmp_path):
    workspace = slang.Workspace(files=tmp_path)
    assert workspace.check('x <- 1\nwrite(d, "d.csv")', iris, {"d": iris}) == []
    assert not list(tmp_path.iterdir())
    assert len(workspace.check("x\nd\nSpecies ~ . | nb")) == 3


def test_parse():
    assert slang.parse("a <- b") == (tree.Binding("a", tree.Name("b")),)
    with pytest.raises(slang.SpecError, match="never closed") as raised:
        slang.parse("f(1")
    assert raised.value.diagnostics[0].column == 2


def test_a_failed_model_is_reported_and_the_others_go_on(iris, failing):
    result = slang.run("Species ~ . | failing; nb | cv(3)", iris)
    assert not result.ok and "no luck" in result.errors[0].message and "no luck" in str(result)
    assert result.table("scores").query("model == 'nb'")["value"].min() > 0.9
    with pytest.raises(slang.RunError, match="no luck"):
        result.model("failing")


def test_tables_that_were_not_shown(iris):
    result = slang.run(f"few <- head(iris, 2)\nfit <- {STUDY}", iris)
    assert result.names == [] and len(result.table("few")) == 2
    assert result.table("confusion")["count"].sum() == 300
    assert len(result.table("predict(few)")) == 4
    with pytest.raises(slang.SpecError, match="Did you mean `scores`"):
        result.table("score")


def test_the_last_table_of_a_name_unless_a_line_is_given():
    result = slang.run("head(iris, 1)\nhead(iris, 2)")
    assert (len(result.table("head")), len(result.table("head", line=1))) == (2, 1)


def test_a_workspace_keeps_names_and_a_result_keeps_its_own(iris):
    workspace = slang.Workspace()
    first = workspace.run("fit <- Species ~ . | nb | cv(3)", iris)
    assert workspace.run("confusion(fit)").table()["count"].sum() == 150
    workspace.run("fit <- Species ~ . | lda | cv(3)")
    assert set(first.table("scores")["model"]) == {"nb"}
    assert first.model(study="fit").predict(iris[:1]).tolist() == ["setosa"]


def test_a_files_paths_are_relative_to_it(cars, tmp_path):
    cars.to_csv(tmp_path / "cars.csv", index=False)
    (tmp_path / "a.sl").write_text('read("cars.csv")')
    assert slang.run_file(tmp_path / "a.sl").table().equals(cars)
    with pytest.raises(slang.SpecError, match="Cannot read"):
        slang.run_file(tmp_path / "b.sl")


def test_every_form_of_a_result(iris):
    result = slang.run(STUDY, iris.rename(columns={"Petal.Length": "<b>long"}))
    for text in (result.to_html(), result._repr_html_()):
        assert "&lt;b&gt;long" in text and "<b>long" not in text
    assert result.to_html().startswith("<!doctype html>")
    assert "<b>long" in str(result) and "\x1b" not in str(result) and "## Scores" in result.to_markdown()


def test_options(iris, tmp_path, monkeypatch):
    monkeypatch.setenv("SLANG_CACHE", str(tmp_path / "usual"))
    spec = "seed(5)\nSpecies ~ . | knn | cv(3); predictions"
    plain = slang.run(spec, iris).to_json()
    assert not list(tmp_path.iterdir())
    assert slang.run(spec, iris, seed=6).to_json() != plain
    assert slang.run(spec, iris, seed=5, jobs=1, cache=tmp_path / "own").to_json() == plain
    assert list((tmp_path / "own").rglob("*.result"))


@pytest.mark.parametrize(
    "option", [{"files": None}, {"files": ""}, {"files": 1}, {"jobs": -1}, {"time_limit": 0}, {"seed": 0.5}]
)
def test_doubtful_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        slang.run("1", **option)


@pytest.mark.parametrize("models", ["lm | holdout", "tune(knn(k=c(1, 3))); rpart |> clip(0) | cv(3)"])
def test_a_run_leaves_no_table_for_the_garbage_collector(models):
    def tables():
        return sum(isinstance(each, Table) and len(each) == 32 for each in gc.get_objects())

    spec = f'data("mtcars"); mpg ~ . | {models}; scores'
    slang.run(spec)
    gc.collect()
    gc.disable()
    try:
        before = tables()
        slang.run(spec)
        for thread in threading.enumerate():
            if thread.name == "slang":
                thread.join()
        assert tables() <= before
    finally:
        gc.enable()
