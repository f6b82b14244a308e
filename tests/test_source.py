"""These tests hold the source to the rules that keep it easy to read."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def modules():
    paths = sorted((ROOT / "slang").rglob("*.py"))
    assert paths
    return {path.relative_to(ROOT): ast.parse(path.read_text("utf-8")) for path in paths}


def test_every_module_has_a_docstring(modules):
    assert [str(path) for path, module in modules.items() if not ast.get_docstring(module)] == []


def test_every_public_class_has_a_docstring(modules):
    lacking = [
        f"{path}: {node.name}"
        for path, module in modules.items()
        for node in ast.walk(module)
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert lacking == []


def imported(module, package):
    """Yield each name that a module imports, as the parts of its absolute dotted path."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            source = node.module.split(".") if node.module else ()
            yield from ((*start, *source, alias.name) for alias in node.names)


def test_an_underscore_module_is_imported_only_within_its_package(modules):
    names = {path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts for path in modules}
    private = {name for name in names if name[-1].startswith("_")}
    leaks = [
        f"{path}: {'.'.join(name[:end])}"
        for path, module in modules.items()
        for name in imported(module, path.parent.parts)
        for end in range(1, len(name) + 1)
        if name[:end] in private and path.parts[: end - 1] != name[: end - 1]
    ]
    assert leaks == []


def test_no_module_lies_loose_at_the_top(modules):
    assert {path.name for path in modules if len(path.parts) == 2} == {"__init__.py", "__main__.py"}
