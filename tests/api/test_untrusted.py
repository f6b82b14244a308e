import subprocess
import sys
import threading
import time

import pytest

import slang
from slang.data.verbs import VERBS

FIT = "data(iris)\nfit <- Species ~ . | nb | cv(2)\n"
READS = {
    "read": 'read("{}.csv")',
    "data": 'data("{}.csv")',
    "load": 'load("{}.slm")',
    "table argument": 'head("{}.csv")',
    "left_join": 'left_join(iris, "{}.csv", by="Species")',
    "predict": FIT + 'predict(fit, "{}.csv")',
    "holdout": 'data(iris)\nSpecies ~ . | nb | holdout(test="{}.csv")',
    "bound path": 'path <- "{}.csv"\nread(path)',
}
WRITES = {
    "write": 'write(iris, "{}.csv")',
    "write a sheet": 'write(iris, "{}.xlsx")',
    "write a picture": FIT + 'write(roc(fit), "{}.svg")',
    "save": FIT + 'save(fit, "{}.slm")',
}


@pytest.fixture
def inside(tmp_path):
    """A folder with a table and a model, beside one that has the same, and with links to that."""
    for name in ("in", "in-not"):
        (tmp_path / name).mkdir()
        slang.run(FIT + 'save(fit, "old.slm")\nwrite(iris, "old.csv")', files=tmp_path / name)
    (tmp_path / "in/door").symlink_to(tmp_path / "in-not")
    for suffix in (".csv", ".slm", ".svg", ".xlsx"):
        (tmp_path / f"in/link{suffix}").symlink_to(tmp_path / f"in-not/old{suffix}")
    return tmp_path / "in"


def test_every_verb_with_a_path_is_tried():
    assert {verb.name for verb in VERBS.all() if "path" in verb.params} <= {*READS, *WRITES}


@pytest.mark.parametrize("spec", [*READS.values(), *WRITES.values()], ids=[*READS, *WRITES])
def test_files_are_confined(spec, inside, monkeypatch):
    outside = inside.with_name("in-not")
    before = {path: path.stat().st_mtime_ns for path in (outside, *outside.iterdir())}
    monkeypatch.setenv("HOME", str(outside))
    monkeypatch.chdir(outside)
    assert slang.run(spec.format("old"), files=str(inside)).ok
    for name in ("../in-not/old", outside / "old", "door/old", "door/../in-not/old", "link", "~/old"):
        with pytest.raises(slang.SpecError, match="outside the folder"):
            slang.run(spec.format(name), files=inside)
    with pytest.raises(slang.SpecError, match="may not use files"):
        slang.run(spec.format("old"), files=False)
    assert {path: path.stat().st_mtime_ns for path in (outside, *outside.iterdir())} == before


def test_the_folder_itself_is_no_file(inside):
    (inside / "folder.slm").mkdir()
    for name, words in ((".", "names no format"), ("folder.slm", "is a folder")):
        with pytest.raises(slang.SpecError, match=words):
            slang.run(FIT + f'save(fit, "{name}")', files=inside)


def test_a_report_asked_for_later_is_confined_too(inside):
    with pytest.raises(slang.SpecError, match="outside the folder"):
        slang.run(FIT, files=inside).table('predict("link.csv")')


def test_the_time_limit_stops_a_long_fit_and_its_threads():
    workspace = slang.Workspace(time_limit=0.5)
    slang.run("data(iris)\nSpecies ~ . | rf(ntree=2) | cv(2)")  # Compiling cannot be stopped.
    others, started = set(threading.enumerate()), time.monotonic()
    with pytest.raises(slang.RunError, match="time limit") as raised:
        workspace.run("head(iris)\ndata(segment)\nclass ~ . | rf(ntree=20000) | cv(10, repeats=20)")
    for thread in set(threading.enumerate()) - others:
        thread.join(10)
    assert time.monotonic() - started < 5
    assert raised.value.result.names == ["head"]
    assert workspace.run("head(iris)").ok


def test_python_waits_at_exit_for_a_fit_that_cannot_be_stopped():
    code = """if True:
        import time, slang
        from sklearn.dummy import DummyClassifier

        class Deaf(DummyClassifier):
            def fit(self, x, y):
                workspace._session.runner.deadline = 0
                time.sleep(1)
                print("ended")

        slang.register("deaf", Deaf)
        try:
            (workspace := slang.Workspace()).run("data(iris); Species ~ . | deaf | resub")
        except slang.RunError:
            print("stopped")
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["stopped", "ended"]
