import random
import stat
import threading

import numpy as np
import pytest
from support import run_spec

from slang.core.jobs import Outcome
from slang.engine.store.cache import Cache
from slang.models import fitting
from slang.render.json import render_json
from slang.session.session import Session

SPEC = "data(airquality); Ozone ~ . | lm; rpart; knn(k=3:4) | cv(3)"


@pytest.fixture
def fitted(monkeypatch):
    """The names of the learners that get fitted."""
    names, real = [], fitting.fit_variants

    def counting(data, learner, *rest):
        names.append(learner.name)
        return real(data, learner, *rest)

    monkeypatch.setattr(fitting, "fit_variants", counting)
    return names


def test_a_rerun_fits_nothing_and_an_edit_refits_one_model(tmp_path, fitted):
    first = render_json(run_spec(SPEC, cache=tmp_path))
    fitted.clear()
    assert render_json(run_spec(SPEC, cache=tmp_path)) == first
    assert not fitted
    run_spec(SPEC.replace("rpart", "rpart(minsplit=5)"), cache=tmp_path)
    assert set(fitted) == {"rpart"}


def test_a_session_remembers_without_a_disk(fitted):
    session = Session()
    session.run(SPEC)
    fitted.clear()
    session.run(SPEC.replace("lm", "lm; null"))
    assert set(fitted) == {"null"}


def test_an_interrupted_run_resumes(tmp_path, monkeypatch, fitted):
    counting = fitting.fit_variants

    def interrupted(*arguments):
        if len(fitted) == 6:
            raise KeyboardInterrupt
        return counting(*arguments)

    spec = "data(mtcars); mpg ~ wt | lm | cv(10); scores"
    monkeypatch.setattr(fitting, "fit_variants", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_spec(spec, cache=tmp_path, jobs=1)
    monkeypatch.setattr(fitting, "fit_variants", counting)
    run_spec(spec, cache=tmp_path)
    assert len(fitted) == 10


def test_cached_and_fresh_results_agree_under_random_edits(tmp_path):
    chance, rng = random.Random(1), np.random.default_rng(1)
    data = {name: rng.normal(size=40) for name in "abw"} | {"g": rng.choice(list("pqr"), 40)}
    data |= {"y": data["a"] + rng.normal(size=40), "w": np.abs(data["w"])}
    options = {
        "seed": ["seed(1); n <- 2", "seed(2); n <- 2", "seed(1); n <- 3"],
        "formula": ["y ~ a + b", "y ~ a + g", "y ~ I(a^n) + b", "scale(y) ~ a + b", "I(y * n) ~ a * b"],
        "steps": ["", "impute |", 'impute("mean") |', "pca(1) |", "by(g) |"],
        "first": [
            "lm",
            "lm(weights=w)",
            "lm |> clip(0)",
            "lm |> clip(1)",
            "rf(ntree=3)",
            "rf(ntree=c(3, 5))",
        ],
        "second": ["knn(k=2)", "knn(k=2:3)", "tune(knn(k=1:2), cv(2))", "ensemble(knn(k=1), null)"],
        "scheme": ["cv(2)", "cv(3)", "holdout(0.3)", "bootstrap(2)", "resub"],
    }
    chosen = {part: texts[0] for part, texts in options.items()}
    for _ in range(60):
        part = chance.choice([*options, "cell"])
        if part == "cell":
            name = chance.choice("abwy")
            data[name] = data[name].copy()
            data[name][chance.randrange(40)] = chance.choice([1.5, np.nan if name == "a" else 2.5])
        else:
            chosen[part] = chance.choice(options[part])
        spec = "{seed}\n{formula} | {steps} {first}; {second} | {scheme}".format(**chosen)
        assert render_json(run_spec(spec, data, cache=tmp_path)) == render_json(run_spec(spec, data)), spec


def test_a_damaged_entry_is_a_miss(tmp_path):
    first, chance = render_json(run_spec(SPEC, cache=tmp_path)), random.Random(1)
    paths = sorted(tmp_path.iterdir())
    other = paths[0].read_bytes()
    for path in paths:
        content = bytearray(path.read_bytes())
        content[chance.randrange(len(content))] ^= 1
        path.write_bytes(chance.choice([content, content[: len(content) // 2], b"", other]))
    assert render_json(run_spec(SPEC, cache=tmp_path)) == first


def test_it_is_private_and_two_runs_can_share_it(tmp_path):
    folder, outputs = tmp_path / "new", []
    runs = [
        threading.Thread(target=lambda: outputs.append(render_json(run_spec(SPEC, cache=folder))))
        for _ in "ab"
    ]
    for each in runs:
        each.start()
    for each in runs:
        each.join()
    assert outputs == [render_json(run_spec(SPEC))] * 2
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


def test_it_is_bounded_and_keeps_the_latest(tmp_path):
    cache = Cache(tmp_path, size=2**20)
    for index in range(40):
        cache.put(str(index), Outcome(np.full(10_000, index)))
    assert sum(size for _, size, _ in cache.entries()) <= 2**20
    assert cache.get("0") is None
    assert cache.get("39").value[0] == 39


def test_other_code_or_libraries_make_it_miss(tmp_path, monkeypatch):
    Cache(tmp_path).put("key", Outcome(1))
    assert Cache(tmp_path).get("key").value == 1
    monkeypatch.setattr("slang.engine.store.cache.installed_versions", lambda: ["numpy-99.dist-info"])
    assert Cache(tmp_path).get("key") is None


def test_a_folder_that_cannot_be_made_is_no_cache(tmp_path):
    (tmp_path / "file").write_text("")
    assert run_spec(SPEC, cache=tmp_path / "file" / "cache").sections
