"""The `slang` command, as a process."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SLANG = [sys.executable, "-m", "slang"]
SMALL = "data(mtcars); mpg ~ wt | lm; null | cv(4)"
ENDLESS = "data(census); head(iris, 1); income ~ . | rf(ntree=2000) | cv(10); scores"


def slang(*words, status=0, **options):
    done = subprocess.run([*SLANG, *map(str, words)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def imported(*words):
    lines = subprocess.run(
        [sys.executable, "-X", "importtime", *SLANG[1:], *words], capture_output=True, text=True
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in lines.stderr.splitlines()}


@pytest.mark.parametrize("words", [["--help"], ["run", "-e", "y ~ . | rf("]])
def test_help_and_syntax_errors_import_nothing_heavy(words):
    found = imported(*words)
    assert "argparse" in found
    assert not found & {"numpy", "pandas"}


def test_a_run_imports_only_what_its_plan_uses():
    found = imported("run", "-e", SMALL + "; scores")
    assert "numpy" in found
    assert not found & {"pandas", "sklearn", "numba", "formulaic", "matplotlib", "scipy"}


def test_the_p_values_of_a_small_study_import_nothing_heavy():
    found = imported("run", "-e", 'data("mtcars"); mpg ~ wt | lm; null | scores; coef; glance')
    assert "rich" in found
    assert "scipy" not in found


def test_a_plain_interaction_imports_nothing_heavy():
    found = imported("run", "-e", 'data("mtcars"); mpg ~ wt * hp | lm | scores')
    assert "rich" in found
    assert not found & {"pandas", "scipy"}


def test_results_go_to_standard_output_and_fit_80_columns():
    done = slang("run", "-", input=SMALL)
    assert "★ lm" in done.stdout
    assert not done.stderr
    assert "\x1b" not in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_errors_go_to_standard_error_underlined():
    done = slang("check", "-e", "data(iris)\nSpecies ~ Petal.Lenght | rpart", status=2)
    assert not done.stdout
    assert "          ^^^^^^^^^^^^\n" in done.stderr
    assert "Petal.Length" in done.stderr


@pytest.mark.parametrize(
    "words", [["-e", "f("], ["-e", "nothing"], ["absent.sl"], ["-e", "1", "--jobs", "0"]]
)
def test_json_comes_on_failure_too(words):
    document = json.loads(slang("run", *words, "--format", "json", status=2).stdout)
    assert (document["format"], document["tables"], len(document["errors"])) == (1, [], 1)


def test_json_is_strict():
    document = json.loads(slang("run", "-e", "\nc(1/0, NA, 2)", "--format", "json").stdout)
    assert document["tables"] == [
        {"name": "table", "line": 2, "rows": [{"value": each} for each in (None, None, 2)]}
    ]


def test_paths_are_relative_to_the_spec_and_options_overrule_it(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/own.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + x % 2}\n" for x in range(12)))
    (tmp_path / "other.csv").write_text("x,y\n" + "".join(f"{x},{x * x}\n" for x in range(20)))
    (tmp_path / "in/spec.sl").write_text('data("own.csv"); seed(5)\ny ~ x | lm | cv(k); scores; glance')

    def tables(*words):
        done = slang("run", "in/spec.sl", "--set", "k=3", "--format", "json", *words, cwd=tmp_path)
        return [table["rows"] for table in json.loads(done.stdout)["tables"]]

    own = tables()
    assert own[1][0]["n"] == 12
    assert tables("--data", "other.csv")[1][0]["n"] == 20
    assert tables("--seed", "5") == own != tables("--seed", "6")


def test_a_set_value_is_never_read_as_a_spec():
    done = slang("run", "-e", "x", "--set", 'x=1); write(iris, "a.csv"', "--format", "json")
    assert json.loads(done.stdout)["tables"][0]["rows"] == [{"value": '1); write(iris, "a.csv"'}]


def test_help_comes_from_the_declarations():
    assert "rpart(cp=0.01" in slang("help", "rpart").stdout
    assert "`rpart`" in slang("help", "rpat", status=2).stderr
    assert "ensemble" in slang("help").stdout


def test_the_cache_can_be_skipped_and_cleared():
    folder = Path(os.environ["SLANG_CACHE"])
    slang("run", "-e", SMALL, "--no-cache")
    assert not list(folder.rglob("*.result"))
    slang("run", "-e", SMALL)
    assert list(folder.rglob("*.result"))
    slang("cache", "clear")
    assert not list(folder.rglob("*.result"))


@pytest.mark.parametrize(
    "words", [["run", "-e", SMALL], ["run", "absent.sl", "--format", "json"], ["help"], ["--help"]]
)
def test_a_closed_pipe_ends_quietly(words):
    process = subprocess.Popen([*SLANG, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == (0 if words == ["--help"] else 1)


def test_a_closed_standard_output_is_no_failure(tmp_path):
    slang("run", "-e", 'iris; write(iris, "a.csv")', cwd=tmp_path, preexec_fn=lambda: os.close(1))
    assert (tmp_path / "a.csv").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("format", ["text", "json"])
def test_a_full_disk_is_said_plainly(format):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*SLANG, "run", "-e", SMALL, "--format", format], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr.strip()) == (1, b"Error: No space left on device.")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_end_a_fit_cleanly_however_many_come(stop):
    process = subprocess.Popen(
        [*SLANG, "run", "-e", ENDLESS],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    )
    process.stdout.readline()
    time.sleep(0.5)
    while process.poll() is None:
        process.send_signal(stop)
        time.sleep(0.001)
    errors = process.communicate(timeout=20)[1]
    assert process.returncode == 1
    assert errors.strip().endswith("Error: Stopped.")
    assert "Traceback" not in errors


def test_a_second_signal_ends_tidying_that_hangs():
    program = """if True:
        import time
        from slang.cli import signals
        signals.TIDY_SECONDS = 0.1
        signals.StopHandler(KeyboardInterrupt).install()
        for _ in range(2):
            try:
                print(flush=True)
                time.sleep(60)
            except KeyboardInterrupt:
                pass
    """
    process = subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    for _ in range(2):
        process.stdout.readline()
        process.terminate()
    assert (process.communicate(timeout=20)[1], process.returncode) == (b"Error: Stopped.\n", 1)


def test_watch_runs_again_when_the_spec_is_saved(tmp_path):
    spec = tmp_path / "spec.sl"
    spec.write_text("first <- 1; first")
    command = [*SLANG, "run", spec, "--watch", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert json.loads(process.stdout.readline())["tables"][0]["rows"] == [{"value": 1}]
            spec.write_text("first")
            assert "not defined" in json.loads(process.stdout.readline())["errors"][0]["message"]
        finally:
            process.terminate()
