import nbformat
from nbclient import NotebookClient

CELLS = {
    "load": "%load_ext slang\nimport pandas as pd",
    "python first": "d = pd.DataFrame({'x': range(9), 'y': range(1, 19, 2)})\ncap = 3",
    "namesake": "class Unfitted(list):\n    def __iter__(self): raise AttributeError\nlm = Unfitted()",
    "bind": "%%slang\ndata(d)\nfit <- y ~ x | lm | cv(3)",
    "show": "%%slang found\ncoef(fit)",
    "back": "print([*map(round, found.table().estimate)])\nd['y'] *= 10\nx = iter([1])",
    "fresh": "%%slang\nfilter(d, x == cap)",
    "rebind": "%%slang\nd <- head(iris, 1)",
    "slang's": "%%slang\nd",
    "python": "d = pd.DataFrame({'again': [1]})",
    "python's": "%%slang\nd",
    "wrong": "%%slang\ny ~ x | lmm",
}


def test_a_notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text) for text in CELLS.values()])
    NotebookClient(notebook, kernel_name="python3", allow_errors=True, timeout=120).execute()
    outputs = {name: cell.outputs for name, cell in zip(CELLS, notebook.cells)}

    def shown(name, form="text/plain"):
        (only,) = outputs[name]
        return only["data"][form]

    assert outputs["load"] == outputs["bind"] == []
    assert "<table" in shown("show", "text/html") and "(Intercept)" in shown("show")
    assert outputs["back"][0]["text"] == "[1, 2]\n"
    assert "70" in shown("fresh") and "setosa" in shown("slang's") and "again" in shown("python's")
    complaint = "\n".join(outputs["wrong"][0]["traceback"])
    assert complaint.startswith("Error: There is no model `lmm`.") and "Traceback" not in complaint
