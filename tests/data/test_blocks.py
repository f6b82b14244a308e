import numpy as np
import pandas as pd
import pytest

import slang
from slang.data.blocks import has_missing, per_column, stacked
from slang.data.frames import from_frame

LONG = 50_000


def test_stacking_gives_the_same_matrix_however_the_arrays_lie():
    rng = np.random.default_rng(1)
    matrix, apart = rng.normal(size=(5, LONG)), rng.normal(size=LONG)
    pool = [*matrix, apart, matrix[2, ::-1], matrix.view(np.int64)[3], matrix.ravel()[1 : LONG + 1]]
    for _ in range(200):
        start = rng.integers(4)
        arrays = [
            pool[at if rng.random() < 0.7 else rng.integers(len(pool))] for at in range(start, start + 3)
        ]
        np.testing.assert_array_equal(stacked(arrays, LONG), np.array(arrays, float))
    assert np.shares_memory(stacked(list(matrix[1:4]), LONG), matrix)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (4000, 30), (3, LONG)])
def test_work_by_blocks_gives_the_answer_for_the_whole(shape):
    columns = np.random.default_rng(2).normal(size=shape)
    np.testing.assert_array_equal(per_column(lambda block: block.sum(axis=1), columns), columns.sum(axis=1))
    assert not has_missing(columns)


@pytest.mark.parametrize("shape", [(LONG, 3), (10, 20)])
def test_a_table_keeps_its_values_when_its_frame_changes(shape):
    values = np.ones(shape, order="F")
    table = from_frame(pd.DataFrame(values, copy=False))
    values[:] = 2
    assert all((column.values == 1).all() for column in table.columns.values())


def test_no_run_changes_a_long_table_that_its_frames_share():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(LONG, 4)), columns=["a", "b", "c", "y"])
    new = frame.assign(a=np.where(frame.index == 7, np.inf, frame["a"]))
    frame.loc[3, "b"] = np.nan
    workspace = slang.Workspace()
    spec = "data(old)\ny ~ . | lm; scale |> lasso(lambda=0.1); impute |> pca(2) |> lm | resub; scores"
    workspace.run(spec, values={"old": frame})
    workspace.run("m <- y ~ . | lm\npredict(m, new)", values={"new": new})
    kept = workspace.run("summarise(new, n=sum(is.finite(a)))").table()
    assert kept["n"].tolist() == [LONG - 1]
    pd.testing.assert_frame_equal(workspace.run("old").table(), frame)


def test_a_wide_frame_of_mixed_types_is_read_whole_and_left_as_it_was():
    columns = {f"x{at}": np.array([at, 0, 1]).astype(kind) for at, kind in enumerate("ffiiBB??d")}
    columns |= {"text": ["a", None, "b"], "long": [2**60, 2**60 + 1, 1], "z": [0.5, np.nan, 1]}
    frame = pd.DataFrame(columns)
    before, table = frame.copy(deep=True), from_frame(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert table.rows() == [
        {name: from_frame(frame[[name]])[name].tolist()[row] for name in frame} for row in range(3)
    ]
