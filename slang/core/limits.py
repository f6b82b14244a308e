"""These are the sizes past which slang refuses at once. docs/limits.md states them for users."""

from slang.core.errors import SlangError

SPEC_CHARACTERS = 1_000_000
TOKENS = 200_000
STATEMENTS = 10_000
ERRORS_TOLD = 50
NESTING = 100
VECTOR_LENGTH = 10_000_000
VARIANTS = 10_000
MODELS_AND_MEMBERS = 25_000
FITS = 200_000
TERMS = 100_000
EXPORTED_SPLITS = 2_000_000
VARIABLES_A_TERM = 100
MATRIX_BYTES = 4 * 2**30
# Beyond these, the variance of squared errors would overflow or vanish, and models would go quietly wrong.
SMALLEST_SCALE, LARGEST_VALUE = 1e-70, 1e70


def check_matrix(what: str, rows: int, columns: int, hint: str) -> None:
    """Raise an error if a matrix of doubles would be too large, before it is built."""
    size = 8 * rows * columns
    if size > MATRIX_BYTES:
        raise SlangError(
            f"{what} would have {rows:,} rows by {columns:,} columns and take {size / 2**30:,.1f} GB; "
            f"the limit is {MATRIX_BYTES / 2**30:.0f} GB.",
            hint,
        )


def check_fits(fits: int) -> None:
    if fits > FITS:
        raise SlangError(
            f"This needs {fits:,} fits or more; the limit is {FITS:,}.",
            "Use fewer variants, folds or repeats.",
        )


def check_splits(splits: int, rows_each: int) -> None:
    check_fits(splits)
    check_matrix("The splits", rows_each, splits, "Use fewer repeats.")
