import json
import subprocess
import sys
from importlib import resources

import pytest
from jsonschema import Draft202012Validator, ValidationError

import slang

SCHEMA = json.loads(resources.files("slang.render").joinpath("output.schema.json").read_text())


def validated(text):
    document = json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))
    Draft202012Validator(SCHEMA).validate(document)
    # The schema leaves room for later fields, so it must be kept abreast of today's here.
    assert set(document) == set(SCHEMA["properties"])
    for part in ("tables", "notes", "errors"):
        assert all(
            set(each) == set(SCHEMA["properties"][part]["items"]["properties"]) for each in document[part]
        )
    return document


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["-e", "data(airquality)\nOzone ~ . | lm\nhead(airpassengers)\nc(1/0, NA)\nTRUE"], 0),
        (["-e", "data(iris)\nSpecies ~ nothing | nowhere"], 2),
        (["-e", "f("], 2),
        (["absent.sl"], 2),
        (["-e", "1", "--jobs", "none"], 2),
    ],
)
def test_the_command_lines_output_fits_the_schema(words, status):
    command = [sys.executable, "-m", "slang", "run", "--format", "json", "--no-cache", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    document = validated(done.stdout)
    assert done.returncode == status
    assert bool(document["errors"]) == bool(status) != bool(document["tables"] and document["notes"])


def test_a_failed_model_fits_the_schema(iris, failing):
    document = validated(slang.run("Species ~ . | failing; rpart | cv(2)", iris).to_json())
    assert document["errors"][0]["column"] == 15 and document["tables"]


@pytest.mark.parametrize(
    "change",
    [{"format": 2}, {"notes": [{"line": 0, "message": "a"}]}, {"tables": [{"name": "a", "line": 1}]}],
)
def test_the_schema_refuses_other_documents(change):
    Draft202012Validator.check_schema(SCHEMA)
    with pytest.raises(ValidationError):
        validated(json.dumps({"format": 1, "tables": [], "notes": [], "errors": []} | change))
