"""Times `slang serve` beside the same model in scikit-learn behind FastAPI, on loopback.

    pip install ".[serve]" fastapi
    python benchmarks/serve.py

Each server is one process under uvicorn, and gets one census row in each request. The latency is the median
of requests sent one after another. The rate is that of eight connections at once.
"""

import http.client
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import slang

MODELS = ("glm", "rf(ntree=100)")
REQUESTS = 400


def peer(model: str, port: int) -> None:
    import pandas as pd
    import uvicorn
    from fastapi import FastAPI
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    table = slang.run("census").table()
    x = table.drop(columns="income")
    text = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]
    coded = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((coded, text), remainder=StandardScaler())
    last = LogisticRegression() if model == "glm" else RandomForestClassifier(100)
    fitted, app = make_pipeline(columns, last).fit(x, table["income"]), FastAPI()

    @app.post("/predict")
    async def predict(rows: list[dict]) -> list[list[float]]:
        return fitted.predict_proba(pd.DataFrame(rows)).tolist()

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


def send(port: int, body: str, count: int) -> list[float]:
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    for _ in range(count):
        start = time.perf_counter()
        connection.request("POST", "/predict", body.encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.read() and response.status == 200
        times.append(time.perf_counter() - start)
    return times


def measure(command: list[str], body: str) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                try:
                    send(port, body, 20)
                    break
                except ConnectionError:
                    time.sleep(0.2)
            latency, start = statistics.median(send(port, body, REQUESTS)), time.perf_counter()
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda _: send(port, body, REQUESTS // 8), range(8)))
            return f"{latency * 1000:.2f} ms, {REQUESTS / (time.perf_counter() - start):,.0f} a second"
        finally:
            server.terminate()


def main() -> None:
    body = slang.run("head(census, 1) |> select(-income)").table().to_json(orient="records")
    for model in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "m.slm")
            slang.run(f'data("census")\nfit <- income ~ . | {model}').model().save(path)
            ours = measure([sys.executable, "-m", "slang", "serve", str(path), "--port"], body)
        print(f"{model}: slang {ours}; scikit-learn {measure([sys.executable, __file__, model], body)}")


if __name__ == "__main__":
    peer(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
