"""Embedded, slang leaves its host as it found it."""

import logging
import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import matplotlib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_info, threadpool_limits

import slang


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def host_state():
    return (
        random.getstate(),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        np.geterr(),
        list(warnings.filters),
        list(logging.root.handlers),
        logging.root.level,
        dict(dict.items(matplotlib.rcParams)),
        blas_threads(),
    )


def test_nothing_is_printed_or_changed(iris, capfd, caplog):
    from sklearn.linear_model import LogisticRegression

    slang.register("hasty", LogisticRegression(max_iter=1))
    frame = iris.rename(columns={"Petal.Length": "花瓣"})
    frame.loc[3, "Sepal.Width"] = np.nan
    copy = frame.copy(deep=True)
    spec = "fit <- Species ~ . | scale | hasty; glm; rpart; boost(n.trees=3) | cv(2)\nfit\nplot(fit$rpart)"
    slang.run(spec, frame).to_html()  # Importing a library may add filters of its own.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        before = host_state()
        result = slang.run(spec, frame)
        result.to_html(), str(result), result.model("hasty").predict(frame)
        assert host_state() == before
    assert result.ok and frame.equals(copy)
    assert (caught, caplog.records, capfd.readouterr()) == ([], [], ("", ""))


def test_changing_a_table_afterwards_changes_nothing(iris):
    result = slang.run("fit <- Species ~ . | lda | cv(3)", iris)
    iris.iloc[:, :4] = 0.0
    assert result.table("scores")["value"].min() > 0.9


def test_only_slangs_work_is_hushed_and_blas_is_held_until_the_last_run_ends(iris):
    entered, released = [Event(), Event()], [Event(), Event()]

    class Waiting(ClassifierMixin, BaseEstimator):
        def __init__(self, turn=0):
            self.turn = turn

        def fit(self, x, y):
            warnings.warn("from a model", stacklevel=1)
            entered[self.turn].set()
            assert released[self.turn].wait(30)

        def predict(self, x):
            return np.zeros(len(x))

    slang.register("waiting", Waiting)
    # Set on a thread that then ends: threadpoolctl heeds no other while it lives.
    with ThreadPoolExecutor() as pool:
        limit = pool.submit(threadpool_limits, 2).result()
    with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor() as pool:
        warnings.simplefilter("always")
        runs, seen = [], []
        for turn in (0, 1):
            runs.append(pool.submit(slang.run, "Species ~ . | waiting(turn) | resub", iris, {"turn": turn}))
            assert entered[turn].wait(30)
        warnings.warn("from the host", stacklevel=1)
        for turn in (0, 1):
            seen.append(blas_threads())
            released[turn].set()
            assert runs[turn].result().ok
        seen.append(blas_threads())
    with limit:
        pass
    assert seen == [{1}, {1}, {2}]
    assert [str(each.message) for each in caught] == ["from the host"]


def test_threads_get_the_answers_of_one(iris):
    shared, model = slang.Workspace(), slang.run("fit <- Species ~ . | knn", iris).model()

    def work(seed):
        spec = f"seed({seed})\nSpecies ~ . | rf(ntree=5); knn; glm | cv(3); predictions"
        return slang.run(spec, iris).to_json(), shared.run(spec, iris).to_json(), list(model.predict(iris))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == list(map(work, range(6)))
