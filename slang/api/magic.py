"""This module gives IPython and Jupyter `%load_ext slang` and `%%slang`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from slang.api.errors import Diagnosed
from slang.api.functions import parse
from slang.api.result import Result
from slang.api.trained import TrainedModel
from slang.api.values import is_frame, value_of
from slang.api.workspace import Workspace
from slang.syntax import tree


class CellError(Exception):
    """This is a cell's error. IPython shows only its diagnostics, as a traceback says nothing of a spec."""

    def _render_traceback_(self) -> list[str]:
        return f"Error: {self}".split("\n")


class CellMagic:
    """This runs a notebook's cells in one workspace. A name means what Python or slang bound to it last."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.workspace = Workspace()
        self._rebound: dict[str, Any] = {}

    def run(self, line: str, cell: str) -> Result | None:
        """Run the cell as a spec, which sees the notebook's tables and values by name.

        `%%slang result` also keeps the result in the Python variable `result`.
        """
        from IPython.core.error import UsageError
        from IPython.display import display

        if (variable := line.strip()) and not variable.isidentifier():
            raise UsageError(
                "`%%slang` takes at most a name for its result. The spec goes on the lines below."
            )
        try:
            statements = parse(cell)
            result = self.workspace.run(cell, values=self._values(statements))
        except Diagnosed as error:
            if error.result and error.result.names:
                display(error.result)
            raise CellError(str(error)) from None
        for name in (each.name for each in statements if isinstance(each, tree.Binding)):
            self._rebound[name] = self.shell.user_ns.get(name)
        if variable:
            self.shell.user_ns[variable] = result
        return result if result.errors or result._output.sections else None

    def _values(self, statements: tuple[tree.Node, ...]) -> dict[str, Any]:
        """Return the variables that the cell names, converted again in case Python has changed them."""
        nodes = (node for statement in statements for node in tree.walk(statement))
        named = {node.name for node in nodes if isinstance(node, tree.Name) and not node.name.startswith("_")}
        values = {}
        for name in named & self.shell.user_ns.keys() - self.shell.user_ns_hidden.keys():
            value = self.shell.user_ns[name]
            if value is None or value is self._rebound.get(name):
                continue
            if is_frame(value) or isinstance(value, TrainedModel):
                values[name] = value
            elif hasattr(value, "__len__") or not hasattr(value, "__iter__"):
                # A column or model may share its name with any variable, so what is no value is passed over.
                with suppress(Exception):
                    values[name] = value_of(name, value)
        return values


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(CellMagic(shell).run, "cell", "slang")
