import io
import subprocess
import sys
import webbrowser
from pathlib import Path

import pytest

from slang.cli.repl.entries import entries, waits
from slang.cli.repl.shell import Shell
from slang.engine.threads import Threads
from slang.session.session import Session


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    return Shell()


def feed(shell, text):
    return shell.run_stream(io.BytesIO(text.encode()))


def rows(sections):
    return [table.rows() for section in sections if section.shown for table in section.shown.tables]


@pytest.mark.parametrize(
    "text",
    [
        "y ~ .",
        "fit <- y ~ x",
        "head(iris",
        "1 +",
        "iris |>",
        "y ~ . |",
        "y ~ . | lm;",
        "y ~ .\n| pca(2)",
        "x <-",
    ],
)
def test_enter_waits(text):
    assert waits(text)
    assert not waits(text + "\n")


@pytest.mark.parametrize(
    "text", ["y ~ . | lm", "y ~ .\n| lm", "~ . | pca", "1;", "head(1 2", '"open', "?rpart", ":save a(", "# ("]
)
def test_enter_runs(text):
    assert not waits(text)


def test_piped_lines_are_grouped_as_in_a_spec():
    lines = ["", "y ~ .", "# why", "", "  | lm", ":list", "select(x, a", ":b)", "1 +", "2", "3"]
    assert list(entries(lines)) == [
        (2, "y ~ .\n# why\n\n  | lm"),
        (6, ":list"),
        (7, "select(x, a\n:b)"),
        (9, "1 +\n2"),
        (11, "3"),
    ]


def test_a_pipe_gets_no_prompts_and_goes_on_after_an_error():
    text = 'data("iris")\nnonsense\nSpecies ~ .\n  | null\n  | cv(3); scores\n'
    done = subprocess.run(
        [sys.executable, "-m", "slang"], input=text, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2
    assert "stdin:2:1" in done.stderr
    assert "3-fold" in done.stdout
    assert "slang>" not in done.stdout + done.stderr


def test_quit_ends_a_pipe_that_went_well(shell):
    assert feed(shell, "1 + 1\nq()\nnonsense\n") == 0


def test_a_bound_study_is_scored_at_once(shell, capsys, monkeypatch):
    feed(shell, 'data("iris")\nfit <- Species ~ . | null; nb | cv(3)')
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "fit is a study of Species ~ . with null, nb; nb is best, accuracy 0.9" in printed.err
    monkeypatch.setattr(Threads, "execute", lambda *_: pytest.fail("fitted"))
    assert feed(shell, "scores(_)\nconfusion(fit$nb)") == 0


def test_changing_one_model_refits_only_that_one(shell):
    shell.session.cache = None
    backend, fitted = shell.session.runner.backend, []
    execute = backend.execute

    def spy(tasks, *rest):
        parts = [part for task in tasks for part in task.arguments]
        fitted.append({part.name for part in parts if getattr(part, "kind", None) == "model"})
        execute(tasks, *rest)

    backend.execute = spy
    feed(shell, 'data("iris")\na <- Species ~ . | lda; nb | cv(3)\nb <- Species ~ . | lda; nb(1) | cv(3)')
    assert fitted == [{"lda", "nb"}, {"nb"}]


def test_a_stopped_statement_changes_nothing(shell, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    feed(shell, 'data("iris")\nfit <- Species ~ . | null')
    before = dict(shell.session.state.bindings)
    monkeypatch.setattr(Threads, "execute", stop)
    with pytest.raises(KeyboardInterrupt):
        shell.enter("k <- 2\nfit <- Species ~ . | nb\nlater <- 3")
    bindings = shell.session.state.bindings
    assert list(bindings) == [*before, "k"]
    assert all(bindings[name] is before[name] for name in before)
    shell.enter(":save kept.sl")
    assert Path("kept.sl").read_text() == 'data("iris")\nfit <- Species ~ . | null\nk <- 2\n'


def test_a_saved_spec_reproduces_the_session_from_another_folder(shell):
    for folder in ("in", "out"):
        Path(folder).mkdir()
    Path("in/rows.csv").write_text("x,y\n" + "".join(f"{n},{n * n % 11}\n" for n in range(30)))
    Path("in/start.sl").write_text('data("rows.csv"); seed(7)')
    typed = """:run in/start.sl
        y ~ nothing | lm
        file <- "in/rows.csv"
        y ~ x
          | null | cv(3); scores
        read(file) |> filter(x < 3) |> write("few.csv")
        "few.csv" |> head
        head("iris", 1)
        :save out/again.sl"""
    feed(shell, typed)
    Path("few.csv").unlink()
    again = Session(Path("out")).run(Path("out/again.sl").read_text())
    assert not again.errors
    assert len(rows(again.sections)) == 3
    assert rows(again.sections) == rows(shell.shown)
    assert Path("few.csv").exists()


def test_save_replaces_a_file_only_when_told_to(shell, capsys):
    Path("a.sl").write_text("mine")
    assert feed(shell, "x <- 1\n:save a.sl") == 2
    assert ":save! a.sl" in capsys.readouterr().err
    assert Path("a.sl").read_text() == "mine"
    shell.enter(":save! a.sl")
    assert Path("a.sl").read_text() == "x <- 1\n"


@pytest.mark.parametrize("entry", ['write(head(d, 1), "d.csv")', ":save! d.csv", ":report! d.csv"])
def test_data_that_was_read_is_never_replaced(shell, capsys, entry):
    Path("d.csv").write_text("x\n1\n2\n")
    assert feed(shell, f'd <- read("d.csv")\nd\n{entry}') == 2
    assert "may not replace" in capsys.readouterr().err
    assert Path("d.csv").read_text() == "x\n1\n2\n"


def test_the_report_has_all_that_was_shown(shell, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert feed(shell, "head(iris, 1)\nhead(mtcars, 1)\n:report\n:report kept.html") == 0
    (page,) = tmp_path.glob("slang-*/report.html")
    assert opened == [page.as_uri()]
    for html in (page.read_text("utf-8"), Path("kept.html").read_text("utf-8")):
        assert "setosa" in html
        assert "Mazda" in html


def test_list_and_help(shell, capsys):
    assert feed(shell, 'data("iris")\nks <- 1:3\n:list\n?rpart\n?') == 0
    printed = capsys.readouterr().out
    for part in ("ks is c(1, 2, 3).", "`Petal.Width`", "rpart(cp=0.01", "Example:", ":report [FILE]"):
        assert part in printed


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (":sav x", "Did you mean `:save`?"),
        (":save", "needs a file's name"),
        (":save a.sl", "nothing to save"),
        (":save no/a.sl", "no folder"),
        (":run none.sl", "Cannot read `none.sl`"),
        (":report", "Nothing has been shown"),
        ("?rprt", "Did you mean `rpart`?"),
        ("head(iris", "never closed"),
    ],
)
def test_mistakes_are_explained(shell, capsys, entry, message):
    assert feed(shell, entry) == 2
    assert message in capsys.readouterr().err
