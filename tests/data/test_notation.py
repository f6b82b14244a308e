"""New rows are read as the training file was, and a test table spells its labels as training does."""

import pandas as pd
import pytest
from support import notes_of, rows_of, run_spec

import slang
from slang.core.errors import SlangError
from slang.data.read import read_batches, read_table
from slang.engine.store.slm import load_models

DATES = [f"0{day}/02/2024" for day in range(1, 4)]
# The options of `read`, the training cells for y = 1, 2, 3, a new cell, and its y.
NOTATIONS = [
    (", na=-200", ["1", "2", "3"], "-200.0", 2),
    (', na="gone"', ["1", "2", "3"], "gone", 2),
    ("", ["617,0", "1234,0", "1851,0"], "1.234", 2),
    (', dec=","', ["617", "1234", "1851"], "1.234", 2),
    ("", ["617.0", "1234.0", "1851.0"], "1,234", 2),
    (', types=c(x="dmy")', DATES, "01/02/2024", 1),
    ("", ["02/13/2024", "02/14/2024", "02/15/2024"], "02/01/2024", -11),
]


def written(path, cells, targets):
    path.write_text("x;y\n" + "".join(f"{x};{y}\n" for x, y in zip(cells, targets)))
    return path


@pytest.mark.parametrize(
    ("verbs", "term"),
    [("", "x"), ("|> filter(y > 0) |> select(z = x, y)", "z"), ("|> mutate(x = x + 1)", "x")],
)
@pytest.mark.parametrize(("options", "cells", "cell", "expected"), NOTATIONS)
def test_new_rows_are_read_as_training_was(tmp_path, options, cells, cell, expected, verbs, term):
    training, saved = written(tmp_path / "train.csv", cells, [1, 2, 3]), tmp_path / "m.slm"
    new = written(tmp_path / "new.csv", [cell], [expected])
    output = run_spec(
        f'data(read("{training}"{options}) {verbs})\nfit <- y ~ {term} | lm | resub\n'
        f'save(fit, "{saved}"); predict(fit, "{new}")\n'
        f'y ~ {term} | lm | holdout(test="{new}"); metrics(mae); scores'
    )
    assert rows_of(output, "predict")[0]["predicted"] == pytest.approx(expected)
    assert rows_of(output, "scores")[0]["value"] == pytest.approx(0, abs=1e-6)
    models = load_models(saved)
    (rows,) = read_batches(new, models.types)
    assert models.predict(rows)["predicted"].values == pytest.approx([expected])
    assert slang.load(saved).predict(pd.DataFrame({"x": [cell]})) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("trained", "clear", "value", "doubtful"),
    [("1,5", "2.5", 2.5, "1.234"), ("13/01/2024", "01/14/2024", "2024-01-14", "01/02/2024")],
)
def test_another_notation_is_read_only_where_no_cell_is_in_doubt(tmp_path, trained, clear, value, doubtful):
    like = read_table(written(tmp_path / "train.csv", [trained], [1]))
    assert read_table(written(tmp_path / "a.csv", [clear], [1]), like=like)["x"].tolist() == [value]
    with pytest.raises(SlangError, match=f"`{doubtful}` .* two ways"):
        read_table(written(tmp_path / "b.csv", [doubtful, clear], [1, 2]), like=like)


def test_a_large_file_keeps_the_decimal_mark_of_training(tmp_path):
    like = read_table(written(tmp_path / "train.csv", ["1,5"], [1]))
    values = range(100_000, 250_000)
    new = written(tmp_path / "new.csv", [f"{value:,}".replace(",", ".") for value in values], values)
    assert read_table(new, like=like)["x"].tolist() == list(values)


def test_numbers_that_a_source_holds_as_numbers_keep_their_value(tmp_path):
    saved, new = tmp_path / "m.slm", tmp_path / "new.jsonl"
    training = written(tmp_path / "train.csv", ["1,0", "2,0", "3,0"], [1, 2, 3])
    run_spec(f'data("{training}"); fit <- y ~ x | lm | resub\nsave(fit, "{saved}")')
    new.write_text('{"x": 1.234}\n{"x": "?"}\n')
    assert read_table(new, like=load_models(saved).types)["x"].tolist() == [1.234, None]
    assert slang.load(saved).predict(pd.DataFrame({"x": [1.234, "?"]})) == pytest.approx([1.234, 2])


@pytest.mark.parametrize("verbs", ["", "|> mutate(y = factor(y))"])
@pytest.mark.parametrize(
    ("trained", "tested", "status"),
    [
        (["<=50K", ">50K"], ["<=50K.", ">50K."], 2),
        (["low", "high"], ["low", "HIGH"], 2),
        (["yes", "no"], ["Yes", "NO"], 0),
        (["01", "02"], ["1", "2.0"], 0),
    ],
)
def test_a_test_table_spells_labels_as_training_does(tmp_path, trained, tested, status, verbs):
    training = written(tmp_path / "train.csv", [1, 9] * 5, trained * 5)
    test = written(tmp_path / "test.csv", [2, 8], tested)
    study = f'y ~ x | knn(k=1) | holdout(test="{test}"); metrics(accuracy); scores'
    output = run_spec(f'data(read("{training}") {verbs})\n{study}', status=status)
    if status:
        assert f"`{tested[1]}`" in output.errors[0].message
    else:
        assert rows_of(output, "scores")[0]["value"] == 1


def test_text_that_is_kept_gets_no_note_about_numbers(tmp_path):
    path = written(tmp_path / "a.csv", ["$5", "free", "ask", "gift"], range(4))
    assert "left out" not in notes_of(run_spec(f'read("{path}")'))
