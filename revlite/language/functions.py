"""Functions and procedures that a script defines."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from revlite.errors import RevError, with_article
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, Type, cost, named
from revlite.language.declare import Builtin
from revlite.language.expressions import Expressions
from revlite.language.scope import Scope
from revlite.language.signature import REQUIRED, Parameter
from revlite.language.values import NOTHING, Typed, Value
from revlite.syntax import ast

DEEPEST_CALL = 2000


class UserFunction(Builtin):
    """Its `body` takes a scope."""

    def __init__(self, scope: Scope, syntax: ast.Definition, body: Callable[[Scope], Typed | None]) -> None:
        formals = [_parameter(scope, formal) for formal in syntax.formals]
        role = "procedure" if syntax.is_procedure else "function"
        super().__init__((syntax.name,), body, role, signature=lambda: formals, doc=syntax.span.text)  # type: ignore[arg-type]
        self.workspace, self.syntax = scope.workspace, syntax
        self.returns = named(syntax.result) if syntax.result and syntax.result != "void" else None

    def call(self, variables: dict[str, AnyNode], outer: dict[str, AnyNode]) -> Typed:
        workspace = self.workspace
        if len(workspace.frames) >= DEEPEST_CALL:
            raise RevError(f"Calls are nested over {DEEPEST_CALL} deep. Does '{self.name}' call itself for ever?")
        workspace.frames.append(variables)
        try:
            result = self.body(Scope(workspace, variables, outer)) or NOTHING
        finally:
            workspace.frames.pop()
        kind = self.returns or result.type
        if kind is result.type or result.type.linked:
            return result if type(result) is Value or result.type.linked else Value(result.value, kind)
        if cost(result.type, kind) is None and not kind.admits(result.value):
            raise RevError(
                f"'{self.name}' is declared to return {with_article(kind)}, but gave {with_article(result.type)}."
            )
        return Value(kind.cast(result.value), kind)

    def outer_names(self) -> list[str]:
        """The workspace's variables that it reads, itself or through other functions."""
        functions, names = [self], dict[str, None]()
        for function in functions:
            own = {formal.name for formal in function.syntax.formals}
            for syntax in walk(function.syntax.body):
                if isinstance(syntax, ast.For):
                    own.add(syntax.variable)
                elif isinstance(syntax, ast.Name) and syntax.name not in own:
                    names[syntax.name] = None
                elif isinstance(syntax, ast.Call):
                    functions += [
                        each for each in self.workspace.functions.get(syntax.name, ()) if each not in functions
                    ]
        return [name for name in names if name in self.workspace.variables]


def define(scope: Scope, syntax: ast.Definition, body: Callable[[Scope], Typed | None]) -> None:
    """A definition replaces one with the same parameter types, and otherwise adds an overload."""
    names = [formal.name for formal in syntax.formals]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise RevError(f"'{syntax.name}' has two parameters named '{twice}'.", syntax.span)
    try:
        function = UserFunction(scope, syntax, body)
    except RevError as error:
        raise error.at(syntax.span) from None
    functions = scope.workspace.functions
    others = [each for each in functions.get(syntax.name, ()) if _types(each) != _types(function)]
    scope.workspace.set_functions(functions | {syntax.name: (function, *others)})


def local(name: str, argument: Typed, kind: Type) -> AnyNode:
    """An argument as a function's own variable."""
    given = argument.type
    if given.linked and isinstance(argument, Node):
        return argument
    node: AnyNode = Node(argument.value, given) if kind is ANY else Node(kind.cast(argument.value), kind)
    node.name = name
    return node


def _types(function: Builtin) -> list[tuple[Type, ...]]:
    return [parameter.types for parameter in function.parameters]


def _parameter(scope: Scope, formal: ast.Formal) -> Parameter:
    default = Expressions(scope.workspace).compile(formal.default)(scope).value if formal.default else REQUIRED
    return Parameter(formal.name, (named(formal.type) if formal.type else ANY,), default)


def walk(syntax: Any) -> Iterator[ast.Syntax]:
    if isinstance(syntax, ast.Syntax):
        yield syntax
        syntax = [getattr(syntax, field.name) for field in dataclasses.fields(syntax)]
    if isinstance(syntax, Sequence) and not isinstance(syntax, str):
        for part in syntax:
            yield from walk(part)
