"""Reference values are from R 4.2: kmeans, hclust, cluster::silhouette and mclust."""

import numpy as np
import pytest
from support import fit, make_data, rows_of, run_spec

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.models.learner import LEARNERS
from slang.models.unsupervised.mixture import STRUCTURES, ExpandedSample, Sample, fit_mixture

FLOWERS = read_table(bundled_path("iris"))
IRIS = make_data(FLOWERS.without("Species"))
ARRESTS = make_data(read_table(bundled_path("usarrests")).without("state"))


def test_kmeans_agrees_with_r_and_numbers_clusters_by_size():
    model = fit("kmeans", IRIS, k=3)
    [glance] = model.glance(IRIS).rows()
    assert (glance["withinss"], glance["silhouette"]) == pytest.approx((78.851441, 0.55281901))
    centers = model.centers(IRIS)
    assert centers["size"].tolist() == [62, 50, 38]
    assert centers["Sepal.Length"].values == pytest.approx([5.9016129, 5.006, 6.85])
    assert centers["traits"].tolist()[1].startswith("low Petal.Length, low Petal.Width")


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_on_kmeans(seed):
    points = np.random.default_rng(seed).normal(size=(6000, 2)) + 1e8
    data = make_data({"a": points[:, 0], "b": points[:, 1]})
    model = fit("kmeans", data, seed, k=7, nstart=2)
    labels = model.predict(data.x).values.astype(int) - 1
    sizes, squares = np.bincount(labels), np.square(points[:, None] - model.means).sum(axis=2)
    own = labels[:, None] == np.arange(7)
    staying, joining = (squares * sizes / (sizes - 1))[own], squares * sizes / (sizes + 1)
    assert (staying <= np.where(own, np.inf, joining).min(axis=1) + 1e-5).all()


@pytest.mark.parametrize(
    ("method", "heights", "tied_merges"),
    [
        ("single", [37.783859, 38.527912], [-1, -7, -2, 1, -3, 2, -4, 3, -5, 4, -6, 5, -8, 6]),
        ("complete", [168.61142, 293.62275], [-1, -7, -2, 1, -3, -4, -5, -6, 2, 3, -8, 4, 5, 6]),
        ("average", [89.232093, 152.313999], [-1, -7, -2, 1, -3, -4, -5, -6, 2, 3, -8, 4, 5, 6]),
        ("ward.D2", [352.78364, 700.87860], [-1, -7, -2, -4, -5, -6, -3, 1, -8, 3, 2, 4, 5, 6]),
    ],
)
def test_hclust_agrees_with_r_even_on_ties(method, heights, tied_merges):
    assert fit("hclust", ARRESTS, method=method).heights[-2:] == pytest.approx(heights)
    grid = make_data({"x": [0, 0, 1, 1, 2, 2, 0, 3], "y": [0, 1, 0, 1, 1, 2, 0, 1]})
    merges = fit("hclust", grid, method=method).merges().rows()
    assert [merge[side] for merge in merges for side in ("left", "right")] == tied_merges


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward.D2"])
def test_hclust_agrees_with_scipy_on_a_tree_built_in_several_pieces(method):
    from scipy.cluster.hierarchy import linkage

    points = np.random.default_rng(0).normal(size=(300, 3))
    model = fit("hclust", make_data(dict(zip("abc", points.T))), method=method)
    assert model.heights == pytest.approx(linkage(points, method.removesuffix(".D2"))[:, 2])


def test_one_tree_serves_every_k_and_assigns_its_own_rows():
    uncut, three = LEARNERS["hclust"].run(ARRESTS, None, (None, 3), "complete", "euclidean")
    assert three.centers(ARRESTS)["size"].tolist() == [20, 16, 14]
    assert three.glance(ARRESTS)["silhouette"].values == pytest.approx([0.53190241])
    assert three.predict(ARRESTS.x).values.tolist() == three.clusters(ARRESTS)["cluster"].tolist()
    with pytest.raises(SlangError, match="not cut"):
        uncut.clusters(ARRESTS)


def test_distances_list_each_pair_once():
    rows = fit("hclust", make_data({"x": [0, 3, 3], "y": [0, 4, 0]})).distances().rows()
    assert [tuple(row.values()) for row in rows] == [(1, 2, 5), (1, 3, 3), (2, 3, 4)]


@pytest.mark.parametrize("sample", [Sample, ExpandedSample])
def test_every_covariance_structure_reaches_the_bic_of_mclust(sample):
    wanted = [-1123.41, -1012.24, -1042.97, -956.28, -1007.31, -857.55, -688.10]
    wanted += [-656.33, -657.23, -605.18, -644.60, -561.73, -658.33, -574.02]
    labels = (np.arange(150) >= 50).astype(int)
    for structure, bic in zip(STRUCTURES, wanted):
        slack = 1 if structure == "VVE" else 0.01
        assert bic - 0.01 < fit_mixture(sample(IRIS.x.values), labels, structure).bic < bic + slack, structure


@pytest.mark.parametrize(("k", "sizes", "bic"), [(None, [100, 50], -561.73), (3, [55, 50, 45], -562.55)])
def test_gmm_chooses_as_mclust_does(k, sizes, bic):
    model = fit("gmm", IRIS, k=k)
    assert (model.fitted.structure, model.centers(IRIS)["size"].tolist()) == ("VEV", sizes)
    assert model.fitted.bic == pytest.approx(bic, abs=0.02)
    assert sum(model.predict(IRIS.x).extra.values()) == pytest.approx(1)


def test_factors_beside_numbers_are_left_out_with_a_note():
    with collecting() as notes:
        model = fit("kmeans", make_data(FLOWERS), k=3)
    assert [note.names for note in notes] == [("Species",)]
    np.testing.assert_array_equal(model.means, fit("kmeans", IRIS, k=3).means)


def test_factors_alone_are_clustered_by_their_levels():
    data = make_data({"f": list("aaabb"), "g": list("xxxyz")})
    centers = fit("kmeans", data, k=2).centers(data)
    assert centers["g=y"].tolist() == [0, 0.5]
    assert centers["traits"].tolist()[0] == "often f=a, often g=x"


def test_a_dominant_column_is_named():
    with collecting() as notes:
        fit("hclust", ARRESTS)
        fit("pca", ARRESTS, scale=True)
    [said] = map(str, notes)
    assert "`Assault` has 95%" in said and "`scale`" in said


def test_a_column_named_size_keeps_its_centre():
    data = make_data({"size": [1, 2, 9]})
    assert fit("kmeans", data, k=2).centers(data)["size.1"].tolist() == [1.5, 9]


@pytest.mark.parametrize(
    ("name", "columns", "k", "message"),
    [
        ("kmeans", {"x": [1, 1, 2, 2]}, 3, "only 2 distinct rows"),
        ("hclust", {"x": [0.0, -0.0, 2]}, 3, "only 2 distinct rows"),
        ("kmeans", {"x": [1, 1]}, 1, "No usable column"),
        ("kmeans", {"x": [1]}, 1, "at least 2 rows"),
        ("kmeans", {"x": [1, 1e200]}, 1, "too large"),
        ("hclust", {"x": np.arange(100_000)}, 2, "37.3 GB"),
        ("gmm", {"f": list("abab")}, 2, "needs numeric columns"),
        ("gmm", {"x": [1, 2, 3], "same": [1, 1, 1]}, 1, "`same`"),
        ("gmm", {"x": [1, 1, 2, 2]}, 2, "single point"),
    ],
)
def test_what_cannot_work_is_refused(name, columns, k, message):
    with pytest.raises(SlangError, match=message):
        fit(name, make_data(columns), k=k)


def test_rows_are_clustered_by_their_correlation():
    merges = rows_of(run_spec("data(usarrests)\n~ . | hclust(distance=correlation) | merges"), "merges")
    # R's max(hclust(as.dist(1 - cor(t(USArrests))))$height)
    assert merges[-1]["height"] == pytest.approx(0.7655905, rel=1e-6)
