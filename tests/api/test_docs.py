import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("embedding.md", "extending.md"))
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("index", range(PAGE.count("```python")))
def test_each_example_runs_alone_and_prints_what_it_says(index, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[index], {})
    printed = capsys.readouterr().out.splitlines()
    assert all(promised in printed for promised in re.findall(r"print\(.*\)  # (.*)", EXAMPLES[index])), (
        printed
    )
