from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data

from slang.core.notes import collecting
from slang.formula.frame import Frame
from slang.models.neighbours.knn import knn


def at(data, *rows):
    return Frame.of(np.array(rows, float), data.x.variables)


def test_vote_shares_agree_with_class_knn_where_distances_tie(iris_table):
    data = make_data(iris_table.without("Petal.Length", "Petal.Width"), "Species")
    model = fit("knn", data.take(np.arange(0, 150, 2)), k=4, scale=False)
    shares = model.predict(data.x.take(np.arange(1, 150, 2))).values.max(axis=1)
    assert shares[25:34] == pytest.approx([5 / 6, 1, 2 / 3, 0.75, 0.75, 0.6, 0.6, 2 / 3, 0.5])
    assert shares.sum() == pytest.approx(59.4166667)


def test_regression_averages_all_rows_tied_with_the_kth():
    data = make_data({"x": [0, 1, 1, -1, 5], "y": [10, 20, 30, 60, 1000]}, "y")
    assert fit("knn", data, k=2).predict(at(data, [0], [4])).values == pytest.approx([30, 350])


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_tied_vote_goes_to_the_nearer_class_then_the_larger(names):
    first, second = names
    data = make_data({"x": [0, 2, 50], "y": [first, second, second]}, "y")
    chosen = fit("knn", data, k=2).predict(at(data, [0.9], [1.1], [1])).predicted
    assert [data.classes[each] for each in chosen] == [first, second, second]


def test_all_other_levels_are_equally_far():
    data = make_data({"f": list("abcd"), "y": [1, 2, 4, 8]}, "y")
    assert fit("knn", data, k=2).predict(data.x).values == pytest.approx([3.75] * 4)


@pytest.mark.parametrize("classify", [True, False])
def test_each_k_of_a_sweep_equals_that_k_alone(classify):
    rng = np.random.default_rng(0)
    y = rng.choice(list("abc"), 500).tolist() if classify else rng.normal(size=500)
    # Distances that differ by about the tolerance for ties.
    x = rng.integers(9, size=(2, 500)) + rng.integers(4, size=(2, 500)) * 3e-5
    data = make_data({"u": x[0], "v": x[1], "y": y}, "y")
    ks = (9, *range(1, 16), 40)
    variants = knn.run(data, rng, k=ks, scale=True)
    for k, together in zip(ks, variants[0].predict_together(variants, data.x)):
        alone = fit("knn", data, k=k).predict(data.x)
        assert (together.values == alone.values).all()
        assert (together.predicted == alone.predicted).all()


def test_k_beyond_the_rows_uses_them_all_and_says_so(cars):
    with collecting() as notes:
        model = fit("knn", cars, k=100)
    assert model.predict(cars.x).values == pytest.approx(cars.y.mean())
    assert "uses them all" in notes[0].message


def test_damaged_arrays_are_caught_before_the_search(iris):
    model = fit("knn", iris)
    model.validate(4)
    kept = model.examples
    for damage in [{"y": kept.y + 1}, {"y": kept.y - 1}, {"rows": kept.rows[1:]}, {"factors": ~kept.factors}]:
        with pytest.raises(ValueError, match="knn"):
            replace(model, examples=replace(kept, **damage)).validate(4)
