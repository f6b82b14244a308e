import pytest
from markdown_it import MarkdownIt

from slang.data.table import Table
from slang.render.markdown import render_markdown
from slang.reports.blocks import Branch, Grid, Shown, Text, Tree
from slang.reports.output import Diagnostic, Output, Section


def parsed(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


def inline(markdown):
    return [child for token in parsed(markdown) for child in token.children or ()]


def test_layout(output_of):
    table = Table.of({"model": ["rf", "null"], "pr_auc": [0.86512, None], "sd": [0.0041, None]})
    blocks = Text("Scores", "heading"), Grid(table, best=(0,), spread={"pr_auc": "sd"})
    output = output_of(*blocks, notes=("`a_` went.",), errors=[Diagnostic("Bad.", "Mend it.", 1, 2)])
    assert render_markdown(output).splitlines() == [
        "## Scores",
        "",
        "| model    |          pr_auc |",
        "| -------- | --------------: |",
        "| ★ **rf** | 0.8651 ± 0.0041 |",
        "| null     |              NA |",
        "",
        "> **Note:** `a_` went.",
        "",
        "> **Error** at spec:1:2: Bad. Mend it.",
    ]


@pytest.mark.parametrize("kind", ["text", "cells", "headings"])
def test_names_appear_as_typed(output_of, awkward, typed, kind):
    tokens = inline(render_markdown(output_of(awkward[kind])))
    assert {token.type for token in tokens} == {"text"}
    assert set(typed) <= {word for token in tokens for word in token.content.split()}


@pytest.mark.parametrize("text", ["# a", "1. a", "- a", "> a", "---", "```", "[a](b)", "~~a~~", "a\\"])
def test_a_sentence_stays_a_paragraph(output_of, text):
    markdown = render_markdown(output_of(Text(text)))
    assert parsed(markdown)[0].type == "paragraph_open"
    assert [(token.type, token.content) for token in inline(markdown)] == [("text", text)]


def test_reports_of_one_study_share_its_title_and_notes():
    def section(formula):
        blocks = Text(formula, "title"), Text("32 rows", "aside"), Text("Scores", "heading")
        return Section(1, Shown((), blocks), ("A row went.",))

    markdown = render_markdown(Output("", sections=[section("a"), section("a"), section("b")]))
    assert [markdown.count(part) for part in ("# a", "# b", "A row went.", "## Scores")] == [1, 1, 2, 3]


def test_a_tree_cannot_close_its_fence(output_of):
    (token,) = parsed(render_markdown(output_of(Tree((Branch(0, "````", "", "", True),)))))
    assert token.content == "````\n"
