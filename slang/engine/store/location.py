"""This module says where the command line keeps its cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SLANG_CACHE") or user_cache_path("slang", appauthor=False)) / "results"
