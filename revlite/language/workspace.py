"""A workspace: variables, functions, options, a random generator and a working folder."""

import contextlib
import os
import secrets
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from revlite.errors import RevError, Source
from revlite.graph.editing import Editor
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import Type, type_of
from revlite.jit.cache import on_compile
from revlite.language.calls import CallSite
from revlite.language.declare import Registry
from revlite.language.expressions import Expressions
from revlite.language.functions import UserFunction
from revlite.language.options import Options
from revlite.language.overloads import Labels
from revlite.language.scope import Scope, snapshot
from revlite.language.statements import Statements
from revlite.language.user_calls import UserSite
from revlite.language.values import Typed, Value
from revlite.sink import Sink
from revlite.syntax import ast
from revlite.syntax.parser import parse

S = TypeVar("S")
PYTHON_FRAMES = 60_000  # enough for the deepest call that Rev allows


class Workspace:
    def __init__(self, registry: Registry, sink: Sink, folder: Path | None = None, seed: int | None = None) -> None:
        self.registry, self.sink = registry, sink
        self.folder = (folder or Path.cwd()).absolute()
        self.options = Options()
        self.variables: dict[str, AnyNode] = {}
        self.functions: dict[str, tuple[UserFunction, ...]] = {}
        self.scope = Scope(self, self.variables, {})
        self.outer = self.variables  # what a function sees beyond its own variables
        self.lock = threading.RLock()  # held while a node runs a script's function
        self.frames: list[dict[str, AnyNode]] = []  # the variables of each function that is running
        self.source_depth = 0
        self.editor = Editor()
        self._sites: dict[tuple[str, Labels, bool], CallSite] = {}
        self._services: dict[type, Any] = {}
        self._has_compiled = False
        self._commit()
        self.reseed(secrets.randbelow(2**31) if seed is None else seed)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), PYTHON_FRAMES))

    def reseed(self, seed: int) -> None:
        self.seed = seed
        self.rng = np.random.default_rng(seed)

    def named_nodes(self) -> list[AnyNode]:
        """The workspace's variables, and those of the functions that are running."""
        return [node for table in (self.variables, *self.frames) for node in table.values()]

    def path(self, name: str) -> Path:
        """A file name from a script, which is relative to the working folder."""
        if min(name, default=" ") < " ":
            raise RevError(
                f"The file name {name!r} holds a control character. In a string, \\n is a line end and \\t a tab, "
                "so write / between folders."
            )
        return self.folder / os.path.expanduser(name)

    def destination(self, name: str) -> Path:
        """The `path` of a file that is to be written. A check of a script sends these to a scratch folder."""
        return self.path(name)

    def service(self, kind: type[S]) -> S:
        """This workspace's one instance of a class, for state that built-ins share, such as the current figure."""
        if kind not in self._services:
            self._services[kind] = kind()
        return self._services[kind]  # type: ignore[no-any-return]

    def run(self, source: Source) -> None:
        for statement in parse(source):
            self.execute(statement)

    def execute(self, statement: ast.Syntax) -> None:
        """Run one statement. If it fails, variables and functions are as they were; a sourced file's statements
        that have already run are kept."""
        try:
            with self.undoable():
                Statements(self).compile(statement)(self.scope)
        except RevError as error:
            raise error.at(statement.span) from None

    @contextlib.contextmanager
    def undoable(self) -> Iterator[None]:
        """A step that changes the workspace only if it works."""
        self._commit()
        announcing = on_compile.set(self._announce_compiling)
        try:
            with np.errstate(all="ignore"):  # as for single numbers, an overflow gives Inf and no warning
                yield
        except (RevError, OSError, RecursionError, MemoryError) as error:
            self._roll_back()
            raise _explained(error) from None
        finally:
            on_compile.reset(announcing)
            self._commit()

    def evaluate(self, expression: ast.Syntax, within: Scope | None = None, /, **variables: Any) -> Typed:
        """The value of an expression, with some further variables."""
        own = {name: snapshot(Value(value, type_of(value)), by_value=True) for name, value in variables.items()}
        within = within or self.scope
        return Expressions(self).compile(expression)(Scope(self, own, within.outer | within.own))

    def assign(self, name: str, value: Any, kind: Type | None = None) -> None:
        """`name <- value`."""
        kind = kind or type_of(value)
        self.scope.assign(name, (), snapshot(Value(kind.cast(value), kind), by_value=False))

    def call(self, name: str, *arguments: Any, **labelled: Any) -> Any:
        """Call a Rev function with nodes or values, and give its value."""
        given = [
            each if isinstance(each, Node) else Value(each, type_of(each)) for each in (*arguments, *labelled.values())
        ]
        return self.site(name, (*[None] * len(arguments), *labelled)).now(given).value

    def site(self, name: str, labels: Labels, is_method: bool = False) -> CallSite:
        key = name, labels, is_method
        return self._sites.get(key) or self._sites.setdefault(key, UserSite(self, *key))

    def set_functions(self, functions: dict[str, tuple[UserFunction, ...]]) -> None:
        """Also to be called when the registry has grown."""
        self.functions = functions
        for site in self._sites.values():
            site.forget()

    def _commit(self) -> None:
        self.editor.before.clear()
        self._names_before = dict(self.variables), self.functions

    def _roll_back(self) -> None:
        self.editor.undo()
        self.variables.clear()
        self.variables.update(self._names_before[0])
        self.set_functions(self._names_before[1])

    def _announce_compiling(self) -> None:
        if not self._has_compiled:
            self._has_compiled = True
            self.sink.note("Compiling for this machine. The result is kept, so later runs start at once.")


def _explained(error: Exception) -> RevError:
    match error:
        case RevError():
            return error
        case OSError():
            return RevError(f"{error.strerror or error}{f': {str(error.filename)!r}' if error.filename else ''}.")
        case RecursionError():
            return RevError("This is nested too deeply.")
    return RevError("There is not enough memory for this.")
