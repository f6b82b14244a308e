from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data

from slang.declare import keywords
from slang.learners.boost import boost
from slang.notes import collecting


def test_without_bagging_it_agrees_with_gbm(cars):
    model = fit("boost", cars, bag_fraction=1, n_minobsinnode=3, interaction_depth=2, n_trees=30)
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
        model = fit("boost", cars)
    assert "smaller leaves" in notes[0].message
    assert np.std(model.predict(cars.x).values - cars.y) < 0.5 * cars.y.std()


def test_damaged_trees_are_caught(cars):
    model = fit("boost", cars)
    model.validate(3)
    for damage in [{"variables": model.trees.variables + 3}, {"sizes": model.trees.sizes + 1}]:
        with pytest.raises(ValueError, match="boost"):
            replace(model, trees=replace(model.trees, **damage)).validate(3)
