"""`slang serve`, as a process on loopback."""

import http.client
import json
import re
import signal
import subprocess
import sys

import jsonschema
import pytest

import slang

ROW = {"wt": 2.6, "hp": 110, "gear": "four"}


def start(model, *options):
    command = [sys.executable, "-m", "slang", "serve", model, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "m.slm"
    table = slang.run('mtcars |> mutate(gear = ifelse(gear == 4, "four", "other"))').table()
    table.attrs.clear()
    slang.run("data(d |> mutate(hp = log(hp)))\nam ~ wt + hp + gear | lda", values={"d": table}).model().save(
        path
    )
    process = start(path, "--port", "0", "--max-body", "100000")
    (port,) = re.findall(r"http://127\.0\.0\.1:(\d+)", process.stderr.readline())
    yield path, port
    process.send_signal(signal.SIGTERM)
    assert (process.wait(20), process.stderr.read()) == (0, "")


def ask(served, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", int(served[1]), timeout=20)
    text = body if body is None or isinstance(body, str) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, text, headers)
    response = connection.getresponse()
    return response.status, json.load(response)


@pytest.mark.parametrize(
    "body", [ROW, [ROW], {"rows": [ROW]}, [ROW] * 900, [ROW | {"hp": "110", "other": [1]}]]
)
def test_it_answers_as_the_model_does(served, body):
    status, answer = ask(served, "/predict", body)
    assert status == 200 and answer["notes"] == []
    assert answer["predictions"][-1]["prob_1"] == pytest.approx(
        slang.load(served[0]).predict_proba(ROW)[0, 1]
    )


def test_missing_values_unseen_levels_and_no_rows_are_answered(served):
    status, answer = ask(served, "/predict", [ROW | {"wt": None}, ROW | {"gear": "\ud800 new"}])
    assert status == 200 and len(answer["predictions"]) == 2 and "unseen" in answer["notes"][0]
    assert ask(served, "/predict", []) == (200, {"predictions": [], "notes": []})


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ([ROW, ROW | {"hp": "fast"}], 422, "`hp`"),
        ({"wt": 1, "gear": "four"}, 422, "`hp`"),
        ([ROW, {"wt": 1, "gear": "four"}], 422, "Row 2 lacks `hp`"),
        (ROW | {"wt": [1, 2]}, 422, "`wt` in row 1"),
        ("{", 400, "not JSON"),
        ("[" * 50_000, 400, "not JSON"),
        ([1, 2], 400, "list of rows"),
        ([ROW] * 3000, 413, "100,000 bytes"),
    ],
    ids=range(8),
)
def test_a_bad_request_is_refused_by_cause(served, body, status, words):
    found, answer = ask(served, "/predict", body)
    assert found == status and words in answer["errors"][0]["message"]


def test_the_schema_describes_requests_and_answers(served):
    assert ask(served, "/health") == (200, {"status": "ok", "model": "m.slm"})
    schema = ask(served, "/openapi.json")[1]
    assert set(schema["components"]["schemas"]["Row"]["required"]) == set(ROW)
    for name, value in {"Row": ROW, "Answer": ask(served, "/predict", ROW)[1]}.items():
        jsonschema.validate(value, schema | {"$ref": f"#/components/schemas/{name}"})


def test_a_local_server_answers_to_no_other_name(served):
    assert ask(served, "/health", Host="pages.example")[0] == 400


def test_a_port_in_use_is_named(served):
    second = start(served[0], "--port", served[1])
    assert second.wait(30) == 2 and "Cannot listen" in second.stderr.read()
