"""The order of levels, levels that look like slips, and new rows' levels."""

import itertools
import random
import re
from pathlib import Path

import pandas as pd
import pytest
from support import rows_of, run_spec

import slang
from slang.data.collation import levels_and_codes, sorted_levels
from slang.data.numbers import numbers_within
from slang.data.read import read_batches
from slang.data.table import Column, Table
from slang.data.types import conform
from slang.engine.store.slm import load_models
from slang.session.session import Session


def test_levels_sort_as_in_r():
    in_r = [
        "_a",
        "-1",
        "(a)",
        "#1",
        "+1",
        "<20",
        ">5",
        "≤5",
        "$5",
        "€5",
        "10",
        "2",
        "20+",
        "a",
        "A",
        "å",
        "ä",
    ]
    in_r += ["a b", "a-c", "ab", "e", "é", "É", "è", "ez", "Øl", "Oslo", "z"]
    assert list(sorted_levels(random.Random(1).sample(in_r, len(in_r)))) == in_r


def study(cells, name="x", term=None, before="", status=0):
    spec = f"data(d{before})\ny ~ {term or f'`{name}`'} | lm | coef"
    table = Table.of({name: cells, "y": [index % 7 for index in range(len(cells))]})
    output = Session().run(spec, values={"d": table})
    assert output.status == status, output.errors
    return output


@pytest.mark.parametrize("name", ["x", "2021", "a b"])
def test_text_that_is_mostly_numbers_stops_a_study_and_both_hints_work(name):
    cells = [f"{index}.5" + (" p" if index % 4 == 1 else "") for index in range(20)] * 2
    (error,) = study(cells, name, status=2).errors
    assert "`1.5 p` in row 2" in error.message
    as_numbers, as_levels = re.findall(r"`(mutate\(.*?\)\))`", error.hint)
    assert len(rows_of(study(cells, name, before=f" |> {as_numbers}"), "coef")) == 2
    assert len(rows_of(study(cells, name, before=f" |> {as_levels}"), "coef")) == 20


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"] * 5,
        [f"0{index}" for index in range(15)] * 2 + ["K1A"],
        ["A+", "A-", "A", "C", "C++"] * 2,
        [f"Remark number {index}" for index in range(30)] + ["Fine", "fine", "Fine."],
    ],
)
def test_real_levels_and_free_text_do_not_stop_a_study(cells):
    assert len(rows_of(study(cells), "coef")) == len(set(cells))


@pytest.mark.parametrize("slip", ["OSLO", "Oslo.", "Ｏｓｌｏ", "Os\u200blo"])
def test_a_slip_of_a_level_stops_a_study_and_both_hints_work(slip):
    cells = ["Oslo", "Bergen", slip] * 3
    merge, keep = re.findall(r"`(mutate\(.*?\)\))`", study(cells, status=2).errors[0].hint)
    assert len(rows_of(study(cells, before=f" |> {merge}"), "coef")) == 2
    assert len(rows_of(study(cells, before=f" |> {keep}"), "coef")) == 3
    merge = re.findall("`(.*?)`", study(cells, term="as.character(x)", status=2).errors[0].hint)[0]
    assert len(rows_of(study(cells, term=merge), "coef")) == 2


def test_the_number_within_a_text():
    found = numbers_within(["<1", "7.1 p", "12,5 kg", "ca. -3", "<.5", "No.5", "$1,200 a year", "1-2", "?"])
    assert list(found) == pytest.approx([1, 7.1, 12.5, -3, 0.5, 5, 1200, *[float("nan")] * 2], nan_ok=True)


@pytest.mark.parametrize("term", ["x", 'x + I(x == "yes")', "made"])
@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        (["Yes", "Yes", "yes"], [0, 0, 0]),
        (["YES", "oslo."], [0, 1]),
        (["01234", "1.50"], [2, 3]),
        (["1234", "1.5", "Oslo"], [2, 3, 1]),
        (["true"], [4]),
        (["2024-01"], [5]),
    ],
)
def test_a_level_is_matched_with_training_on_every_route(tmp_path, term, batch, expected):
    levels = ["yes", "Oslo", "01234", "1.50", "true", "2024-01"]
    training, new, saved = tmp_path / "train.csv", tmp_path / "new.csv", tmp_path / "m.slm"
    training.write_text("x,y\n" + "".join(f"{level},{y}\n" for y, level in enumerate(levels)) * 4)
    new.write_text("x,y\n" + "".join(f"{level},{y}\n" for level, y in zip(batch, expected)))
    output = run_spec(
        f'data(read("{training}") |> mutate(made = paste(x, "!")))\n'
        f'fit <- y ~ {term} | lm | resub\nsave(fit, "{saved}")\n'
        f'predict(fit, "{new}"); bound <- read("{new}"); predict(fit, bound)\n'
        f'y ~ {term} | lm | holdout(test="{new}"); metrics(mae); scores'
    )
    assert [row["predicted"] for row in rows_of(output, "predict")] == pytest.approx(expected * 2, abs=1e-9)
    assert rows_of(output, "scores")[0]["value"] == pytest.approx(0, abs=1e-9)
    model = slang.load(saved)
    for frame in (pd.DataFrame({"x": batch}), pd.read_csv(new)):
        assert model.predict(frame) == pytest.approx(expected, abs=1e-9)
    (rows,) = read_batches(new, load_models(saved).types)
    assert rows["x"].tolist() == [levels[index] for index in expected]


def test_a_model_of_format_1_matches_levels_with_training():
    models = load_models(Path(__file__).parents[1] / "saved" / "version1" / "lm.slm")
    level = models.types["colour"].levels[0]
    assert conform(Table.of({"colour": [level.upper()]}), models.types)["colour"].tolist() == [level]


def test_levels_that_training_kept_apart_stay_apart():
    like = Table({"x": Column.coded([], ["AA", "Aa"])})
    assert conform(Table.of({"x": ["Aa", "aa", "AA"]}), like)["x"].tolist() == ["Aa", "aa", "AA"]


@pytest.mark.parametrize("letters", ["abAB", "aA1 _\t\n\0\x01\x7f", "aAeéÉæøß \u0301中😀\ud83d"])
@pytest.mark.parametrize("start", ["", "x" * 97])
def test_many_levels_sort_as_a_few_do(letters, start):
    rng = random.Random(2)
    texts = [start + "".join(rng.choices(letters, k=rng.randrange(7))) for _ in range(1500)]
    levels, codes = levels_and_codes(texts)
    assert [levels[code] for code in codes] == texts
    assert len(levels) == len(set(texts))
    assert all(sorted_levels(pair[::-1]) == pair for pair in itertools.pairwise(levels))
