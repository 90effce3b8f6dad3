"""Turns expressions into closures. A `linked` one builds nodes, as under `:=` and `~`; another gives a value."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from revlite.errors import RevError, Span, with_article
from revlite.graph.call import element_at
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, INTEGER, NATURAL, REAL, cost, type_of, vector_of
from revlite.graph.vectors import HOLE, PICKED, gather, is_gathered
from revlite.language.applied import evaluated
from revlite.language.arithmetic import formula
from revlite.language.assignments import Assignments
from revlite.language.calls import CallSite
from revlite.language.closures import Expression, located, whole
from revlite.language.overloads import Labels
from revlite.language.quoted import Quoted
from revlite.language.scope import Scope
from revlite.language.values import NOTHING, Typed, Value, as_node, frozen
from revlite.syntax import ast

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace


class Expressions:
    def __init__(self, workspace: "Workspace", repeats: bool = False) -> None:
        """Code that `repeats`, in a loop or a function, is worth more work beforehand."""
        self.workspace, self.repeats = workspace, repeats
        self.assignments = Assignments(workspace, self.compile)

    def compile(self, syntax: ast.Syntax, linked: bool = False) -> Expression:
        match syntax:
            case ast.Operation(_, "-", (ast.Literal(_, int() | float() as number),)):
                return _constant(Value(-number, INTEGER if isinstance(number, int) else REAL))
            case _ if self.repeats and not linked and (fused := formula(self.workspace, syntax, self.compile)):
                return fused
            case ast.Literal(_, value):
                return _constant(Value(value, type_of(value)))
            case ast.Name():
                return _name(syntax, linked)
            case ast.Index():
                return self._index(syntax, linked)
            case ast.VectorLiteral(_, elements):
                return self._vector(elements, linked)
            case ast.Call(_, "v", arguments) if "v" not in self.workspace.functions and not any(_labels(arguments)):
                return self._vector([argument.value for argument in arguments], linked)
            case ast.Call(span, name, arguments):
                return self._call(span, name, _labels(arguments), [each.value for each in arguments], linked)
            case ast.Operation(span, operator, operands):
                return self._call(span, operator, (None,) * len(operands), operands, linked)
            case ast.MethodCall():
                return self._method(syntax, linked)
            case ast.Assignment():
                return self.assignments.assignment(syntax)
            case ast.Increment():
                return self.assignments.increment(syntax)
            case ast.Help(span, topic):
                return self._call(span, "help", (None,), [ast.Literal(span, topic)], linked=False)
        raise RevError("A value is needed here, not a statement.", syntax.span)

    def _call(self, span: Span, name: str, labels: Labels, given: Sequence[ast.Syntax], linked: bool) -> Expression:
        site = self.workspace.site(name, labels)
        builtins = self.workspace.registry.functions.get(name, [])
        if builtins and name not in self.workspace.functions and all(each.role == "procedure" for each in builtins):
            linked = False
        links = any(each.links for each in builtins) and not any(each.compiled for each in builtins)
        parts = [self.compile(syntax, linked or links) for syntax in given]
        first = builtins[0].parameters[0] if builtins and builtins[0].parameters else None
        if first and first.takes == "syntax" and (first.label in labels or None in labels):
            at = labels.index(first.label if first.label in labels else None)
            parts[at] = _quoting(given[at])
        return _applying(site, parts, span, linked)

    def _method(self, syntax: ast.MethodCall, linked: bool) -> Expression:
        workspace, span = self.workspace, syntax.span
        site = workspace.site(syntax.name, (None, *_labels(syntax.arguments)), is_method=True)
        linked &= any(overload.role == "function" for overload in site.overloads)
        links = linked or any(overload.links for overload in site.overloads)
        parts = [self.compile(syntax.receiver, linked), *(self.compile(each.value, links) for each in syntax.arguments)]
        if all(overload.role == "function" for overload in site.overloads):
            return _applying(site, parts, span, linked)

        store = self.assignments.update(syntax.receiver)

        def act(scope: Scope) -> Typed:
            target, *_ = arguments = [part(scope) for part in parts]
            builtin = site.resolve(arguments).builtin
            if isinstance(target, Node) and builtin.role == "procedure":
                workspace.editor.touch(target)
            result = site.link(arguments, span) if linked else site.now(arguments)
            if not builtin.updates:
                return result
            store(scope, target, result)
            return NOTHING

        return located(act, span)

    def _vector(self, elements: Sequence[ast.Syntax], linked: bool) -> Expression:
        parts = [self.compile(element, linked) for element in elements]

        def vector(scope: Scope) -> Typed:
            results = [part(scope) for part in parts]
            if any(isinstance(result, Node) and (linked or result.type.linked) for result in results):
                return gather([as_node(result) for result in results])
            kind = vector_of([result.type for result in results])
            return Value(kind.cast([result.value for result in results]), kind)

        return vector

    def _index(self, syntax: ast.Index, linked: bool) -> Expression:
        container = self.compile(syntax.vector, linked)
        position = self.compile(syntax.index, linked)
        if linked and isinstance(syntax.vector, ast.Name):
            container = _name(syntax.vector, linked=False)
        site = self.workspace.site("[]", (None, None), is_method=True)

        def element(scope: Scope) -> Typed:
            vector, index = container(scope), position(scope)
            try:
                kind = vector.type.element
                if type(vector) is Value and kind and kind.dtype and index.type is NATURAL and not linked:
                    return Value(element_at(vector.value, index.value), kind)  # as in runif(1, 0, 1)[1]
                if not kind or not index.type.dtype:
                    return site.link([frozen(vector), index], syntax.span) if linked else site.now([vector, index])
                if isinstance(vector, Node) and is_gathered(vector) and not (linked and index.random):
                    found: AnyNode = element_at(vector.parents, whole(index))
                    if found is HOLE:
                        raise RevError(f"'{vector}' has no element {index.value} yet.")
                    return frozen(found) if linked else found
                if linked and (index.random or isinstance(frozen(vector), Node)):
                    return _pick(frozen(vector), index, syntax.span)
                value = element_at(vector.value, index.value if index.type is NATURAL else whole(index))
                return Value(value, type_of(value) if kind is ANY or kind is ANY.vector else kind)
            except RevError as error:
                raise error.at(syntax.span) from None

        return element


def _quoting(syntax: ast.Syntax) -> Expression:
    return lambda scope: Value(Quoted(syntax, scope), ANY)


def _constant(value: Typed) -> Expression:
    return lambda _: value


def _name(syntax: ast.Name, linked: bool) -> Expression:
    name = syntax.name
    find = located(lambda scope: scope.find(name), syntax.span)
    if linked:
        return lambda scope: frozen(find(scope))
    return lambda scope: scope.own.get(name) or scope.outer.get(name) or find(scope)


def _applying(site: CallSite, parts: list[Expression], span: Span, linked: bool) -> Expression:
    def apply(scope: Scope) -> Typed:
        arguments, types = [], []
        for part in parts:
            arguments.append(argument := part(scope))
            types.append(argument.type)
        try:
            if linked:
                return site.link(arguments, span)
            resolved = site.by_types.get(tuple(types))
            return resolved.run(arguments) if resolved and not resolved.is_linked else site.now(arguments)
        except RevError as error:
            raise error.through(span) from None

    return apply


def _pick(vector: Typed, index: Typed, span: Span) -> AnyNode:
    if not index.random:
        whole(index)
    elif cost(index.type, INTEGER) is None:
        raise RevError(f"An index that can change must be a whole number, not {with_article(index.type)}.")
    kind = vector.type.element or ANY
    node: AnyNode = Node(None, kind, PICKED, [as_node(vector), as_node(index)])
    node.span = span
    return evaluated(node, by_value=kind in (ANY, ANY.vector))


def _labels(arguments: Sequence[ast.Argument]) -> Labels:
    return tuple(argument.label for argument in arguments)
