import html
import re
import shlex

from support import run_spec

from slang.cli import _dispatch as main
from slang.render.html import render_fragment, render_page
from slang.reports.blocks import Text
from slang.reports.output import Diagnostic


def test_the_finding_comes_first_and_the_spec_last(output_of):
    blocks = Text("y ~ x", "title"), Text("Scores", "heading"), Text("`rf` is best.", "finding")
    errors = [Diagnostic("It broke.", "Mend it.", 1, 9, 1, 11)]
    page = render_page(
        output_of(*blocks, notes=("A note.",), seeds=[364], checksums={"a.csv": "f00d"}, errors=errors)
    )
    parts = [
        "<b>Contents",
        "<code>rf</code> is best.",
        "<mark>lm</mark>",
        "<h3",
        "A note.",
        '"k">~<',
        "364<",
        "f00d",
    ]
    positions = [page.index(part) for part in parts]
    assert positions == sorted(positions)
    assert set(re.findall('href="#(.*?)"', page)) == set(re.findall(' id="(.*?)"', page))


def test_the_title_is_the_specs_name_without_its_folder(output_of):
    assert "<title>&lt;b&gt;.sl · slang report<" in render_page(output_of(name="private/<b>.sl"))


def test_a_fragment_styles_only_itself(output_of, awkward):
    fragment = render_fragment(output_of(awkward["cells"], awkward["tree"]))
    (style,) = re.findall("<style.*?>(.*?)</style>", fragment, re.DOTALL)
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/|@media print \{|\([^()]*\)", "", style))
    assert len(rules) > 20
    assert all(selector.strip().startswith(".slang") for rule in rules for selector in rule.split(","))


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def sections(page):
    """The text of each section by its title, without the last, which says how the page was made."""
    found = re.findall("<section><h2.*?>(.*?)</h2>(.*?)</section>", page, re.DOTALL)
    return {text_of(title): text_of(body) for title, body in found[:-1]}


def leads(spec):
    return [text_of(each) for each in re.findall('<div class="lead">.*?</div>', render_page(run_spec(spec)))]


STUDIES = """# About cars.
data("mtcars")
first <- mpg ~ wt | lm; null | cv(4)
heavy <- mtcars |> filter(wt > 3)
data(heavy); seed(7)

# Only the heavy cars. They are few.
# old <- mpg ~ wt | rf
second <- mpg ~ wt | knn(k=3); null | cv(4)
scores(first); scores(second); coef(first$lm)
scores(first) |> head(1)
mpg ~ wt | lm | coef
mpg ~ wt | lm | coef
"""


def test_each_study_and_piped_table_has_its_own_section_with_its_steps():
    page = render_page(run_spec(STUDIES))
    found = sections(page)
    titles = ["first: mpg ~ wt", "Only the heavy cars", "scores(first) |> head(1)"]
    assert list(found) == [*titles, "mpg ~ wt (1 of 2)", "mpg ~ wt (2 of 2)"]
    assert [text_of(each) for each in re.findall('<li class="title">(.*?)</li>', page)][:-1] == list(found)
    first, second, *_ = found.values()
    assert "Coefficients of lm" in first and "none held out" in first and "knn" not in first
    assert "They are few.heavy <- mtcars |> filter(wt > 3)\ndata(heavy)\nseed(7)\nsecond <-" in second
    assert page.count('<div class="lead">') == 2
    assert '<p class="comment">About cars.</p>' in page and "<dd>1, then 7</dd>" in page


def test_a_sections_steps_keep_the_order_in_which_they_ran():
    steps = "n <- 9\ndata(head(mtcars, n))\nn <- 2\nseed(1)\nmpg ~ wt | knn(k=n) | resub; scores"
    assert sections(render_page(run_spec("data(iris)\n" + steps)))["mpg ~ wt"].startswith(steps)


def test_the_headline_gives_the_margin_the_baseline_and_the_chance():
    spec = "data(mtcars); mpg ~ wt + hp | lm; MORE | cv(8); metrics(mae); scores"
    lm, null = run_spec(spec.replace("MORE", "null")).sections[0].shown.tables[0]["value"].values
    (clear,), (close,) = (leads(spec.replace("MORE", more)) for more in ("null", "rlm"))
    assert "lm predicted best, and its lead is unlikely to be chance" in clear
    assert f"mae was {lm:.4g} against {null:.4g}, where lower is better" in clear
    assert f"ahead of null by {null - lm:.3g}" in clear
    assert "its lead could be chance" in close
    assert f"always guessing the average scored {null:.4g}" in close


def test_a_tie_and_a_winning_baseline_are_not_called_wins():
    assert "a and b tied for best" in leads("data(mtcars); mpg ~ wt | a = lm; b = lm | cv(4); scores")[0]
    spec = "data(data.frame(x=1:40) |> mutate(odd = 3 * (x %% 2))); odd ~ x | knn(k=1); null | cv(4); scores"
    assert "No model beat the baseline null" in leads(spec)[0]


def test_names_are_explained_and_a_refit_is_told_from_the_scored_fits():
    page = render_page(run_spec("data(mtcars); mpg ~ wt | lm; null | cv(4); metrics(mae); scores; coef"))
    assert re.search('<abbr title="[^"]*Lower is better.">mae<', page)
    assert re.search('<abbr title="Predicts the majority[^"]*">null<', page) and "<dt>±</dt>" in page
    assert page.index("Scores on held-out rows</h3>") < page.index("shown as fitted on all rows")
    assert "other fits" not in render_page(run_spec("data(mtcars); mpg ~ wt | lm | resub; scores; coef"))


def test_views_that_are_left_out_can_be_downloaded():
    page = render_page(run_spec("data(mtcars |> mutate(g = row_number() %% 9)); mpg ~ 1 | by(g) | lm | coef"))
    assert "7 more tasks" in page and "All of coef: 9 rows" in page


def test_the_pages_command_repeats_the_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a b.sl").write_text("mtcars |> slice_sample(n=n) |> mutate(tag = tag)")
    assert (
        main(["run", "a b.sl", "--set", "n=3", "--set", "tag=it's <b>", "--seed", "5", "--html", "p.html"])
        == 0
    )
    first, page = capsys.readouterr().out, (tmp_path / "p.html").read_text("utf-8")
    assert main(shlex.split(text_of(re.findall("<dt>Command</dt><dd>(.*?)</dd>", page)[0]))[1:]) == 0
    assert capsys.readouterr().out == first
    assert 'n is 3tag is "it\'s <b>"Seed5' in text_of(page)


def test_a_password_in_a_given_value_stays_off_the_page(tmp_path):
    path = tmp_path / "p.html"
    assert main(["run", "-e", "1", "--set", "db=postgresql://ann:sesame@db/x", "--html", str(path)]) == 0
    page = path.read_text("utf-8")
    assert page.count("postgresql://ann:***") == 2 and "sesame" not in page
