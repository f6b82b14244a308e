"""Notes that say one thing about several subjects are shown as one."""

from support import notes_of, run_spec

from slang.core.notes import Note, worded


def test_models_with_the_same_trouble_share_a_note():
    notes = notes_of(run_spec("data(mtcars); mpg ~ wt + I(2 * wt) | lm; glm | coef"))
    assert notes.count("Some coefficients are NA") == 1
    assert "The same holds for `glm`." in notes


def test_each_subject_keeps_its_count_of_rows():
    notes = [
        Note(f"Left out {rows} where `{name}` is missing.")
        for name, rows in [("y", "1 row"), ("z", "1,200 rows")]
    ]
    assert worded(notes) == ("Left out 1 row where `y` is missing. The same holds for `z` (1,200 rows).",)


def test_many_subjects_are_cut_short():
    (text,) = worded(Note(f"`x{at}^2` is no power; write `I(x{at}^2)`.") for at in range(19))
    assert text.endswith("`x6^2` and 12 more.")


def test_notes_that_say_different_things_stay_apart():
    notes = [
        Note("lm: These are NA", ("a",)),
        Note("glm: These are NA", ("b",)),
        Note("`auc` is NA in `north`."),
        Note("`mcc` is NA in `south`."),
        Note("3 rows had no match."),
        Note("4 rows had no match."),
    ]
    assert worded(notes) == tuple(map(str, notes))
