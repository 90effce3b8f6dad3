"""Turns statements into closures."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from revlite.errors import RevError, with_article
from revlite.graph.types import ANY, BOOL, NULL, items, type_of
from revlite.language.expressions import Expressions
from revlite.language.functions import define
from revlite.language.scope import Scope, snapshot
from revlite.language.values import NOTHING, Typed, Value, echoed
from revlite.syntax import ast

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace

# A statement gives None to go on, BREAK or NEXT to the loop around it, or else what its function returns.
Statement: TypeAlias = Callable[[Scope], Typed | None]
BREAK, NEXT = Value(None, NULL), Value(None, NULL)


class Statements:
    def __init__(self, workspace: "Workspace", in_function: bool = False, in_loop: bool = False) -> None:
        self.workspace, self.in_function, self.in_loop = workspace, in_function, in_loop
        self.expression = Expressions(workspace, repeats=in_function or in_loop).compile

    def compile(self, syntax: ast.Syntax, is_last: bool = False) -> Statement:
        """An expression that `is_last` in a function is its result."""
        match syntax:
            case ast.Block(_, statements):
                return self._block(statements, is_last)
            case ast.If():
                return self._if(syntax, is_last)
            case ast.For():
                return self._for(syntax)
            case ast.While():
                return self._while(syntax)
            case ast.Break() | ast.Next():
                if not self.in_loop:
                    raise RevError(f"'{syntax.span.text}' belongs inside a loop.", syntax.span)
                signal = BREAK if isinstance(syntax, ast.Break) else NEXT
                return lambda _: signal
            case ast.Return(span, value):
                if not self.in_function:
                    raise RevError("'return' belongs inside a function.", span)
                return self.expression(value) if value else lambda _: NOTHING
            case ast.Definition():
                body = Statements(self.workspace, in_function=True).compile(syntax.body, is_last=True)
                return lambda scope: define(scope, syntax, body)
        expression = self.expression(syntax)
        is_silent = isinstance(syntax, ast.Assignment | ast.Increment)
        if is_last and not is_silent:
            return expression
        workspace, echoes = self.workspace, not is_silent and not self.in_function

        def evaluate(scope: Scope) -> None:
            result = expression(scope)
            if echoes and result.type is not NULL:
                try:
                    workspace.sink.out(echoed(result, workspace.options.outputPrecision))
                except RevError as error:
                    raise error.at(syntax.span) from None

        return evaluate

    def _block(self, statements: tuple[ast.Syntax, ...], is_last: bool) -> Statement:
        steps = [self.compile(each, is_last and each is statements[-1]) for each in statements]

        def block(scope: Scope) -> Typed | None:
            for step in steps:
                if (signal := step(scope)) is not None:
                    return signal
            return None

        return steps[0] if len(steps) == 1 else block

    def _if(self, syntax: ast.If, is_last: bool) -> Statement:
        condition, then = self.expression(syntax.condition), self.compile(syntax.then, is_last)
        otherwise = syntax.otherwise and self.compile(syntax.otherwise, is_last)

        def choose(scope: Scope) -> Typed | None:
            result = condition(scope)
            if result.value if result.type is BOOL else _holds(result, syntax.condition):
                return then(scope)
            return otherwise(scope) if otherwise else None

        return choose

    def _while(self, syntax: ast.While) -> Statement:
        inside = Statements(self.workspace, self.in_function, in_loop=True)
        condition, body = inside.expression(syntax.condition), inside.compile(syntax.body)

        def loop(scope: Scope) -> Typed | None:
            while _holds(condition(scope), syntax.condition):
                if (signal := body(scope)) is not None and signal is not NEXT:
                    return None if signal is BREAK else signal
            return None

        return loop

    def _for(self, syntax: ast.For) -> Statement:
        values, name = self.expression(syntax.values), syntax.variable
        body = Statements(self.workspace, self.in_function, in_loop=True).compile(syntax.body)

        def loop(scope: Scope) -> Typed | None:
            vector = values(scope)
            kind = vector.type.element
            if not kind:
                raise RevError(
                    f"'for' runs over a vector, such as 1:n, not {with_article(vector.type)}.", syntax.values.span
                )
            is_mixed, variable = kind in (ANY, ANY.vector), None
            for item in items(vector.value):
                if is_mixed or variable is None or scope.own.get(name) is not variable or not variable.by_value:
                    variable = scope.own[name] = snapshot(Value(item, type_of(item) if is_mixed else kind), True)
                    variable.name = name
                variable._value, variable.type = item, variable.type if is_mixed else kind
                if (signal := body(scope)) is not None and signal is not NEXT:
                    return None if signal is BREAK else signal
            return None

        return loop


def _holds(condition: Typed, syntax: ast.Syntax) -> bool:
    if not condition.type.dtype:
        raise RevError(f"A condition must be TRUE, FALSE or a number, not {with_article(condition.type)}.", syntax.span)
    if math.isnan(condition.value):
        raise RevError("This condition is NaN, which is neither true nor false.", syntax.span)
    return bool(condition.value)
