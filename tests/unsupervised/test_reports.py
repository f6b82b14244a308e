import numpy as np
from support import notes_of, rows_of, run_spec

from slang.reports.blocks import Chart, Text

ARRESTS = 'data("usarrests")\n'


def blocks_of(output, kind):
    shown = [section.shown for section in output.sections if section.shown]
    return [block for each in shown for block in each.blocks if isinstance(block, kind)]


def test_several_k_give_a_table_curves_and_the_best_clusters():
    output = run_spec('data("iris")\n~ . - Species | kmeans(k=2:4)')
    glance = rows_of(output, "glance")
    curve = blocks_of(output, Chart)[0].layers[0]
    assert curve.x.tolist() == [2, 3, 4] and curve.y.tolist() == [row["withinss"] for row in glance]
    assert {row["model"] for row in rows_of(output, "centers")} == {"kmeans(k=2)"}
    assert "`kmeans(k=2)` has the best silhouette." in [text.text for text in blocks_of(output, Text)]


def test_a_variant_equals_that_model_alone():
    for model in ("kmeans", "hclust", "gmm"):
        together = rows_of(run_spec(f"{ARRESTS}~ . | {model}(k=2:3) | clusters"), "clusters")[50:]
        alone = rows_of(run_spec(f"{ARRESTS}~ . | {model}(k=3) | clusters"), "clusters")
        assert [row["cluster"] for row in together] == [row["cluster"] for row in alone]


def test_identifiers_label_rows_pairs_and_leaves():
    output = run_spec(ARRESTS + "~ . | scale | hclust(k=2); lof(k=5) | distances; merges; outliers")
    pair = rows_of(output, "distances")[0]
    assert (pair["from"], pair["to"], round(pair["distance"], 6)) == ("Alabama", "Alaska", 2.703754)
    assert rows_of(output, "outliers")[0]["state"] == "Alaska"
    [tree] = blocks_of(output, Chart)
    assert len(set(tree.x.ticks)) == 50 and "Ohio" in tree.x.ticks
    assert [layer.series for layer in tree.layers] == ["", "cluster 1", "cluster 2"]


def test_a_large_uncut_tree_shows_its_top_branches():
    [tree] = blocks_of(run_spec('data("iris")\n~ . - Species | hclust'), Chart)
    sizes = [int(tick.split()[0]) if tick.endswith("rows") else 1 for tick in tree.x.ticks]
    assert (len(sizes), sum(sizes)) == (30, 150)


def test_an_uncut_tree_has_no_clusters():
    [error] = run_spec(ARRESTS + "~ . | hclust | clusters", status=2).errors
    assert "k=3" in error.hint


def test_scaling_ends_the_note_on_a_dominant_column():
    def is_noted(stages):
        return "`Assault` has" in str(notes_of(run_spec(f"{ARRESTS}~ . | {stages} | glance")))

    assert is_noted("kmeans(k=2)") and not is_noted("scale | kmeans(k=2)")


def test_coordinates_feed_another_study():
    spec = "axes <- ~ . | pca(k=2, scale=TRUE)\ndata(coordinates(axes))\n~ PC1 + PC2 | kmeans(k=2) | clusters"
    chained = rows_of(run_spec(ARRESTS + spec), "clusters")
    stepped = rows_of(run_spec(ARRESTS + "~ . | pca(2, scale=TRUE) | kmeans(k=2) | clusters"), "clusters")
    assert np.array_equal(*([(row["state"], row["cluster"]) for row in each] for each in (chained, stepped)))


def test_an_empty_finding_says_what_to_change():
    output = run_spec(ARRESTS + "~ . | scale | glasso(rho=1); apriori(support=0.9)")
    said = " ".join(text.text for text in blocks_of(output, Text))
    assert "Lower `rho`" in said and "Lower `support`" in said
