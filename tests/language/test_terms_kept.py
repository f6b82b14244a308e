"""Every term reaches the model, is reported, or is refused."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.data.table import Table


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("wt + (1 | cyl)", "cannot use `(1 | cyl)`"),
        ("wt + (wt | cyl)", "cannot use"),
        ("wt + (0 + wt || cyl)", "cannot use"),
        ("wt + hp:offset(qsec)", "crosses"),
        ("wt * offset(qsec)", "crosses"),
        ("wt + hp:1", "crosses"),
        ("wt - offset(qsec)", "taken away"),
        ("s(wt, 4)", "unnamed second argument"),
        ("s(wt, hp)", "one column"),
    ],
)
def test_a_term_that_no_model_would_see_is_refused(right, words):
    (error,) = run_spec(f'data("mtcars")\nmpg ~ {right} | gam', status=2).errors
    assert words in error.message


def test_a_factor_of_one_level_is_reported():
    output = run_spec('data("mtcars")\nmpg ~ wt + I(hp > 0) | lm | coef')
    assert "only one level, so they add nothing: `I(hp > 0)`" in notes_of(output)


def test_a_basis_is_built_before_rows_with_no_target_are_dropped():
    output = run_spec('data("airquality")\nOzone ~ poly(Temp, 2) | lm | coef')
    estimates = [row["estimate"] for row in rows_of(output, "coef")]
    assert estimates == pytest.approx([42.14466, 272.3736, 102.8005], rel=1e-5)  # R 4.2


def test_the_weights_get_a_note_only_where_there_is_a_dot():
    assert "`.`" not in notes_of(run_spec('data("mtcars")\nmpg ~ wt | lm(weights=hp) | coef'))
    assert "`.` leaves out, for every model" in notes_of(
        run_spec('data("mtcars")\nmpg ~ . | lm(weights=hp) | coef')
    )


def test_unseen_levels_of_many_columns_share_one_note():
    columns = {f"x{at}": [f"v{(row + at) % 3}" if row else "odd" for row in range(30)] for at in range(5)}
    table = Table.of(columns | {"y": np.sin(np.arange(30))})
    assert notes_of(run_spec("y ~ . | rpart | cv(3); scores", table)).count("unseen") == 1
