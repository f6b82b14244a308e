"""A declarative, R-style language for statistical learning. docs/embedding.md describes these names.

Each is imported on first use, so that `import slang` and `slang --help` load nothing.
"""

import importlib
from typing import TYPE_CHECKING

from slang.core.version import __version__ as __version__

if TYPE_CHECKING:
    from slang.api.errors import RunError as RunError
    from slang.api.errors import SpecError as SpecError
    from slang.api.estimator import Model as Model
    from slang.api.functions import check as check
    from slang.api.functions import parse as parse
    from slang.api.functions import register as register
    from slang.api.functions import run as run
    from slang.api.functions import run_file as run_file
    from slang.api.magic import load_ipython_extension as load_ipython_extension
    from slang.api.result import Result as Result
    from slang.api.trained import TrainedModel as TrainedModel
    from slang.api.trained import load as load
    from slang.api.workspace import Workspace as Workspace
    from slang.core.errors import SlangError as SlangError
    from slang.reports.output import Diagnostic as Diagnostic
else:
    _EXPORTS = {
        "api.errors": ("RunError", "SpecError"),
        "api.estimator": ("Model",),
        "api.functions": ("check", "parse", "register", "run", "run_file"),
        "api.result": ("Result",),
        "api.trained": ("TrainedModel", "load"),
        "api.workspace": ("Workspace",),
        "core.errors": ("SlangError",),
        "api.magic": ("load_ipython_extension",),
        "reports.output": ("Diagnostic",),
    }
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = [name for name in _HOMES if name != "load_ipython_extension"]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'slang' has no attribute {name!r}")
        return getattr(importlib.import_module(f"slang.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
