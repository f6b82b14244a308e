"""Reference values are from R 4.2: prcomp, svd and glasso."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.models.unsupervised.axes import fit_axes

ARRESTS = make_data(read_table(bundled_path("usarrests")).without("state"))


def data_of(points):
    return make_data({f"v{index}": column for index, column in enumerate(points.T)})


def test_pca_agrees_with_prcomp_with_the_largest_loading_positive():
    model = fit("pca", ARRESTS, k=2, scale=True)
    assert model.components()["value"].values == pytest.approx([1.57487827, 0.99486941])
    assert model.components()["share"].values == pytest.approx([0.620060, 0.247441], abs=1e-6)
    assert model.loadings()["PC1"].values == pytest.approx([0.53589947, 0.58318363, 0.27819087, 0.54343209])
    assert model.coordinates(ARRESTS)["PC2"].values.std(ddof=1) == pytest.approx(0.99486941)


def test_svd_agrees_with_r():
    assert fit("svd", ARRESTS).sizes == pytest.approx([1419.061395, 194.825846, 45.661338, 18.069557])


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
def test_small_singular_values_stay_accurate(shape):
    points = np.random.default_rng(0).normal(size=shape) * np.logspace(0, -9, shape[1])
    data = data_of(points)
    model = fit("svd", data)
    np.testing.assert_allclose(model.sizes, np.linalg.svd(points, compute_uv=False), rtol=1e-6)
    np.testing.assert_allclose(model.project(data.x) @ model.rotation.T, points, atol=1e-12)


def test_a_constant_column_adds_no_component():
    sizes = fit("pca", make_data({"x": [1, 2, 3], "same": [0.1] * 3}), scale=True).sizes
    assert sizes == pytest.approx([1, 0])


def test_lof_agrees_with_scikit_learn_on_old_and_new_rows():
    from sklearn.neighbors import LocalOutlierFactor

    old, new = np.random.default_rng(0).normal(size=(2, 200, 3))
    model, oracle = fit("lof", data_of(old), k=7), LocalOutlierFactor(7, novelty=True).fit(old)
    assert model.scores == pytest.approx(-oracle.negative_outlier_factor_)
    assert model.predict(data_of(new).x).values == pytest.approx(-oracle.score_samples(new))
    assert model.outliers()["row"].values[0] == model.scores.argmax() + 1


def test_lof_counts_every_neighbour_tied_with_the_kth():
    points = np.random.default_rng(1).integers(8, size=(60, 2)).astype(float)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(60, 1e9))
    radii = np.sort(distances, axis=1)[:, 4]
    near = distances <= radii[:, None]
    densities = near.sum(axis=1) / (np.maximum(distances, radii) * near).sum(axis=1)
    wanted = near @ densities / near.sum(axis=1) / densities
    assert fit("lof", data_of(points), k=5).scores == pytest.approx(wanted)


def test_lof_stays_finite_among_many_copies():
    scores = fit("lof", make_data({"x": [0] * 6 + [1, 2, 30]}), k=2).scores
    assert np.isfinite(scores).all() and scores.argmax() == 8


def test_glasso_agrees_with_r():
    edges = fit("glasso", ARRESTS, rho=20.0).edges()
    assert list(zip(edges["from"].tolist(), edges["to"].tolist()))[:2] == [
        ("Assault", "Rape"),
        ("Murder", "Assault"),
    ]
    assert edges["partial_cor"].values == pytest.approx([0.49569966, 0.44283445, 0.1185233, 0.1127353])


def test_glasso_without_a_penalty_gives_plain_partial_correlations():
    plain, slight = (fit("glasso", ARRESTS, rho=rho).partial_correlations for rho in (0.0, 1e-7))
    np.testing.assert_allclose(plain, slight, atol=1e-5)


def test_apriori_finds_exactly_the_rules_of_an_exhaustive_search():
    baskets = np.random.default_rng(2).random((50, 5)) < [0.9, 0.7, 0.5, 0.5, 0.2]
    wanted = {}
    for items in (each for size in range(1, 6) for each in combinations(range(5), size)):
        for outcome in items:
            condition = [item for item in items if item != outcome]
            both, matching = (baskets[:, each].all(axis=1).sum() for each in (list(items), condition))
            if both >= 5 and 5 * both >= 3 * matching:
                name = ", ".join(f"v{item}" for item in condition) or "(always)"
                lift = both / matching / baskets[:, outcome].mean()
                wanted[name, f"v{outcome}"] = pytest.approx([both / 50, both / matching, lift])
    rules = fit("apriori", data_of(baskets), support=0.1, confidence=0.6).rules().rows()
    found = {(row["if"], row["then"]): [row["support"], row["confidence"], row["lift"]] for row in rules}
    assert found == wanted and len(found) > 20
    assert [row["lift"] for row in rules] == sorted((row["lift"] for row in rules), reverse=True)


def test_apriori_makes_items_of_levels_and_thirds_and_none_of_gaps():
    columns = {"f": ["a"] * 6 + [None], "x": range(7), "g": ["b", None] * 3 + ["c"]}
    assert fit("apriori", make_data(columns)).items == ("f=a", "x=[0,2)", "x=[2,4)", "x=[4,6]", "g=b", "g=c")


def test_apriori_may_find_no_rule():
    assert len(fit("apriori", make_data({"f": list("abcd")}), support=0.9).rules()) == 0


@pytest.mark.parametrize(
    ("name", "data", "params", "message"),
    [
        ("pca", ARRESTS, {"k": 5}, "only 4 usable columns"),
        ("svd", data_of(np.eye(2, 9)), {"k": 3}, "only 2 rows"),
        ("lof", ARRESTS, {"k": 50}, "only 49 others"),
        ("glasso", data_of(np.eye(3, 1)), {"rho": 1.0}, "two numeric columns"),
        ("glasso", data_of(np.eye(3)), {"rho": 0.0}, "determined by the others"),
        ("apriori", data_of(np.ones((10, 60))), {}, "limit of 300,000"),
    ],
)
def test_what_cannot_work_is_refused(name, data, params, message):
    with pytest.raises(SlangError, match=message):
        fit(name, data, **params)


@pytest.mark.parametrize("name", ["lof", "hclust"])
def test_damaged_training_rows_never_reach_the_neighbour_search(name):
    model = fit(name, ARRESTS, k=3)
    model.validate(4)
    with pytest.raises(ValueError, match="training rows"):
        replace(model, points=model.points[:0]).validate(4)


def test_lof_gives_the_same_scores_when_it_cannot_keep_the_neighbours(monkeypatch):
    data = data_of(np.random.default_rng(3).normal(size=(300, 2)).round(1))
    kept = fit("lof", data, k=6).scores
    monkeypatch.setattr("slang.models.unsupervised.lof.MOST_KEPT", 0)
    assert np.array_equal(fit("lof", data, k=6).scores, kept)


def test_pca_of_a_long_table_agrees_with_a_plain_svd():
    points = np.random.default_rng(4).normal(size=(40_000, 4)).cumsum(axis=1) + 100
    model = fit("pca", data_of(points), scale=True)
    left, singular, _ = np.linalg.svd((points - points.mean(0)) / points.std(0, ddof=1), full_matrices=False)
    assert np.allclose(np.abs(model.project(data_of(points).x)), np.abs(left * singular))


@pytest.mark.parametrize("centered", [True, False])
@pytest.mark.parametrize("flaw", ["none", "copied row", "large column", "far from 0"])
def test_the_axes_of_a_wide_table_agree_with_a_plain_svd(centered, flaw):
    points = np.random.default_rng(5).normal(size=(12, 60))
    points[1] = points[0 if flaw == "copied row" else 1]
    points[:, 3] *= 1e6 if flaw == "large column" else 1
    points += 1e4 if flaw == "far from 0" else 0
    (axes,) = fit_axes(None, points, [None], centered)
    about = points - points.mean(axis=0) if centered else points
    _, singular, vectors = np.linalg.svd(about, full_matrices=False)
    np.testing.assert_allclose(axes.sizes * (11**0.5 if centered else 1), singular, rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(axes.rotation.T @ axes.rotation, np.eye(12), atol=1e-8)
    np.testing.assert_allclose(np.abs(np.vecdot(axes.rotation.T, vectors))[:10], 1, atol=1e-8)
