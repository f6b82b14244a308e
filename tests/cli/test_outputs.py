"""An output's name must fit its format, no two outputs share one, and `check` refuses what `run` would."""

import os
import subprocess
import sys

import pytest
from support import run_spec

import slang
from slang.cli.repl.shell import Shell
from slang.session.session import Session

SALES = "x,y\n1,2\n"
FIT = "data(mtcars); fit <- mpg ~ wt | lm; null\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds `sales.csv`, which no test may change."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text(SALES)
    yield tmp_path
    assert (tmp_path / "sales.csv").read_text() == SALES


def refused(*words):
    before = set(os.listdir())
    done = subprocess.run([sys.executable, "-m", "slang", *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout, set(os.listdir())) == (2, "", before)
    return done.stderr


@pytest.mark.parametrize("mode", ["check", "run"])
@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('save(fit$lm, "sales.csv")', "End the name in one of `.slm`"),
        ('save(fit$best, "m.pkl")', "End the name in one of `.slm`"),
        ('save(fit$best, "model")', "End the name in one of `.slm`"),
        ('save(fit$best, "link.slm")', "is a link to `sales.csv`"),
        ('write(mtcars, "a.foo")', "no format that a table"),
        ('write(scores(fit), "a.foo")', "no format that a table"),
        ('predictions(fit) |> head |> write("a.xlsx.gz")', "no format that a table"),
        ('write(plot(fit), "a.jpg")', "`.png`"),
        ('write(scores(fit), "a.csv")\nwrite(iris, "./a.csv")', "twice"),
        ('save(fit$lm, "m.slm")\nsave(fit$null, "m.slm")', "twice"),
        ('read("sales.csv") |> write("sales.csv")', "may not replace"),
        ('write(predict(fit$null, "cars.csv"), "cars.csv")', "may not replace"),
        ('write(scores(fit), "pipe.csv")', "not an ordinary file"),
    ],
)
def test_a_spec_is_refused_before_it_writes_anything(source, said, mode):
    os.symlink("sales.csv", "link.slm")
    os.mkfifo("pipe.csv")
    run_spec('write(mtcars, "cars.csv")')
    output = Session().run(f'write(iris, "first.csv")\n{FIT}{source}', mode=mode)
    (error,) = output.errors
    assert output.status == 2 and said in f"{error.message} {error.hint}"
    assert set(os.listdir()) == {"sales.csv", "link.slm", "pipe.csv", "cars.csv"}


def test_a_name_known_only_after_fitting_is_not_written_twice():
    late = 'name <- paste(head(scores(fit$lm), 1)$model, ".csv", sep="")\n'
    output = run_spec(f'{FIT}{late}write(iris, "lm.csv")\nwrite(mtcars, name)', status=2)
    assert "twice" in output.errors[0].message
    assert "Species" in slang.run('read("lm.csv")').table()


def test_endings_may_be_in_capitals_and_a_later_run_may_write_again():
    for _ in range(2):
        run_spec(f'{FIT}save(fit$lm, "M.SLM")\nwrite(iris, "a.CSV.gz")')
    assert set(os.listdir()) == {"sales.csv", "M.SLM", "a.CSV.gz"}


def test_a_spec_does_not_replace_itself(folder):
    (folder / "spec.txt").write_text('write(iris, "spec.txt")')
    assert "may not replace" in refused("run", "spec.txt")


def test_the_page_is_refused_before_the_run(folder):
    spec = 'write(iris, "first.csv")'
    assert "`.html`" in refused("run", "-e", spec, "--html", "sales.csv")
    assert "no folder" in refused("run", "-e", spec, "--html", "absent/page.html")
    (folder / "spec.html").write_text(spec)
    assert "may not replace" in refused("run", "spec.html", "--html", "spec.html")


def test_predictions_are_written_only_as_a_table(folder):
    run_spec(f'{FIT}save(fit$lm, "m.slm")\nsave(fit$null, "other.slm")')
    kept = (folder / "other.slm").read_bytes()
    assert "no format that a table" in refused("predict", "m.slm", "mtcars", "-o", "other.slm")
    assert (folder / "other.slm").read_bytes() == kept


def test_the_repl_forces_no_file_of_another_format(capsys):
    shell = Shell()
    for entry in ('write(iris, "a.csv")', 'read("a.csv")', 'write(mtcars, "a.csv")'):
        shell.enter(entry)
    assert shell.status == 0
    for entry, ending in ((":save! sales.csv", "`.sl`"), (":report! sales.csv", "`.html`")):
        shell.enter(entry)
        assert ending in capsys.readouterr().err


def test_python_saves_a_model_only_as_one(folder):
    model = slang.run(FIT).model("lm")
    os.symlink("sales.csv", "link.slm")
    for path in ("sales.csv", folder / "m.onnx", "link.slm"):
        with pytest.raises(slang.SpecError, match="no format that a model"):
            model.save(path)
