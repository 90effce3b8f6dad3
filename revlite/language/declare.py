"""One declaration per built-in: an annotated function with a docstring and an example.

The annotations give the Rev signature (see `signature.py`). A parameter named `workspace` is handed the workspace.
A function under `:=` is sampled at full speed if it is `compiled` (its body is the kernel) or returns a `Call`;
otherwise the sampler calls it back in Python.
"""

import functools
import inspect
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal, TypeAlias, TypeVar

from revlite.graph.call import Call
from revlite.graph.types import ANY, NULL, Type
from revlite.language.signature import Parameter, parameters_of, read_annotation

F = TypeVar("F", bound=Callable[..., Any])
Role: TypeAlias = Literal["function", "procedure", "distribution", "move", "monitor"]


@dataclass(eq=False)
class Builtin:
    """One overload. A method's first parameter is its receiver."""

    names: tuple[str, ...]
    body: Callable[..., Any]
    role: Role = "function"  # only a function or distribution becomes a node; the others run once
    example: str = ""
    is_method: bool = False
    compiled: bool = False  # the body is a kernel
    elementwise: bool = False  # a compiled function of numbers that maps over vectors
    result: Callable[..., Type] | None = None  # the result's type, from those of the arguments (None if left out)
    updates: bool = False  # a method whose result replaces the receiver's value
    links: bool = False  # arguments that are expressions stay formulas over their nodes
    resizes: bool = False  # the result's size depends on the arguments' values
    reads_shape: bool = False  # only its argument's size or taxa, which moves seldom change
    shortcut: Callable[..., Any] | None = None  # a quicker body for single numbers, which gives None to pass them on
    signature: Callable[[], Iterable[Parameter]] | None = None  # for a generated body, in place of annotations
    doc: str = ""

    def __post_init__(self) -> None:
        self.doc = inspect.cleandoc(self.doc or self.body.__doc__ or "")
        self.compiled |= self.elementwise
        self.links |= self.role in ("distribution", "move", "monitor")

    @property
    def name(self) -> str:
        return self.names[0]

    @functools.cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(self.signature()) if self.signature else parameters_of(self.body)

    @functools.cached_property
    def wants_workspace(self) -> bool:
        return "workspace" in inspect.signature(self.body).parameters

    @functools.cached_property
    def _returns(self) -> Any:
        return typing.get_type_hints(self.body, include_extras=True).get("return", Any)

    @functools.cached_property
    def is_staged(self) -> bool:
        return any(typing.get_origin(each) is Call for each in (self._returns, *typing.get_args(self._returns)))

    @functools.cached_property
    def declared_result(self) -> Type | None:
        """None where each result is typed by its value: for `Any`, a union or a distribution."""
        if self._returns is type(None):
            return NULL
        kind, *others = read_annotation(self._returns).types
        return None if others or kind in (ANY, ANY.vector) or kind.is_a(ANY.distribution) else kind

    def __str__(self) -> str:
        shown = self.parameters[self.is_method :]
        return f"{'.' * self.is_method}{self.name}({', '.join(map(str, shown))})"


def declare(*names: str, **settings: Any) -> Callable[[F], F]:
    """Attach a `Builtin` with these fields to a function. Later names are aliases."""

    def attach(body: F) -> F:
        vars(body).setdefault("declarations", []).append(Builtin(names, body, **settings))
        return body

    return attach


function = functools.partial(declare, role="function")
procedure = functools.partial(declare, role="procedure")
distribution = functools.partial(declare, role="distribution")
method = functools.partial(declare, role="function", is_method=True)
action = functools.partial(declare, role="procedure", is_method=True)  # a method that runs once, for its effects
update = functools.partial(action, updates=True)


class Registry:
    """Built-ins by name. `unsupported` lists what RevBayes has and we may lack: "name", ".method", "name(label=)"."""

    def __init__(self, unsupported: Callable[[], frozenset[str]] = frozenset) -> None:
        self.functions: dict[str, list[Builtin]] = {}
        self.methods: dict[str, list[Builtin]] = {}
        self.builtins: dict[Builtin, None] = {}
        self.unsupported = unsupported

    def add(self, builtin: Builtin) -> None:
        if builtin not in self.builtins:
            self.builtins[builtin] = None
            table = self.methods if builtin.is_method else self.functions
            for name in builtin.names:
                table[name] = [*table.get(name, []), builtin]

    def overridden(self, builtins: Sequence[Builtin]) -> "Registry":
        """A new registry, in which these take the place of all that have the same names."""
        result = Registry(self.unsupported)
        for builtin in builtins:
            result.add(builtin)
        result.functions, result.methods = self.functions | result.functions, self.methods | result.methods
        tables = (*result.functions.values(), *result.methods.values())
        result.builtins = dict.fromkeys(builtin for overloads in tables for builtin in overloads)
        return result

    def scan(self, module: ModuleType) -> None:
        """Add the `declarations` of everything in a module."""
        for member in vars(module).values():
            declarations = getattr(member, "declarations", None)
            for builtin in declarations if isinstance(declarations, list) else ():
                self.add(builtin)
