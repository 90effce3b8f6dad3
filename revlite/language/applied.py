"""A built-in that has been matched to arguments, to run now or to be the rule of a node."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from revlite.errors import RevError, Span, nearest
from revlite.graph.call import Call
from revlite.graph.node import AnyNode, Changes, Node, constant
from revlite.graph.types import ANY, STRING, Type, cost, lasting, type_of
from revlite.graph.vectors import UnfinishedError
from revlite.language.direct import Direct, direct_body
from revlite.language.notation import Written
from revlite.language.overloads import Match
from revlite.language.signature import Parameter
from revlite.language.values import Typed, Value, as_node

if TYPE_CHECKING:
    from revlite.language.calls import CallSite


class Resolved:
    """The overload that suits arguments of certain types."""

    direct: Direct | None = None
    is_linked = False  # whether its result follows the arguments under any kind of assignment

    def __init__(self, site: "CallSite", match: Match) -> None:
        self.site, self.match, self.builtin = site, match, match.builtin

    def run(self, arguments: Sequence[Typed]) -> Typed:
        raise NotImplementedError

    def link(self, arguments: Sequence[Typed], span: Span | None) -> Typed:
        """A node that follows the arguments, unless the result can never change."""
        raise NotImplementedError


class Applied(Resolved, Written):
    def __init__(self, site: "CallSite", match: Match, types: Sequence[Type]) -> None:
        Resolved.__init__(self, site, match)
        Written.__init__(self, site.name, site.labels, site.is_method)
        self.reads_shape = self.builtin.reads_shape
        self.type = _result_type(match, types)
        self.is_linked = self.builtin.role == "distribution" or bool(self.type and self.type.linked)
        self._readers = [_reader(self.name, *pair) for pair in zip(match.parameters, match.types, strict=True)]

        def in_full(*values: Any) -> Any:
            return self._run_in_full(list(map(Value, values, types))).value

        if self.type and (body := direct_body(match, types, self.type, site.workspace, in_full)):
            self.direct = Direct(body, self.type)

    def run(self, arguments: Sequence[Typed]) -> Typed:
        if not self.direct:
            return self._run_in_full(arguments)
        body, kind = self.direct
        return Value(kind.cast(body(*[each.value for each in arguments])), kind)

    def link(self, arguments: Sequence[Typed], span: Span | None) -> Typed:
        can_change = self.is_linked or any(isinstance(argument, Node) for argument in arguments)
        if not can_change or self.builtin.role not in ("function", "distribution"):
            return self.run(arguments)
        node: AnyNode = Node(None, self.type or ANY, self, [as_node(argument) for argument in arguments])
        node.span = span
        return evaluated(node, by_value=self.type is None)

    def inputs(self, node: AnyNode) -> Iterable[AnyNode]:
        """A method of a stochastic node reads its law too."""
        for parameter, parent in zip(self.match.parameters, node.parents, strict=True):
            yield parent
            if parameter.takes == "stochastic":
                yield from parent.parents

    def evaluate(self, node: AnyNode) -> Any:
        if self.match.read_values:  # a constant that was narrowed by its value may have another by now
            self.retype(node)
        run = self._run_in_full if self.builtin.shortcut else self.run  # the full body tells nodes from constants
        return run(node.parents).value

    def retype(self, node: AnyNode) -> Type:
        try:
            applied = self.site.resolve(node.parents)
        except RevError as error:
            raise RevError(f"The new value does not suit '{node.formula()}'. {error.message}") from None
        assert isinstance(applied, Applied)
        node.rule = applied
        return applied.type or node.type

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any] | None:
        if self.builtin.compiled and not self.builtin.resizes:
            operands = [
                parent if parent.random or changes(parent) else read(parent)
                for read, parent in zip(self._readers, node.parents, strict=True)
            ]
            return Call(self.builtin.body, *self._arrange(operands)[0])
        if not self.builtin.is_staged or not self.is_live(node, changes):
            return None
        staged = self._invoke(node.parents)
        return staged if isinstance(staged, Call) else None

    def resizes(self, node: AnyNode) -> bool:
        pairs = zip(self.match.parameters, node.parents, strict=True)
        return self.builtin.resizes and any(parent.random and each.takes == "value" for each, parent in pairs)

    def is_live(self, node: AnyNode, changes: Changes) -> bool:
        for parameter, parent in zip(self.match.parameters, node.parents, strict=True):
            linked = parent.parents[0] if parameter.takes == "stochastic" else parent
            if linked.type.linked and changes(linked):
                if not (linked.rule and linked.rule.is_live(linked, changes)):
                    return False
            elif parameter.takes == "value" and changes(parent):
                return False
        return True

    def _run_in_full(self, arguments: Sequence[Typed]) -> Typed:
        result = self._invoke(arguments)
        if isinstance(result, Value):  # the body has typed it
            return result
        if isinstance(result, Call):
            result = result.evaluate(self.site.workspace.rng)
        if isinstance(result, np.generic):
            result = result.item()
        kind = self.type or type_of(result)
        return Value(kind.cast(result), kind)

    def _invoke(self, arguments: Sequence[Typed]) -> Any:
        positional, named = self._arrange([read(each) for read, each in zip(self._readers, arguments, strict=True)])
        if self.builtin.compiled:
            return Call(self.builtin.body, *positional)
        return self.builtin.body(*positional, **named)

    def _arrange(self, handed: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The body's positional and keyword arguments, with defaults for those left out."""
        named, rest = dict(self._defaults), []
        for parameter, argument in zip(self.match.parameters, handed, strict=True):
            if parameter.is_variadic:
                rest.append(argument)
            else:
                named[parameter.name] = argument
        positional = [self.site.workspace] if self.builtin.wants_workspace else []
        for parameter in self.builtin.parameters:
            if not parameter.is_keyword_only:
                positional += rest if parameter.is_variadic else [named.pop(parameter.name)]
        return positional, named

    @functools.cached_property
    def _defaults(self) -> dict[str, Any]:
        return {
            each.name: constant(each.default) if each.takes == "node" and each.default is not None else each.default
            for each in self.builtin.parameters
            if not each.is_variadic
        }


def evaluated(node: AnyNode, by_value: bool) -> AnyNode:
    """Evaluate a new node, so that a fault shows at its own line. One typed `by_value` gets its type."""
    try:
        value = node.value
    except UnfinishedError:
        if by_value:
            raise
        return node
    if by_value:
        node.type = lasting(type_of(value)) if node.random else type_of(value)
    return node


def _result_type(match: Match, types: Sequence[Type]) -> Type | None:
    builtin = match.builtin
    by_name = {parameter.name: kind for parameter, kind in zip(match.parameters, types, strict=True)}
    given = [by_name.get(parameter.name) for parameter in builtin.parameters]
    if any(parameter.is_variadic for parameter in builtin.parameters):
        given = list(types)
    mapped = builtin.elementwise and any(kind.element for kind in types)
    if mapped:
        given = [kind and (kind.element or kind) for kind in given]
    result = builtin.result(*given) if builtin.result else builtin.declared_result
    return result.vector if result and mapped else result


def _reader(name: str, parameter: Parameter, kind: Type | None) -> Callable[[Typed], Any]:
    """What turns an argument into what the body of the built-in `name` is handed."""
    if kind is None:
        return lambda _: None

    def stochastic(argument: Typed) -> AnyNode:
        if not (isinstance(argument, Node) and argument.is_stochastic):
            what = f"'{argument}'" if isinstance(argument, Node) else "this"
            raise RevError(f"{name} needs a stochastic variable, made with ~, and {what} is not one.")
        return argument

    def node(argument: Typed) -> AnyNode:
        fits = cost(argument.type, kind) is not None
        if isinstance(argument, Node) and (argument.random or fits):
            return argument
        return Node(kind.cast(argument.value), argument.type if fits else kind)

    def option(argument: Typed) -> str:
        if argument.value not in parameter.options:
            choices = ", ".join(f'"{choice}"' for choice in parameter.options)
            hint = nearest(argument.value, parameter.options)
            raise RevError(f"{name}: '{parameter.label}' is one of {choices}, not \"{argument.value}\".{hint}")
        return str(argument.value)

    if parameter.takes in ("stochastic", "node"):
        return stochastic if parameter.takes == "stochastic" else node
    return option if parameter.options and kind is STRING else lambda argument: kind.cast(argument.value)
