import sys
from pathlib import Path

import pytest

from slang.core.errors import SlangError
from slang.models.trees import _lightgbm


def test_the_library_is_found_where_conda_keeps_it(tmp_path, monkeypatch):
    installed = Path(_lightgbm._library()._name)
    monkeypatch.setattr(_lightgbm, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    with pytest.raises(SlangError, match="needs LightGBM"):
        _lightgbm._library.__wrapped__()
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / installed.name).symlink_to(installed)
    assert Path(_lightgbm._library.__wrapped__()._name).parent == tmp_path / "lib"
