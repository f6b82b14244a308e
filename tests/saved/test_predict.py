import io
import subprocess
import sys
from argparse import Namespace

import numpy as np
import pandas as pd
import pytest
import zoo

import slang
from slang.cli import predict
from slang.data.frames import to_pandas


def command(*words):
    return subprocess.run([sys.executable, "-m", "slang", "predict", *words], capture_output=True, text=True)


@pytest.fixture
def rows(tmp_path):
    frame = to_pandas(zoo.rows(350, start=60))
    frame["code"] = [f"{index:03}" for index in range(350)]
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return frame


def test_a_row_for_each_row_with_the_kept_columns(rows, tmp_path):
    done = command(zoo.VERSION_1 / "glm.slm", tmp_path / "rows.csv", "--keep", "code", "--keep", "name")
    found = pd.read_csv(io.StringIO(done.stdout), dtype={"code": str})
    assert list(found.columns[:5]) == ["model", "row", "code", "name", "predicted"]
    assert found["code"].tolist() == rows["code"].tolist()
    assert found["predicted"].tolist() == slang.load(zoo.VERSION_1 / "glm.slm").predict(rows).tolist()
    assert done.returncode == 0 and done.stderr.count("`colour: mauve`") == 1


@pytest.mark.parametrize("name", ["rf", "targets"])
def test_batches_do_not_show(name, rows, tmp_path, monkeypatch):
    for size in (100, 1000):
        monkeypatch.setattr(predict, "BATCH_ROWS", size)
        paths = {"data": str(tmp_path / "rows.csv"), "output": tmp_path / f"{size}.csv"}
        predict.main(
            Namespace(model=zoo.VERSION_1 / f"{name}.slm", keep=["code"], env=False, table=None, **paths)
        )
    assert (tmp_path / "100.csv").read_text() == (tmp_path / "1000.csv").read_text()
    assert set(pd.read_csv(tmp_path / "100.csv")["row"]) == set(range(1, 351))


def test_inputs_are_never_replaced_and_a_failure_writes_nothing(rows, tmp_path):
    data, model = tmp_path / "rows.csv", zoo.VERSION_1 / "glm.slm"
    (tmp_path / "link.csv").symlink_to(data)
    before = data.read_bytes()
    for words, message in [
        ((data, "-o", tmp_path / "link.csv"), "may not replace"),
        ((data, "-o", tmp_path / "out.csv", "--keep", "cod"), "Did you mean `code`?"),
        (("iris", "-o", tmp_path / "out.csv"), "lack `a`"),
    ]:
        done = command(model, *words)
        assert done.returncode == 2 and message in done.stderr
    assert data.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.filterwarnings("ignore:.*unseen in training")
def test_a_loaded_model_takes_rows_in_any_form(rows):
    model = slang.load(zoo.VERSION_1 / "threshold.slm")
    expected = model.predict_proba(rows[:9])
    assert model.classes == [0, 1] and model.predict(rows).dtype == np.int64
    records = rows[:9].to_dict("records")
    assert model.predict_proba(records) == pytest.approx(expected)
    assert np.vstack([model.predict_proba(each) for each in records]) == pytest.approx(expected)
    assert model.predict_proba(rows[:9].assign(idle=[[1]] * 9).iloc[:, ::-1]) == pytest.approx(expected)
    assert model.predict_proba({"a": None, "b": None, "colour": None}).shape == (1, 2)
    assert model.predict_proba(rows.iloc[0]) == pytest.approx(expected[:1])
    assert len(model.predict(rows[:0])) == 0
    assert "mauve" in model.predict_table(rows).attrs["notes"][0]
    with pytest.raises(slang.SpecError, match="lack `a`"):
        model.predict(rows.drop(columns="a"))


@pytest.mark.filterwarnings("ignore:.*unseen in training")
def test_a_loaded_model_is_a_value_of_a_spec(rows):
    model = slang.load(zoo.VERSION_1 / "lm.slm")
    shown = slang.run('predict(m, d, interval="prediction")', values={"m": model, "d": rows}).table()
    assert shown.equals(model.predict_table(rows, "prediction")) and "low" in shown


@pytest.mark.parametrize(("model", "is_filled"), [("lm", True), ("knn", True), ("rpart", False)])
def test_predict_says_which_values_it_fills_in(model, is_filled, tmp_path):
    slang.run(f'data(mtcars); fit <- mpg ~ wt + hp | {model}\nsave(fit, "{tmp_path}/m.slm")')
    spec = f'predict(load("{tmp_path}/m.slm"), data.frame(wt=3, hp=c(100, HP)))'
    assert not slang.run(spec.replace("HP", "120")).notes
    said = " ".join(slang.run(spec.replace("HP", "NA")).notes)
    assert ("stands in for missing values of: `hp`." in said) == is_filled
