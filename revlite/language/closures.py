"""What the closures that syntax compiles to have in common."""

from collections.abc import Callable
from typing import TypeAlias

from revlite.errors import RevError, Span, with_article
from revlite.graph.types import INTEGER
from revlite.language.scope import Scope
from revlite.language.values import Typed

Expression: TypeAlias = Callable[[Scope], Typed]


def located(expression: Expression, span: Span) -> Expression:
    def locating(scope: Scope) -> Typed:
        try:
            return expression(scope)
        except RevError as error:
            raise error.at(span) from None

    return locating


def whole(index: Typed) -> int:
    if not INTEGER.admits(index.value):
        given = index.value if index.type.dtype else with_article(index.type)
        raise RevError(f"An index must be a whole number, not {given}.")
    return int(index.value)
