"""Rev parameters, as read from Python annotations."""

import inspect
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from revlite.graph.call import Call
from revlite.graph.law import Law
from revlite.graph.node import Node
from revlite.graph.types import ANY, BOOL, INTEGER, REAL, STRING, Type
from revlite.language.quoted import Quoted

T = TypeVar("T")
REQUIRED = inspect.Parameter.empty

# What a built-in is handed for an argument: its value, its node, its stochastic node, or its unevaluated syntax.
Takes: TypeAlias = Literal["value", "node", "stochastic", "syntax"]
Stochastic: TypeAlias = Annotated[Node[T], "stochastic"]


class Also:
    """Further labels for a parameter: `Annotated[String, Also("delimiter")]`."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels


@dataclass(frozen=True)
class Parameter:
    name: str  # in Python, where a keyword ends in "_"
    types: tuple[Type, ...] = (ANY,)
    default: Any = REQUIRED
    takes: Takes = "value"
    aliases: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    is_variadic: bool = False
    is_keyword_only: bool = False

    @property
    def label(self) -> str:
        return "..." if self.is_variadic else self.name.removesuffix("_")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.aliases if self.is_variadic else (self.label, *self.aliases)

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED and not self.is_variadic

    def __str__(self) -> str:
        text = f"{'|'.join(map(str, self.types))}{'~' * (self.takes == 'stochastic')} {self.label}"
        if self.options:
            text += f"{{{'|'.join(self.options)}}}"
        return text if self.default is REQUIRED else f"{text}={_literal(self.default)}"


def parameters_of(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    """All but `workspace`, which is not the user's to give."""
    hints = typing.get_type_hints(function, include_extras=True)
    return tuple(
        replace(
            read_annotation(hints[name]),
            name=name,
            default=given.default,
            is_variadic=given.kind is given.VAR_POSITIONAL,
            is_keyword_only=given.kind is given.KEYWORD_ONLY,
        )
        for name, given in inspect.signature(function).parameters.items()
        if name != "workspace"
    )


def read_annotation(annotation: Any) -> Parameter:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        marked = tuple(mark for mark in parts if isinstance(mark, Type))
        inner = Parameter("", marked) if marked else read_annotation(parts[0])
        aliases = tuple(label for mark in parts if isinstance(mark, Also) for label in mark.labels)
        return replace(
            inner, aliases=inner.aliases + aliases, takes="stochastic" if "stochastic" in parts else inner.takes
        )
    if origin in (typing.Union, types.UnionType):
        members = [read_annotation(part) for part in parts if part is not type(None)]
        merged = {
            field: sum((getattr(each, field) for each in members), ()) for field in ("types", "aliases", "options")
        }
        return replace(members[0], **merged)  # type: ignore[arg-type]
    if origin is Literal:
        return Parameter("", (STRING,), options=parts)
    if origin is Node:
        return replace(read_annotation(parts[0]), takes="node")
    if origin is Call:
        return read_annotation(parts[0])
    if origin is list:
        return Parameter("", tuple(kind.vector for kind in read_annotation(parts[0]).types))
    if origin is Law:
        return Parameter("", tuple(kind.distribution for kind in read_annotation(parts[0]).types))
    if annotation is Quoted:
        return Parameter("", takes="syntax")
    plain = {Any: ANY, float: REAL, int: INTEGER, bool: BOOL}
    if annotation in plain:
        return Parameter("", (plain[annotation],))
    bases = (origin or annotation).__mro__
    if Law in bases:
        return Parameter("", (ANY.distribution,))
    return Parameter("", (next(Type.by_class[base] for base in bases if base in Type.by_class),))


def _literal(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, str):
        return "TAB" if value == "\t" else f'"{value}"'
    if isinstance(value, int | float):
        return f"{value:g}".replace("inf", "Inf")
    return f"[{', '.join(map(_literal, value))}]" if isinstance(value, tuple | list) else str(value)
