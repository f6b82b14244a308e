"""A full disk or a signal in the middle of a write leaves the folder as it was."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from support import run_spec

SLANG = [sys.executable, "-B", "-m", "slang"]
RUN = ["run", "--no-cache", "-e"]
WRITERS = {
    "out.csv": [*RUN, 'write(iris, "out.csv")'],
    "out.xlsx": [*RUN, 'write(iris, "out.xlsx")'],
    "out.slm": [*RUN, 'data(iris); save(Species ~ . | knn, "out.slm")'],
    "out.html": [*RUN, "head(iris)", "--html", "out.html"],
    "out.json": ["predict", "m.slm", "iris", "-o", "out.json"],
}


def start(words, folder, before):
    options = {"cwd": folder, "env": os.environ | {"TMPDIR": str(folder)}, "preexec_fn": before}
    return subprocess.Popen(
        [*SLANG, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk(name, tmp_path):
    run_spec('data(iris); save(Species ~ . | nb, "m.slm")', folder=tmp_path)
    (tmp_path / name).write_text("older")
    process = start(WRITERS[name], tmp_path, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert f"Cannot write `{name}`" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert set(os.listdir(tmp_path)) == {"m.slm", name}
    assert (tmp_path / name).read_text() == "older"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal(sent, tmp_path):
    words = [*RUN, 'write(left_join(select(census, age), head(census, 5000), by=age), "out.json")']
    process = start(words, tmp_path, lambda: signal.signal(sent, signal.SIG_DFL))
    while process.poll() is None and not os.listdir(tmp_path):
        time.sleep(0.01)
    process.send_signal(sent)
    assert process.communicate(timeout=60)[1] == "Error: Stopped.\n"
    assert (process.returncode, os.listdir(tmp_path)) == (1, [])
