"""Turns assignments into closures."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from revlite.errors import RevError, Span, with_article
from revlite.graph.call import element_at
from revlite.graph.law import stochastic
from revlite.graph.node import Node
from revlite.graph.types import DISTRIBUTION, NATURAL, type_of
from revlite.graph.vectors import is_gathered
from revlite.language.closures import Expression, located, whole
from revlite.language.scope import Scope, following, snapshot
from revlite.language.values import Typed, Value, as_node
from revlite.syntax import ast

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace

ONE = Value(1, NATURAL)


class Assignments:
    def __init__(self, workspace: "Workspace", compile: Callable[..., Expression]) -> None:
        self.workspace, self.compile = workspace, compile

    def assignment(self, syntax: ast.Assignment) -> Expression:
        workspace, operator, span = self.workspace, syntax.operator, syntax.span
        name, indices = self._target(syntax.target)
        if operator in ("+=", "-=", "*=", "/="):
            change = self.compile(syntax.value)
            return self._changing(syntax.target, operator[0], change, span, gives_old=False)
        value = self.compile(syntax.value, linked=operator in (":=", "~"))

        def assign(scope: Scope) -> Typed:
            place = [whole(index(scope)) for index in indices]
            result = value(scope)
            if operator == "<-&":
                if place or not isinstance(result, Node):
                    raise RevError("<-& gives a variable a second name, as in: alias <-& x")
                scope.own[name] = result
                return result
            if operator == ":=":
                return scope.assign(name, place, following(result, span))
            if operator != "~":
                return scope.assign(name, place, snapshot(result, operator == "=", span))
            if not result.type.is_a(DISTRIBUTION):
                raise RevError(
                    f"The right side of ~ must be a distribution, such as dnNormal(), not {with_article(result.type)}."
                )
            return scope.assign(name, place, following(stochastic(as_node(result), workspace.rng), span))

        checked = located(assign, span)
        if operator not in ("<-", "=") or indices:
            return checked
        by_value, touched = operator == "=", workspace.editor.before

        def assign_plainly(scope: Scope) -> Typed:
            """The commonest statement, when the old node is a constant that nothing follows."""
            result = value(scope)
            node = scope.own.get(name)
            if node is None or node.rule or node._children or node.name != name or result.type.linked:
                try:
                    return scope.assign(name, (), snapshot(result, by_value, span))
                except RevError as error:
                    raise error.at(span) from None
            if node not in touched and scope.own is workspace.variables:
                workspace.editor.touch(node)
            node._value, node.type, node.by_value = result.value, result.type, by_value
            return node

        return assign_plainly

    def increment(self, syntax: ast.Increment) -> Expression:
        operator = "+" if syntax.step > 0 else "-"
        return self._changing(syntax.target, operator, lambda _: ONE, syntax.span, gives_old=not syntax.prefix)

    def _changing(
        self, target: ast.Syntax, operator: str, change: Expression, span: Span, gives_old: bool
    ) -> Expression:
        name, indices = self._target(target)
        site = self.workspace.site(operator, (None, None))

        def change_in_place(scope: Scope) -> Typed:
            place = [whole(index(scope)) for index in indices]
            old: Typed = scope.find(name)
            by_value = isinstance(old, Node) and old.by_value
            for index in place:
                if isinstance(old, Node) and is_gathered(old):
                    old = element_at(old.parents, index)
                else:
                    old = Value(item := element_at(old.value, index), type_of(item))
            if isinstance(old, Node) and old.rule and not is_gathered(old):
                raise RevError(f"'{old}' was made with := or ~, so it cannot be changed in place.")
            old = Value(old.value, old.type)
            new = site.now([old, change(scope)])
            scope.assign(name, place, snapshot(new, by_value, span))
            return old if gives_old else new

        return located(change_in_place, span)

    def _target(self, syntax: ast.Syntax) -> tuple[str, list[Expression]]:
        if isinstance(syntax, ast.Index):
            name, indices = self._target(syntax.vector)
            return name, [*indices, self.compile(syntax.index)]
        if not isinstance(syntax, ast.Name):
            raise RevError("Only a variable or an element of one can be changed.", syntax.span)
        return syntax.name, []

    def update(self, receiver: ast.Syntax) -> Callable[[Scope, Typed, Typed], None]:
        """What stores the result of a changing method, such as `x[2].sort()`, in its receiver."""

        def store(scope: Scope, target: Typed, result: Typed) -> None:
            if isinstance(target, Node) and target.is_stochastic:
                target.put(result.value)
            elif isinstance(target, Node):
                self.workspace.editor.replace(target, snapshot(result, target.by_value, target.span))
            else:
                name, indices = self._target(receiver)
                place = [whole(index(scope)) for index in indices]
                scope.assign(name, place, snapshot(result, scope.find(name).by_value, receiver.span))

        return store
