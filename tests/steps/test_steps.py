from dataclasses import replace

import numpy as np
import pytest
from support import make_data

from slang.core.errors import SlangError
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Term
from slang.models.step import STEPS
from slang.models.steps._relevance import correlations, information_gains
from slang.tasks.prediction import Prediction

IRIS = make_data(read_table(bundled_path("iris")), "Species")
BEFORE = [
    ("impute", {}),
    ("impute", {"method": "knn", "k": 3}),
    ("scale", {}),
    ("pca", {"k": 2, "scale": True}),
    ("top", {"k": 2}),
    ("top", {"k": 2, "by": "cor"}),
    ("lump", {"min": 10}),
    ("balance", {"method": "down"}),
    ("balance", {"method": "up"}),
]


def fitted(name, data, **given):
    step = STEPS[name]
    params = step.defaults() | given
    if step.check:
        step.check(data, params)
    if step.after:
        return step.run(None, **params) if step.learns else step.run(**params)
    return step.run(data, np.random.default_rng(1), **params)


def messy():
    rng = np.random.default_rng(3)
    y = rng.choice(3, 80, p=[0.5, 0.3, 0.2])
    columns = {name: rng.normal(size=80) + shift * y for name, shift in {"a": 0, "b": 2, "c": 1}.items()}
    columns["b"][::9] = np.nan
    columns["f"] = rng.choice(["p", "q", "r", "s", None], 80, p=[0.5, 0.3, 0.05, 0.05, 0.1]).tolist()
    data = make_data(columns | {"y": ["uvw"[each] for each in y]}, "y")
    return replace(data, x=replace(data.x, offset=np.arange(80.0)))


def with_terms(data, **terms):
    layout = Layout(data.x.variables, tuple(Term(label, parts) for label, parts in terms.items()))
    return replace(data, x=Frame(data.x.values, layout))


@pytest.mark.parametrize(("name", "params"), BEFORE)
def test_a_row_is_transformed_alike_in_any_company_and_keeps_its_offset(name, params):
    data = messy()
    step, rows = fitted(name, data, **params), np.array([18, 4, 9])
    whole, few = step.apply(data.x), step.apply(data.x.take(rows))
    np.testing.assert_allclose(few.values, whole.values[rows])
    assert few.layout == whole.layout and few.offset.tolist() == [18, 4, 9]
    assert whole.values.flags.f_contiguous
    assert len(step.apply(data.x.take(rows[:0]))) == 0


@pytest.mark.parametrize(("name", "params"), BEFORE)
def test_renaming_classes_changes_nothing(name, params):
    data = messy()
    renamed = replace(data, y=(data.y + 1) % 3)
    first, second = (fitted(name, each, **params).apply_to_training(each) for each in (data, renamed))
    np.testing.assert_array_equal(first.x.values, second.x.values)


def test_impute_fills_with_the_median_or_mean_and_the_mode():
    data = make_data({"x": [1, 2, 9, None], "f": ["b", "a", "b", None]})
    assert fitted("impute", data).apply(data.x).values[3].tolist() == [2, 1]
    assert fitted("impute", data, method="mean").apply(data.x).values[3].tolist() == [4, 1]


def test_impute_by_neighbours_weights_by_distance():
    data = messy()
    values = data.x.values
    donors = values[~np.isnan(values).any(axis=1)]
    filled = fitted("impute", data, method="knn", k=5).apply(data.x).values
    for row, column in np.argwhere(np.isnan(values)):
        gaps = (donors - values[row]) / np.nanstd(values, axis=0, ddof=1)
        gaps[:, 3] = np.sign(gaps[:, 3])
        distances = np.sqrt(np.nansum(gaps**2, axis=1))
        nearest = np.argsort(distances)[:5]
        seen, weights = donors[nearest, column], np.exp(-distances[nearest])
        mode = column == 3 and np.bincount(seen.astype(int), weights).argmax()
        assert filled[row, column] == pytest.approx(
            mode if column == 3 else np.average(seen, weights=weights)
        )


def test_impute_by_neighbours_answers_far_off_and_empty_rows():
    data = make_data({"a": [0, 1, 2], "b": [5, 6, 10]})
    new = make_data({"a": [1e6, None], "b": [None, None]}).x
    filled = fitted("impute", data, method="knn", k=1).apply(new).values
    np.testing.assert_allclose(filled, [[1e6, 10], [1, 7]])


def test_scale_spares_factors_constants_and_gaps():
    data = make_data({"x": [1, 3, 5, None], "same": [0.1] * 4, "f": list("abab")})
    scaled = fitted("scale", data).apply(data.x).values
    np.testing.assert_array_equal(scaled.T, [[-1, 0, 1, np.nan], [0] * 4, [0, 1, 0, 1]])


def test_pca_agrees_with_prcomp():
    x = fitted("pca", IRIS, k=2, scale=True).apply(IRIS.x)
    assert x.layout.design_names == ("PC1", "PC2")
    assert x.values[0] == pytest.approx([-2.257141, 0.478424], abs=1e-6)


def test_pca_leaves_the_terms_with_factors():
    data = with_terms(messy(), a=((0,),), b=((1,),), bc=((1,), (2,)), f=((3,),), af=((0,), (3,)))
    x = fitted("pca", data, k=3).apply(data.x)
    assert [term.label for term in x.layout.terms] == ["PC1", "PC2", "PC3", "f", "af"]
    np.testing.assert_array_equal(x.values[:, :2], data.x.values[:, [0, 3]])


def test_information_gain_agrees_with_weka():
    assert information_gains(IRIS) == pytest.approx([0.698, 0.386, 1.418, 1.378], abs=5e-4)


def test_correlation_counts_two_classes_as_0_and_1():
    data = messy()
    two = replace(data, y=np.minimum(data.y, 1), classes=("u", "v"))
    known = ~np.isnan(data.x.values[:, 1])
    wanted = abs(np.corrcoef(data.x.values[known, 1], two.y[known])[0, 1])
    assert correlations(two)[1] == pytest.approx(wanted)
    assert correlations(two) == pytest.approx(correlations(replace(two, y=two.y * 1.0, classes=())))


def test_top_keeps_whole_parts_and_the_interactions_among_them():
    data = with_terms(messy(), poly=((0, 1),), c=((2,),), f=((3,),), cf=((2,), (3,)), both=((0, 1), (2,)))
    x = fitted("top", data, k=2).apply(data.x)
    assert x.layout.design_names == ("a", "b", "c", "a:c", "b:c")


def test_top_finds_the_signal_for_a_numeric_target():
    rng = np.random.default_rng(0)
    bent, straight, noise = rng.normal(size=(3, 400))
    columns = {"same": np.ones(400), "noise": noise, "bent": bent, "straight": straight}
    data = make_data(columns | {"y": 2 * np.abs(bent) + 0.5 * straight}, "y")
    assert [term.label for term in fitted("top", data, k=1).terms] == ["straight"]
    assert [term.label for term in fitted("top", data, k=1, by="infogain").terms] == ["bent"]


@pytest.mark.parametrize("least", [2, 0.25])
def test_lump_merges_rare_levels(least):
    data = make_data({"f": ["a", "z", "z", "b", "c", "c", "z", None]})
    x = fitted("lump", data, min=least).apply(data.x)
    assert x.variables[0].levels == ("c", "z", "Other")
    np.testing.assert_array_equal(x.values[:, 0], [2, 1, 1, 2, 0, 0, 1, np.nan])


def test_balance_evens_out_the_classes_and_copies_share_a_unit():
    data = messy()
    counts = np.bincount(data.y)
    down = fitted("balance", data).apply_to_training(data)
    assert set(np.bincount(down.y)) == {counts.min()} and len(set(down.x.offset)) == len(down)
    up = fitted("balance", data, method="up").apply_to_training(data)
    assert set(np.bincount(up.y)) == {counts.max()} and len(set(up.x.offset)) == len(data)
    np.testing.assert_array_equal(up.units, up.x.offset)


def test_clip_bounds_predictions_and_their_intervals():
    prediction = Prediction(np.array([-1.0, 9.0]), extra={"low_95": np.array([-3.0, 2.0])})
    clipped = fitted("clip", IRIS, min=0).adjust(prediction, 1)
    assert clipped.values.tolist() == [0, 9] and clipped.extra["low_95"].tolist() == [0, 2]


def test_threshold_follows_the_positive_class():
    prediction = Prediction(np.array([[0.9, 0.1], [0.7, 0.3], [0.2, 0.8]]))
    step = fitted("threshold", replace(IRIS, classes=("a", "b")), p=0.3)
    assert step.adjust(prediction, 1).predicted.tolist() == [0, 1, 1]
    assert step.adjust(prediction, 0).predicted.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("impute", {"k": 3}, "only to imputing by neighbours"),
        ("impute", {"method": "knn", "k": 151}, "151 complete training rows"),
        ("pca", {"k": 5}, "only 4 usable columns"),
        ("top", {"k": 5}, "only 4 predictors"),
        ("clip", {}, "needs `min`, `max` or both"),
        ("clip", {"min": 2, "max": 1}, "above `max`"),
        ("threshold", {"p": 0.5}, "needs two classes"),
    ],
)
def test_what_cannot_work_is_refused(name, params, message):
    with pytest.raises(SlangError, match=message):
        fitted(name, IRIS, **params)
