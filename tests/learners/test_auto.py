from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import make_data, rows_of

from slang.data.table import Table
from slang.models.ensembles import _portfolio, auto
from slang.models.ensembles.blend import blend_weights
from slang.models.folds import InnerFolds
from slang.models.smooth.features import features
from slang.models.smooth.radial import fit_radial
from slang.models.trees.symmetric import Shape, fit_symmetric
from slang.session.session import Session


def run(source, **columns):
    done = Session().run(source, data=Table.of(columns))
    assert not done.errors
    return done


def mixed(rows, classes):
    rng = np.random.default_rng(classes)
    g, x = rng.integers(6, size=rows), rng.normal(size=rows)
    y = np.sin(g) + x + 0.3 * rng.normal(size=rows)
    target = ["abc"[each] for each in np.digitize(y, [0, 1][: classes - 1])] if classes else y
    data = make_data({"g": [f"l{each}" for each in g], "x": x, "y": target}, "y")
    values = np.where(rng.random((rows, 2)) < 0.05, np.nan, data.x.values)
    return replace(data, x=replace(data.x, values=values))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_member_predicts_as_it_did_in_training_and_never_sees_held_out_targets(classes):
    data, held = mixed(200, classes), np.arange(200) < 50
    setup = _portfolio.Setup(InnerFolds(data, (held,)), seed=1)
    members = list(filter(None, _portfolio.members(lambda fit, *given: fit(*given), setup)))
    assert len(members) == 5
    for member in members:
        assert member.model.predict(data.x).values[held] == pytest.approx(member.predicted, abs=2e-3)
    if classes:
        shuffled = replace(data, y=np.where(held, np.roll(data.y, 7), data.y))
        one, other = (
            fit_symmetric(InnerFolds(each, (held,)), Shape(), 1, np.random.default_rng(0))[0]
            .folds[0]
            .leaves[0]
            for each in (data, shuffled)
        )
        assert (one == other).all()


def test_weights_go_to_members_whose_errors_cancel():
    data = mixed(200, 0)
    folds, error = InnerFolds(data, (np.ones(200, bool),)), np.random.default_rng(0).normal(size=200)
    predictions = [data.y + error, data.y - error, data.y + 3]
    assert blend_weights(folds, predictions, np.array([1, 1, 3])) == pytest.approx([0.5, 0.5, 0], abs=0.03)


def test_it_reads_text_dates_and_many_levels_and_says_so():
    rng = np.random.default_rng(0)
    glad, shop, day = rng.integers(2, size=400), rng.integers(70, size=400), rng.integers(900, size=400)
    done = run(
        "y ~ . | auto | holdout(0.25); metrics(r2); scores; members",
        comment=[f"order {at} was {['bad', 'good'][each]}" for at, each in enumerate(glad)],
        shop=[f"s{each}" for each in shop],
        day=np.datetime64("2020-01-06") + day,
        y=2.0 * glad + 2.0 * (day % 7 > 4) + shop % 2,
    )
    assert rows_of(done, "scores")[0]["value"] > 0.85
    assert sum(row["weight"] for row in rows_of(done, "members")) == pytest.approx(1)


def test_time_lets_it_draw_members_until_the_clock_runs_out(monkeypatch):
    drawn, draw = [], _portfolio._drawn
    monkeypatch.setattr(_portfolio, "_drawn", lambda *given: drawn.append(1) or draw(*given))
    monkeypatch.setattr(_portfolio.Setup, "is_late", property(lambda _: len(drawn) >= 6))
    model = _portfolio.fit_portfolio(mixed(60, 2), np.random.default_rng(0), 9)
    assert len(model.tried) >= 10


def test_fits_on_folds_share_the_time_of_the_final_fit(monkeypatch):
    given, fit = [], auto.fit_portfolio
    monkeypatch.setattr(
        auto, "fit_portfolio", lambda data, rng, time: given.append(time) or fit(data, rng, 1e-9)
    )
    rng = np.random.default_rng(0)
    run("y ~ x | auto(time=60) |> calibrate | cv(3); scores; members", x=rng.random(60), y=list("ab" * 30))
    assert Counter(given) == {60: 1, 20: 3, 4: 20}


def test_the_kernel_member_keeps_no_training_row():
    data = make_data(dict(zip("abcy", np.random.default_rng(0).normal(size=(4, 60)))), "y")
    rng = np.random.default_rng(1)
    model, _ = fit_radial(InnerFolds.of(data, 5, rng), np.ones(3), rng, np.inf)
    assert np.abs(features(model.curves, data.x)[:, None] - model.landmarks).max(axis=2).min() > 1e-3


def test_it_keeps_no_text_of_a_column_in_which_some_repeat():
    texts, session = [f"order {at % 50} came late" for at in range(60)], Session()
    session.run("fit <- y ~ . | auto(time=1e-9)", data=Table.of({"text": texts, "y": np.arange(60.0)}))
    assert not session.state.bindings["fit"].fitted().types["text"].levels


def test_short_names_are_not_text():
    done = Session().run('data("mtcars")\nfit <- mpg ~ . | auto\npredict(fit, select(mtcars, -model))')
    assert len(rows_of(done, "predict")) == 32


def test_no_time_at_all_still_gives_a_model():
    data = mixed(100, 3)
    model = _portfolio.fit_portfolio(data, np.random.default_rng(0), 1e-9)
    assert len(model.tried) == 1 and model.predict(data.x).values.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("y", [list("aaaaabbbbbbc"), list("abbbbbbbbbbb"), [1.0] * 11 + [2.0]])
def test_twelve_rows_are_enough(y):
    done = run("y ~ . | auto | resub; scores", x=np.arange(12.0), g=list("uv" * 6), y=y)
    assert np.isfinite(rows_of(done, "scores")[0]["value"])


def test_members_has_the_shares_of_an_ensemble():
    done = run(
        "y ~ x | ensemble(lm, knn, weights=c(1, 3)) | members", x=np.arange(30.0), y=np.arange(30.0) % 7
    )
    assert [(row["member"], row["weight"]) for row in rows_of(done, "members")] == [
        ("lm", 0.25),
        ("knn", 0.75),
    ]
