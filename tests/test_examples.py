"""Every spec in specs/, in the docs and in a declaration runs as it stands."""

import re
from pathlib import Path

import pytest
from support import rows_of, run_spec

from slang.compiler.catalog import declarations
from slang.compiler.keywords import KEYWORDS
from slang.core import tags
from slang.extend import checking, checks
from slang.models.learner import LEARNERS
from slang.render.markdown import render_markdown
from slang.session.help import reference_page
from slang.tasks.metrics import METRICS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/reference.md"})]
EXAMPLES = {path.name: path.read_text("utf-8") for path in sorted(ROOT.glob("specs/*.sl"))}
EXAMPLES |= {f"keyword {each.name}": each.example for each in KEYWORDS}
EXAMPLES |= {
    f"{page.name} {number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```r\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1)
    if "census.sqlite" not in block  # The tutorial's own test makes that file.
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_runs_and_shows_or_writes_something(name, tmp_path):
    output = run_spec(EXAMPLES[name], folder=tmp_path)
    assert render_markdown(output).strip() or list(tmp_path.iterdir())


CHECKS = [check for each in declarations() if each not in KEYWORDS for check in checks(each)]


@pytest.mark.parametrize("check", [c for c in CHECKS if c.test.__module__ == checking.__name__], ids=str)
def test_every_declaration_has_help_and_an_example_that_runs(check):
    check()


def test_keywords_have_help():
    assert all(each.doc and each.example for each in KEYWORDS)


def test_the_reference_page_is_up_to_date():
    """`slang help --markdown > docs/reference.md` renews it."""
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference_page() + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target), (file, heading)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def test_the_readmes_python_runs():
    (block,) = python_blocks("README.md")
    *setup, last = block.strip().split("\n")
    names = {}
    exec("\n".join(setup), names)
    assert set(eval(last, names)["model"]) == {"rpart", "knn"}


def test_the_guides_new_learner_and_metric_work(monkeypatch):
    names = {"__name__": __name__}
    with monkeypatch.context() as patch:
        patch.setattr(tags, "CLASSES", {})  # The other guide's example has the same tag.
        for block in python_blocks("docs/architecture.md"):
            exec(block, names)
    monkeypatch.setitem(LEARNERS.added, "middle", names["middle"])
    monkeypatch.setitem(METRICS.added, "cubed", names["cubed"])
    rows = rows_of(
        run_spec(names["middle"].example + " | metrics(cubed); scores; glance"), "scores", metric="cubed"
    )
    assert {row["model"] for row in rows} == {"middle(share=0.4)", "middle(share=0.5)"}
