import dataclasses
import json
import subprocess
import sys
import typing
from dataclasses import dataclass

import pins
import pytest
import zoo

from slang.core import tags
from slang.core.tags import stored
from slang.engine.store.codec import NotInstalled, NotPlain, TreeEncoder, decode, field_types
from slang.models.learner import LEARNERS

LOADED = """
import json, sys, slang
from slang.models.learner import LEARNERS
slang.load(sys.argv[1])
modules = set(sys.modules)
print(json.dumps([list({each.run.__module__ for each in LEARNERS.all()} & modules), list(modules)]))
"""


@pytest.fixture(autouse=True)
def own_tags_are_forgotten():
    yield
    for tag in [tag for tag, kind in tags.CLASSES.items() if kind.__module__ == __name__]:
        del tags.CLASSES[tag]


def test_tags_keep_their_fields():
    advice = "Saved files depend on these. If you only added to them, run `python tests/saved/pins.py`."
    assert pins.lines() == pins.PINNED.read_text().splitlines(), advice


def test_a_tagged_class_holds_no_untagged_one():
    def within(kind):
        return {kind}.union(*map(within, typing.get_args(kind)))

    pins.lines()
    held = set().union(
        *(within(each) for kind in tags.CLASSES.values() for each in field_types(kind).values())
    )
    concrete = [kind for kind in held if dataclasses.is_dataclass(kind) and not kind.__subclasses__()]
    assert concrete and [kind for kind in concrete if kind not in tags.TAGS] == []


@pytest.mark.parametrize("name", ["lm", "naive"])
def test_loading_a_model_imports_little(name):
    command = [sys.executable, "-c", LOADED, zoo.VERSION_1 / f"{name}.slm"]
    learners, modules = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert len(learners) <= 3 and not {"numba", "lark", "sklearn"} & set(modules)


@pytest.mark.parametrize("tag", ["middle.value", "named.otherwise"])
def test_a_tag_is_found_once_its_package_is_installed(tag, monkeypatch):
    def load_package():
        @stored(tag)
        @dataclass(frozen=True)
        class Middle:
            value: float
            added_later: int = 7

        return dataclasses.replace(LEARNERS["null"], name="middle")

    saved = {"tag": tag, "fields": {"value": 1.5}}
    with pytest.raises(NotInstalled, match=tag):
        decode(saved, bytearray())
    monkeypatch.setattr(LEARNERS, "added", {})
    monkeypatch.setattr(LEARNERS, "installed", lambda: {"middle": load_package})
    assert TreeEncoder().tree(decode(saved, bytearray()))["fields"] == {"value": 1.5, "added_later": 7}


def test_a_subclass_is_not_stored_as_its_parent():
    @stored("parent")
    @dataclass(frozen=True)
    class Parent: ...

    class Child(Parent): ...

    assert TreeEncoder().tree(Parent()) == {"tag": "parent", "fields": {}}
    with pytest.raises(NotPlain, match="Child"):
        TreeEncoder().tree(Child())


def test_a_misused_tag_is_an_error():
    @dataclass(frozen=True)
    class Frozen: ...

    @dataclass
    class Changing: ...

    with pytest.raises(ValueError, match="already belongs"):
        stored("table")(Frozen)
    with pytest.raises(ValueError, match="cannot be a tag"):
        stored("my tree")
    with pytest.raises(TypeError, match="frozen"):
        stored("changing")(Changing)
