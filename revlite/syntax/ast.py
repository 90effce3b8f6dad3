"""The syntax tree. A pipe is already the call that it stands for."""

from dataclasses import dataclass

from revlite.errors import Span


@dataclass(frozen=True, slots=True)
class Syntax:
    span: Span


@dataclass(frozen=True, slots=True)
class Literal(Syntax):
    value: bool | int | float | str | None


@dataclass(frozen=True, slots=True)
class Name(Syntax):
    name: str


@dataclass(frozen=True, slots=True)
class Index(Syntax):
    vector: Syntax
    index: Syntax


@dataclass(frozen=True, slots=True)
class Argument(Syntax):
    label: str | None
    value: Syntax


@dataclass(frozen=True, slots=True)
class Call(Syntax):
    name: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class MethodCall(Syntax):
    receiver: Syntax
    name: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class VectorLiteral(Syntax):
    elements: tuple[Syntax, ...]


@dataclass(frozen=True, slots=True)
class Operation(Syntax):
    """A unary (- + !) or binary (+ - * / ^ % : < <= > >= == != & |) operator. `&&` is `&`, and `||` is `|`."""

    operator: str
    operands: tuple[Syntax, ...]


@dataclass(frozen=True, slots=True)
class Assignment(Syntax):
    """One of <- := ~ = <-& += -= *= /=, to a Name or to an Index of one."""

    operator: str
    target: Name | Index
    value: Syntax


@dataclass(frozen=True, slots=True)
class Increment(Syntax):
    """`++` (a step of 1) or `--` (-1), before or after its target."""

    target: Name | Index
    step: int
    prefix: bool


@dataclass(frozen=True, slots=True)
class Block(Syntax):
    statements: tuple[Syntax, ...]


@dataclass(frozen=True, slots=True)
class If(Syntax):
    condition: Syntax
    then: Syntax
    otherwise: Syntax | None


@dataclass(frozen=True, slots=True)
class For(Syntax):
    variable: str
    values: Syntax
    body: Syntax


@dataclass(frozen=True, slots=True)
class While(Syntax):
    condition: Syntax
    body: Syntax


@dataclass(frozen=True, slots=True)
class Break(Syntax):
    pass


@dataclass(frozen=True, slots=True)
class Next(Syntax):
    pass


@dataclass(frozen=True, slots=True)
class Return(Syntax):
    value: Syntax | None


@dataclass(frozen=True, slots=True)
class Formal(Syntax):
    """A parameter of a user's function. A type is written out, as in "Real[][]"."""

    name: str
    type: str | None
    default: Syntax | None


@dataclass(frozen=True, slots=True)
class Definition(Syntax):
    name: str
    formals: tuple[Formal, ...]
    result: str | None
    body: Syntax
    is_procedure: bool


@dataclass(frozen=True, slots=True)
class Help(Syntax):
    """`?topic`."""

    topic: str
