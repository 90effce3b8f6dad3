"""Rev from Python."""

import contextlib
import sys
from collections.abc import Iterator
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
from revlite.shell.report import callers, excerpt
from revlite.shell.sinks import StreamSink
from revlite.sink import Sink
from revlite.syntax import ast
from revlite.syntax.parser import parse, parse_past_errors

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
        with _placed(), contextlib.suppress(Quit):
            self._rev.run(Source(name, text))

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
        with _placed(), self._rev.undoable():
            statements = list(parse(Source("<expression>", expression)))
            if len(statements) != 1:
                raise RevError(f"Expected one expression, but '{expression}' has {len(statements)}.")
            return _exported(self._rev.evaluate(statements[0]).value)

    def __setitem__(self, name: str, value: Any) -> None:
        """As `name <- value`: what depends on the variable follows."""
        if not (name.isidentifier() and isinstance(next(parse_past_errors(Source("", name))), ast.Name)):
            raise RevError(f"'{name}' cannot be the name of a variable.")
        with self._rev.undoable():
            self._rev.assign(name, _imported(value))

    def __contains__(self, name: str) -> bool:
        return name in self._rev.variables

    def __iter__(self) -> Iterator[str]:
        """The names of the variables."""
        return iter(list(self._rev.variables))


@contextlib.contextmanager
def _placed() -> Iterator[None]:
    """Show an error's place in the Rev text, in place of the evaluator's Python frames."""
    try:
        yield
    except RevError as error:
        if error.span:
            error.add_note("\n".join([f"at {error.span}", *excerpt(error.span), *callers(error)]))
        raise error.with_traceback(None) from None


def _exported(value: Any) -> Any:
    if isinstance(value, list):
        return [_exported(item) for item in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def _imported(value: Any) -> Any:
    """A value in Rev's own form, which shares nothing with the caller's."""
    if hasattr(value, "__array__"):
        array = value.astype(float).filled(np.nan) if np.ma.is_masked(value) else np.array(value)
        if array.ndim in (1, 2) and array.dtype.kind == "f":
            return np.ascontiguousarray(array, float)
        value = array.tolist()
    if isinstance(value, list | tuple | range):
        elements = list(map(_imported, value))
        return type_of(elements).cast(elements)
    if type(value) not in Type.by_class and not isinstance(value, int | float):
        raise TypeError(f"Rev has no type for a {type(value).__name__}. For DendroPy's objects, use from_dendropy.")
    return value
