"""This build hook compiles the most used kernels during an install, so that a first run need not wait.

Each file is keyed by the processor and by the versions of Python and numba, and is compiled again where they
differ. An install from source builds the wheel on the machine that will use it.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# These run at the same time, and take about as long as each other. A kernel that two share compiles twice.
SPECS = (
    'data("census"); income ~ . | rf(ntree=5); knn | holdout; data("iris"); Species ~ . | knn | holdout',
    'data("iris"); Species ~ . | rpart; lasso; svm | holdout; data("mtcars"); mpg ~ . | rpart | holdout',
)
# These are the dependencies that the specs import.
NEEDED = ("lark", "numba", "platformdirs", "rich", "scipy", "threadpoolctl", "xxhash", "zlib-ng")


class KernelsHook(BuildHookInterface):
    """This hook runs the specs. For a wheel it uses a copy of the package, and adds the machine code."""

    def dependencies(self) -> list[str]:
        return [each for each in self.metadata.core.dependencies if each.startswith(NEEDED)]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            self._compile(Path(self.root))
            return
        copy = Path(self.scratch.name)
        for folder in ("slang", "grammar"):
            shutil.copytree(Path(self.root, folder), copy / folder, ignore=lambda *_: ["__pycache__"])
        self._compile(copy)
        for path in copy.rglob("*.kernel"):
            build_data["force_include"][str(path)] = path.relative_to(copy).as_posix()

    def _compile(self, folder: Path) -> None:
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-m", "slang", "run", "--no-cache", "-e"]
        runs = [
            subprocess.Popen([*command, spec], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            for spec in SPECS
        ]
        if any([run.wait() for run in runs]):  # noqa: C419
            self.app.display_warning("Some kernels were not compiled. The first run will compile them.")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
