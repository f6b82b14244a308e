from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data

from slang.core.declaration import keywords
from slang.core.notes import collecting
from slang.models.folds import InnerFolds
from slang.models.missing import typical
from slang.models.trees.boost import boost
from slang.models.trees.boost_fit import Boosting


def test_without_bagging_it_agrees_with_gbm(cars):
    model = fit("gbm", cars, bag_fraction=1, n_minobsinnode=3, interaction_depth=2, n_trees=30)
    expected = [20.4553416, 20.4553416, 22.2599243, 20.4553416, 17.0809181]
    assert model.predict(cars.x).values[:5] == pytest.approx(expected, abs=1e-3)
    importance = model.importance()
    assert importance["variable"].tolist() == ["wt", "cyl", "hp"]
    assert importance["importance"].values == pytest.approx([53.6982927, 31.4338340, 14.8678733], abs=0.01)


def test_one_split_can_part_any_levels_of_a_factor():
    levels = np.arange(2000) % 70
    y = np.random.default_rng(0).permutation(70)[levels] % 2 * 10.0
    data = make_data({"f": [f"level {each}" for each in levels], "y": y}, "y")
    model = fit("boost", data, n_trees=1, shrinkage=1, bag_fraction=1)
    assert model.predict(data.x).values == pytest.approx(y, abs=0.5)


def test_each_size_of_a_sweep_equals_that_size_alone(iris, capfd):
    params = keywords(boost.defaults() | {"n.trees": (30, 1, 7), "interaction.depth": 3})
    variants = boost.run(iris, np.random.default_rng(1), **params)
    for size, together in zip((30, 1, 7), variants[0].predict_together(variants, iris.x)):
        alone = fit("boost", iris, n_trees=size, interaction_depth=3)
        assert (together.values == alone.predict(iris.x).values).all()
    assert capfd.readouterr() == ("", "")


def test_a_small_table_gets_smaller_leaves_and_a_note(cars):
    with collecting() as notes:
        model = fit("gbm", cars)
    assert "smaller leaves" in notes[0].message
    assert np.std(model.predict(cars.x).values - cars.y) < 0.5 * cars.y.std()


def test_damaged_trees_are_caught(cars):
    model = fit("boost", cars)
    model.validate(3)
    for damage in [{"variables": model.trees.variables + 3}, {"sizes": model.trees.sizes + 1}]:
        with pytest.raises(ValueError, match="boost"):
            replace(model, trees=replace(model.trees, **damage)).validate(3)


def held_out_r2(columns, **params):
    data = make_data(columns, "y")
    train, test = data.take(np.arange(len(data) // 5, len(data))), data.take(np.arange(len(data) // 5))
    return 1 - np.mean((fit("boost", train, **params).predict(test.x).values - test.y) ** 2) / test.y.var()


@pytest.mark.parametrize("binned_rows", [200_000, 50])
def test_the_rarest_level_is_learnt(binned_rows, monkeypatch):
    monkeypatch.setattr("slang.models.trees.boost_fit._BINNED_ROWS", binned_rows)
    levels = np.where(np.arange(8000) % 125 == 7, 2, np.arange(8000) % 2)
    assert held_out_r2({"g": ["abc"[each] for each in levels], "y": np.array([0.0, 1, 50])[levels]}) > 0.999


def test_small_levels_are_learnt_beside_a_stronger_number():
    rng = np.random.default_rng(0)
    levels, x = rng.integers(300, size=3000), rng.normal(size=3000)
    y = 3 * x + rng.normal(size=300)[levels]
    assert held_out_r2({"x": x, "g": [f"l{each}" for each in levels], "y": y}, interaction_depth=3) > 0.97


def test_small_levels_tell_classes_apart():
    levels = np.random.default_rng(0).integers(300, size=3000)
    data = make_data({"g": [f"l{each}" for each in levels], "y": ["abc"[each % 3] for each in levels]}, "y")
    assert (fit("boost", data).predict(data.x).predicted == data.y).mean() > 0.98


@pytest.mark.parametrize("levels", [200, 1000])
def test_small_levels_of_noise_do_no_harm(levels):
    rng = np.random.default_rng(levels)
    x = rng.normal(size=2000)
    columns = {"x": x, "y": x + rng.normal(size=2000)}
    noise = {"g": [f"l{each}" for each in rng.integers(levels, size=2000)]}
    assert held_out_r2(columns | noise) > held_out_r2(columns) - 0.01


def test_many_levels_too_rare_for_a_leaf_are_learnt_together():
    levels = np.random.default_rng(0).permutation(np.append(np.arange(5000) % 2, 2 + np.arange(240) % 30))
    assert held_out_r2({"g": [f"l{each}" for each in levels], "y": levels.clip(0, 2) ** 4.0}) > 0.99


def test_it_stops_early_on_noise_and_goes_on_where_there_is_more_to_learn():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    rounds = [fit("boost", make_data({"x": x, "y": y}, "y")).rounds for y in (noise, np.sin(3 * x))]
    assert rounds[0] < 50 < rounds[1]


def test_early_stopping_keeps_groups_whole():
    rng = np.random.default_rng(0)
    group = np.arange(600) // 10
    data = make_data({name: rng.normal(size=60)[group] for name in "abcy"}, "y")
    assert 3 * fit("boost", replace(data, units=group)).rounds < fit("boost", data).rounds


@pytest.mark.parametrize("column", [0, 1], ids=["number", "factor"])
def test_a_missing_value_is_information(column):
    rng = np.random.default_rng(0)
    absent = rng.random(400) < 0.3
    data = make_data(
        {"x": rng.normal(size=400), "g": list(rng.choice(list("abc"), 400)), "y": 1.0 * absent}, "y"
    )
    values = data.x.values.copy()
    values[absent, column] = np.nan
    data = replace(data, x=replace(data.x, values=values))
    assert fit("boost", data).predict(data.x).values == pytest.approx(data.y, abs=0.2)


def test_a_value_never_missing_in_training_counts_as_the_median_or_mode(cars):
    model, values = fit("boost", cars), np.array([np.full(3, np.nan), typical(cars.x)])
    absent, median = model.predict(replace(cars.x, values=values)).values
    assert absent == median


@pytest.mark.parametrize("loss", ["squared", "poisson", "classes"])
def test_the_arrays_predict_what_lightgbm_does(loss):
    rng = np.random.default_rng(0)
    g, x = rng.integers(40, size=1500), rng.normal(size=1500)
    y = rng.poisson(np.exp(np.sin(g) + x / 2))
    target = ["abc"[each] for each in y.clip(0, 2)] if loss == "classes" else 1.0 * y
    data = make_data({"g": [f"l{each}" for each in g], "x": x, "y": target}, "y")
    data = replace(
        data, x=replace(data.x, values=np.where(rng.random((1500, 2)) < 0.1, np.nan, data.x.values))
    )
    held_out, settings = np.arange(1500) < 500, {"seed": 1}
    boosting = Boosting.of(data, settings, "squared" if data.classes else loss)
    model, predicted = boosting.until_best(settings, InnerFolds(data, (held_out,)), 50)
    assert model.predict(data.x).values[held_out] == pytest.approx(predicted)


@pytest.mark.parametrize("positive", [None, 0, 1])
def test_monotone_holds_against_the_data(positive):
    x = np.linspace(0, 10, 400)
    y = np.sin(x) + x / 3
    data = make_data(
        {"x": x, "y": y if positive is None else ["ab"[int(v > 1.2) == positive] for v in y]}, "y"
    )
    values = fit("boost", replace(data, positive=positive or 0), monotone={"x": 1}).predict(data.x).values
    rising = values if positive is None else values[:, positive]
    assert np.diff(rising).min() >= -1e-12 and rising[-1] > rising[0] + 0.3


def test_absolute_loss_finds_the_median_and_weights_move_the_mean():
    x, outlier = np.arange(400) % 2 * 1.0, np.arange(400) % 10 > 7
    data = make_data({"x": x, "y": x + 50 * outlier}, "y")
    assert fit("boost", data, loss="absolute").predict(data.x).values == pytest.approx(x, abs=0.05)
    weighted = replace(data, weights=np.where(outlier, 1e-4, 1))
    assert fit("boost", weighted).predict(data.x).values == pytest.approx(x, abs=0.05)


def test_a_short_and_wide_table_gets_fewer_bins(monkeypatch):
    x = np.random.default_rng(0).normal(size=200)
    data = make_data({"x": x, "y": x}, "y")

    def cuts():
        return len(set(fit("gbm", data, n_minobsinnode=1, interaction_depth=4).trees.cuts))

    assert cuts() > 60
    monkeypatch.setattr("slang.models.trees.boost_fit._BINS_IN_ALL", 1)
    assert 20 < cuts() <= 31
