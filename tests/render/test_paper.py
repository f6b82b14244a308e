"""The tables and pictures of a paper."""

import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from support import run_spec, tables_of

from slang.reports.blocks import Chart

MODELS = "data(mtcars)\na <- mpg ~ wt | lm\nb <- mpg ~ wt + disp | lm\n"
AWKWARD = r"[*<b>R&D_50%</b> | \x"


def chart_of(source):
    blocks = run_spec(source).sections[-1].shown.blocks
    return next(block for block in blocks if isinstance(block, Chart))


def test_models_stand_side_by_side():
    (table,) = tables_of(run_spec(MODELS + "regtable(a, Large=b)"), "regtable")
    rows = [tuple(row.values()) for row in table.rows()]
    assert list(table.columns) == ["term", "a", "Large"]
    assert rows[2:6] == [
        ("wt", "-5.344***", "-3.351**"),
        ("", "(0.559)", "(1.164)"),
        ("disp", "", "-0.0177"),
        ("", "", "(0.0092)"),
    ]
    assert {("Observations", "32", "32"), ("R²", "0.753", "0.781")} <= set(rows)


def test_users_text_stays_text_in_each_document(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writes = "".join(f'write(t, "t.{ending}")\n' for ending in ("tex", "md", "html", "docx"))
    run_spec(f"{MODELS}t <- regtable(a, b, labels=c(wt={AWKWARD!r}))\n{writes}")
    tex, markdown, page = ((tmp_path / f"t.{ending}").read_text("utf-8") for ending in ("tex", "md", "html"))
    assert r"{[}{*}\textless{}b\textgreater{}R\&D\_50\%" in tex
    assert r"\textbar{} \textbackslash{}x & $-5.344^{***}$" in tex
    assert r"\[\*\<b>R\&D_50%\</b> \| \\x" in markdown
    assert "&lt;b&gt;R&amp;D" in page
    with zipfile.ZipFile(tmp_path / "t.docx") as word:
        assert AWKWARD in ElementTree.fromstring(word.read("word/document.xml")).itertext()


def test_the_band_is_the_confidence_interval():
    layers = {layer.mark: layer for layer in chart_of(MODELS + "plot(a)").layers}
    # R's predict(lm(mpg ~ wt), data.frame(wt=1.513), interval="confidence")
    first = [layers["line"].y[0], layers["band"].y[0], layers["band"].y2[0]]
    assert first == pytest.approx([29.19894, 26.96376, 31.43412])
    assert len(layers["points"].x) == 32


def test_coefficients_are_drawn_with_their_intervals():
    chart = chart_of(MODELS + "plot(coef(a))")
    bounds = next(layer for layer in chart.layers if layer.mark == "segments")
    assert chart.x.ticks == ("wt",)
    assert [*bounds.y, *bounds.y2] == pytest.approx([-6.486308, -4.202635])


def test_each_pair_has_its_panel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chart = chart_of('p <- pairs(~ mpg + wt, mtcars)\nwrite(p, "p.svg")\np')
    axes = [(panel.y.label, panel.x.label) for panel in chart.panels]
    assert axes == [("rows", "mpg"), ("mpg", "wt"), ("wt", "mpg"), ("rows", "wt")]
    assert (tmp_path / "p.svg").read_text("utf-8").count('id="axes_') == 4


def test_a_biplot_points_along_the_loadings():
    rows, _, tips = chart_of("data(usarrests)\n~ . | pca(scale=TRUE) | biplot").layers
    murder = tips.labels.index("Murder")
    assert np.abs(tips.y[murder] / tips.x[murder]) == pytest.approx(0.4181809 / 0.5358995)
    assert len(rows.labels) == 50


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("regtable(a, mtcars)", "results of studies"),
        ("regtable(mpg ~ wt | knn)", "does not apply"),
        ("fitplot(a, hp)", "not among the predictors"),
        ("pairs(~ mpg)", "at least two"),
    ],
)
def test_mistakes_are_named(source, words):
    assert words in run_spec(MODELS + source, status=2).errors[0].message
