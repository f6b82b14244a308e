"""The package beside this file is built and installed, and then used in processes of their own."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SPEC = """data("rows.pairs")
fit <- y ~ relative(x) | cap | middle(share=c(0, 1)); lm | cv(2); metrics(under); scores; spread
fit
coef(fit$lm)
read("count://3")"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    built = tmp_path_factory.mktemp("built")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built]
    subprocess.run(build, cwd=Path(__file__).with_name("package"), check=True, capture_output=True)
    with zipfile.ZipFile(next(built.glob("*.whl"))) as wheel:
        wheel.extractall(built / "site")
    return built / "site"


@pytest.fixture
def python(site, tmp_path):
    (tmp_path / "rows.pairs").write_text("".join(f"x={x} y={2 * x}\n" for x in range(1, 10)))

    def run(*arguments, site=site, status=0):
        path = os.pathsep.join(filter(None, [site and str(site), os.environ.get("PYTHONPATH")]))
        env = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def tables(python, tmp_path):
    def run(spec, *flags, **options):
        (tmp_path / "spec.sl").write_text(spec)
        document = json.loads(python("-m", "slang", "run", "spec.sl", "--format", "json", *flags, **options))
        return {table["name"]: table["rows"] for table in document["tables"]}

    return run


def test_each_kind_works_on_the_command_line_and_on_a_cluster(tables):
    found = tables(SPEC)
    assert {row["model"]: row["range"] > 4 for row in found["spread"]}["lm"]
    under = {row["model"]: row["value"] for row in found["scores"]}
    assert under["middle(share=0)"] > 0.5 > under["middle(share=1)"]
    assert [row["estimate"] for row in found["coef"]] == pytest.approx([0, 10], abs=1e-9)
    assert [row["n"] for row in found["table"]] == [0, 1, 2]
    assert tables(SPEC, "--no-cache", "--cluster", "local") == found


def test_a_saved_model_needs_its_package_and_nothing_else(tables, python, tmp_path):
    studies = {"learner": "x | middle", "function": "relative(x) | lm", "step": "relative(x) | cap | lm"}
    saves = (f'fit <- y ~ {study}\nsave(fit, "{name}.slm")\n' for name, study in studies.items())
    tables('data("rows.pairs")\n' + "".join(saves))
    (tmp_path / "new.csv").write_text("x\n20\n")
    for name, (answer, lacks) in {
        "learner": (10, "`middle`"),
        "function": (40, "the function `relative`"),
        "step": (18, "`cap`"),
    }.items():
        command = ("-m", "slang", "predict", f"{name}.slm", "new.csv")
        assert float(python(*command).split(",")[-1]) == pytest.approx(answer)
        assert f"needs {lacks}, which is not installed" in python(*command, site=None, status=2)


def test_the_cache_holds_until_the_code_changes(tables, site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    spec = 'data("rows.pairs")\na <- y ~ x | middle\npredict(a, "rows.pairs")\ny ~ relative(x) | lm | coef'

    def run():
        found = tables(spec, site=copy)
        entries = len(list(Path(os.environ["SLANG_CACHE"]).rglob("*.result")))
        return found["predict"][0]["predicted"], round(found["coef"][0]["estimate"]), entries

    first = run()
    assert first[:2] == (10, 0) and first[2] > 0 and run() == first
    code = copy / "gadgets/__init__.py"
    code.write_text(code.read_text().replace("SHIFT = 0", "SHIFT = 1"))
    assert run()[:2] == (11, -10)


def test_entry_points_are_read_only_for_unknown_names_and_broken_ones_harm_no_other(python):
    code = """if True:
        import sys, slang
        from slang.core import plugins
        from slang.session.help import help_text
        assert slang.run('''data(mtcars |> mutate(w = log(wt))); n <- sqrt(4)
        mpg ~ w | by(am) | scale | a = lm |> clip(0); tune(rpart(cp=1:2/9)) | cv(n); metrics(mae)''').ok
        assert not plugins._entry_points.cache_info().misses and "gadgets" not in sys.modules
        assert slang.run("data(mtcars); mpg ~ wt | ols | cv(2)").ok
        error = lambda model, **options: slang.check(f"data(mtcars); {model}", **options)[0]
        assert "`middle`" in error("mpg ~ wt | midle").hint
        assert "at most 1" in error("mpg ~ wt | middle(2)").message
        assert "needs held-out rows" in error("mpg ~ wt | lm | resub; spread").message
        assert "cannot be loaded" in error("mpg ~ wt | broken").message
        assert "Did you mean `numbers`" in error("mpg ~ wt | misspelt").message
        assert "may not read an address" in error('read("count://3")', files=".").message
        assert "middle" in help_text() and "broken" not in help_text() and "a=1" in help_text(".pairs")

        import gadgets
        from slang.extend import check
        check(gadgets.middle, learns=False)
        for name in ("cap", "under", "spread", "relative", "pairs"):
            check(getattr(gadgets, name))
    """
    python("-c", code)
    assert "The quantile to predict" in python("-m", "slang", "help", "middle")
