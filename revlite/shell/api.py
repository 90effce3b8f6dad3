"""Rev from Python."""

import sys
from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from revlite.errors import Quit, RevError, Source
from revlite.files import read_script
from revlite.graph.types import Type, type_of
from revlite.language import workspace
from revlite.library import registry
from revlite.shell.convert import from_dendropy, to_arviz, to_dendropy, to_pandas
from revlite.shell.report import describe
from revlite.shell.sinks import StreamSink
from revlite.sink import Sink
from revlite.syntax import ast
from revlite.syntax.parser import parse

__all__ = ["Workspace", "from_dendropy", "to_arviz", "to_dendropy", "to_pandas"]


class Workspace:
    """Variables, functions, options, a random generator and a working folder, all its own.

    It prints results to `output` (standard output if None) and notes to standard error, or nothing if `quiet`.
    A fault in Rev text raises `RevError`, whose `span` has the file, line and column.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        folder: str | PathLike[str] = ".",
        output: TextIO | None = None,
        quiet: bool = False,
    ) -> None:
        sink = Sink() if quiet else StreamSink(output or sys.stdout, sys.stderr)
        self._rev = workspace.Workspace(registry(), sink, Path(folder), seed)
        self._rev.assign("args", [])

    @property
    def seed(self) -> int:
        return self._rev.seed

    def run(self, text: str, name: str = "<text>") -> None:
        """Run Rev text, which errors will call `name`."""
        try:
            self._rev.run(Source(name, text))
        except Quit:
            pass
        except RevError as error:
            error.add_note(describe(error))
            raise error.with_traceback(None) from None

    def source(self, file: str | PathLike[str]) -> None:
        """Run a script."""
        self.run(read_script(self._rev.path(fspath(file))), fspath(file))

    def declare(self, *declarations: Any) -> None:
        """Add functions and distributions that are declared in Python. They replace any of the same names."""
        if plain := [each for each in declarations if not hasattr(each, "declarations")]:
            raise TypeError(f"{plain[0]!r} needs a decorator from revlite.extend, such as @function or @family.")
        builtins = [builtin for each in declarations for builtin in each.declarations]
        self._rev.registry = self._rev.registry.overridden(builtins)
        self._rev.set_functions(self._rev.functions)

    def __getitem__(self, expression: str) -> Any:
        """The present value of a variable, or of any expression. Vectors of numbers are copied to NumPy arrays."""
        statements = list(parse(Source("<expression>", expression)))
        if len(statements) != 1:
            raise RevError(f"Expected one expression, but '{expression}' has {len(statements)}.")
        return _exported(self._rev.evaluate(statements[0]).value)

    def __setitem__(self, name: str, value: Any) -> None:
        """As `name <- value`: what depends on the variable follows."""
        if not (name.isidentifier() and isinstance(next(parse(Source("<name>", name))), ast.Name)):
            raise RevError(f"'{name}' cannot be the name of a variable.")
        with self._rev.undoable():
            self._rev.assign(name, _imported(value))

    def __contains__(self, name: str) -> bool:
        return name in self._rev.variables


def _exported(value: Any) -> Any:
    if isinstance(value, list):
        return [_exported(item) for item in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def _imported(value: Any) -> Any:
    """A value in Rev's own form, which shares nothing with the caller's."""
    if hasattr(value, "__array__"):
        array = np.array(value)
        if array.ndim in (1, 2) and array.dtype.kind == "f":
            return np.ascontiguousarray(array, float)
        value = array.tolist()
    if isinstance(value, list | tuple | range):
        return _vector(map(_imported, value))
    if type(value) not in Type.by_class and not isinstance(value, int | float):
        raise TypeError(f"Rev has no type for a {type(value).__name__}. For DendroPy's objects, use from_dendropy.")
    return value


def _vector(items: Iterable[Any]) -> Any:
    elements = list(items)
    return type_of(elements).cast(elements)
