"""Applies a built-in to arguments, either now or as the rule of a node."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from revlite.errors import RevError, Span, nearest
from revlite.graph.call import Call
from revlite.graph.node import SIGN, AnyNode, Changes, Node, Rule, constant
from revlite.graph.types import ANY, MATRIX, STRING, Type, cost, type_of
from revlite.graph.vectors import UnfinishedError
from revlite.language.declare import Builtin
from revlite.language.methods import require_method
from revlite.language.overloads import Labels, Match, Typed, resolve
from revlite.language.signature import Parameter
from revlite.language.values import Value, as_node

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace


_OPERATORS = ("^", "", ": %", "* /", "+ -", "< <= > >= == !=", "!", "&", "|")  # tightest first; a sign is second
LOOSENESS = {name: rank for rank, names in enumerate(_OPERATORS, start=1) for name in names.split()}
R_FUNCTIONS = {
    "sd": " Rev writes stdev(x).",
    "cat": " Rev writes print(...).",
    "factorial": " Rev writes gamma(n + 1).",
    "log10": " Rev writes log(x, base=10).",
    "ceiling": " Rev writes ceil(x).",
    "exit": " To leave, write q().",
    "rm": " Rev writes clear(x).",
    **dict.fromkeys(("paste", "paste0", "sprintf"), ' Rev joins text with +, as in "run_" + i.'),
    **dict.fromkeys(("sort", "unique", "size"), " It is a method of vectors, called with a dot, as in x.sort()."),
}

_type, _value = operator.attrgetter("type"), operator.attrgetter("value")


class Direct(NamedTuple):
    """The shortest way to a call's result: `Value(cast(body(*values)), type)`."""

    body: Callable[..., Any]
    cast: Callable[[Any], Any]
    type: Type


class Applied(Rule):
    """An overload, matched to arguments of certain types."""

    def __init__(self, site: "CallSite", match: Match, types: Sequence[Type]) -> None:
        self.site, self.match, self.builtin = site, match, match.builtin
        self.name = site.name
        self.looseness = SIGN if len(types) == 1 and self.name in ("+", "-") else LOOSENESS.get(self.name, 0)
        self.reads_shape = match.builtin.reads_shape
        self.type = self._result_type(types)
        self.readers = [self._reader(*pair) for pair in zip(match.parameters, match.types, strict=True)]
        self.direct = self._shortcut(types) or self._direct(types)
        self.is_linked = self.builtin.role == "distribution" or bool(self.type and self.type.linked)

    def _result_type(self, types: Sequence[Type]) -> Type | None:
        builtin = self.builtin
        by_name = {parameter.name: kind for parameter, kind in zip(self.match.parameters, types, strict=True)}
        given = [by_name.get(parameter.name) for parameter in builtin.parameters]
        if any(parameter.is_variadic for parameter in builtin.parameters):
            given = list(types)
        mapped = builtin.elementwise and any(kind.element for kind in types)
        if mapped:
            given = [kind and (kind.element or kind) for kind in given]
        result = builtin.result(*given) if builtin.result else builtin.declared_result
        return result.vector if result and mapped else result

    def _reader(self, parameter: Parameter, kind: Type | None) -> Callable[[Typed], Any]:
        """What turns an argument into what the body is handed."""
        if kind is None:
            return lambda _: None
        cast = kind.cast

        def stochastic(argument: Typed) -> AnyNode:
            if not (isinstance(argument, Node) and argument.is_stochastic):
                what = f"'{argument}'" if isinstance(argument, Node) else "this"
                raise RevError(f"{self.name} needs a stochastic variable, made with ~, and {what} is not one.")
            return argument

        def node(argument: Typed) -> AnyNode:
            fits = cost(argument.type, kind) is not None
            if isinstance(argument, Node) and (argument.random or fits):
                return argument
            return Node(cast(argument.value), argument.type if fits else kind)

        def option(argument: Typed) -> str:
            if argument.value not in parameter.options:
                choices = ", ".join(f'"{choice}"' for choice in parameter.options)
                hint = nearest(argument.value, parameter.options)
                raise RevError(f"{self.name}: '{parameter.label}' is one of {choices}, not \"{argument.value}\".{hint}")
            return str(argument.value)

        if parameter.takes in ("stochastic", "node"):
            return stochastic if parameter.takes == "stochastic" else node
        return option if parameter.options and kind is STRING else lambda argument: cast(argument.value)

    @functools.cached_property
    def _defaults(self) -> dict[str, Any]:
        return {
            each.name: constant(each.default) if each.takes == "node" and each.default is not None else each.default
            for each in self.builtin.parameters
            if not each.is_variadic
        }

    def arrange(self, handed: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The body's positional and keyword arguments, with defaults for those left out."""
        named, rest = dict(self._defaults), []
        for parameter, argument in zip(self.match.parameters, handed, strict=True):
            if parameter.is_variadic:
                rest.append(argument)
            else:
                named[parameter.name] = argument
        positional = [self.site.workspace] * self.builtin.wants_workspace
        for parameter in self.builtin.parameters:
            if not parameter.is_keyword_only:
                positional += rest if parameter.is_variadic else [named.pop(parameter.name)]
        return positional, named

    def invoke(self, arguments: Sequence[Typed]) -> Any:
        positional, named = self.arrange([read(each) for read, each in zip(self.readers, arguments, strict=True)])
        if not self.builtin.compiled:
            return self.builtin.body(*positional, **named)
        return Call(self.builtin.body, *positional)

    def run(self, arguments: Sequence[Typed]) -> Typed:
        if self.direct:
            body, cast, kind = self.direct
            return Value(cast(body(*map(_value, arguments))), kind)
        return self._run_in_full(arguments)

    def _run_in_full(self, arguments: Sequence[Typed]) -> Typed:
        result = self.invoke(arguments)
        if isinstance(result, Value):  # the body has typed it
            return result
        if isinstance(result, Call):
            result = result.evaluate(self.site.workspace.rng)
        if isinstance(result, np.generic):
            result = result.item()
        kind = self.type or type_of(result)
        return Value(kind.cast(result), kind)

    def _shortcut(self, types: Sequence[Type]) -> Direct | None:
        builtin, kind, body = self.builtin, self.type, self.builtin.shortcut
        if not (body and kind and all(each and each.dtype for each in self.match.types)):
            return None
        defaults = [*[self.site.workspace] * builtin.wants_workspace, *(each.default for each in builtin.parameters)]
        places = [builtin.wants_workspace + builtin.parameters.index(each) for each in self.match.parameters]
        sources = [places.index(at) if at in places else len(places) + at for at in range(len(defaults))]
        arranged, rest = operator.itemgetter(*sources), tuple(defaults)

        def quickly(*given: Any) -> Any:
            result = body(*arranged(given + rest))
            return self._run_in_full(list(map(Value, given, types))).value if result is None else result

        return Direct(quickly, kind.cast, kind)

    def _direct(self, types: Sequence[Type]) -> Direct | None:
        """For a built-in that takes plain values in order and has one result type."""
        builtin, kind, match = self.builtin, self.type, self.match
        given, left_out = builtin.parameters[: len(types)], builtin.parameters[len(types) :]
        if not kind or kind.linked or builtin.is_staged or builtin.updates or list(given) != match.parameters:
            return None
        if any(each.takes != "value" or each.options or each.is_keyword_only for each in builtin.parameters):
            return None
        if None in match.types or any(each.is_variadic for each in left_out):
            return None
        if builtin.compiled and not all(each and each.dtype for each in (kind, *match.types)):
            return None
        body = functools.partial(builtin.body, self.site.workspace) if builtin.wants_workspace else builtin.body
        casts, defaults = [(wanted or ANY).cast for wanted in match.types], [each.default for each in left_out]
        suits = [
            cast is had.cast or (builtin.compiled and cast is float) for cast, had in zip(casts, types, strict=True)
        ]
        needed = [(at, cast) for at, cast in enumerate(casts) if not suits[at]]

        def adapted(*given: Any) -> Any:
            values = [*given, *defaults]
            for at, cast in needed:
                values[at] = cast(values[at])
            return body(*values)

        return Direct(adapted if needed or defaults else body, kind.cast, kind)

    def inputs(self, node: AnyNode) -> Iterable[AnyNode]:
        """A method of a stochastic node reads its law too."""
        for parameter, parent in zip(self.match.parameters, node.parents, strict=True):
            yield parent
            if parameter.takes == "stochastic":
                yield from parent.parents

    def evaluate(self, node: AnyNode) -> Any:
        if self.match.read_values:  # a constant that was narrowed by its value may have another by now
            self.retype(node)
        return (self._run_in_full if self.builtin.shortcut else self.run)(node.parents).value

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any] | None:
        if self.builtin.compiled and not self.builtin.resizes:
            operands = [
                parent if parent.random or changes(parent) else read(parent)
                for read, parent in zip(self.readers, node.parents, strict=True)
            ]
            return Call(self.builtin.body, *self.arrange(operands)[0])
        if not self.builtin.is_staged or not self.is_live(node, changes):
            return None
        staged = self.invoke(node.parents)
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

    def retype(self, node: AnyNode) -> Type:
        try:
            node.rule = applied = self.site.resolve(node.parents)
        except RevError as error:
            raise RevError(f"The new value does not suit '{node.formula()}'. {error.message}") from None
        return applied.type or node.type

    def loosest_at(self, position: int) -> float:
        if self.looseness:
            groups_left = position == 0 and self.name in ("*", "/", "+", "-", "&", "|") and self.looseness != SIGN
            return self.looseness - (not groups_left)
        return 0 if self.builtin.is_method and position == 0 else super().loosest_at(position)

    def describe(self, parents: Sequence[str]) -> str:
        if self.name == "[]":
            return f"{parents[0]}[{parents[1]}]"
        if not self.name[0].isalpha():
            return f" {self.name} ".join(parents) if len(parents) == 2 else f"{self.name}{parents[0]}"
        shown = [f"{label}={text}" if label else text for label, text in zip(self.site.labels, parents, strict=False)]
        if self.builtin.is_method:
            return f"{shown[0]}.{self.name}({', '.join(shown[1:])})"
        return super().describe(shown)


class CallSite:
    """Calls of one name with the same labels. It remembers the overload for each combination of types."""

    def __init__(self, workspace: "Workspace", name: str, labels: Labels, is_method: bool) -> None:
        self.workspace, self.name, self.labels, self.is_method = workspace, name, labels, is_method
        self.direct: dict[Any, Direct] = {}  # by the arguments' types
        self.known: dict[Any, Applied] = {}

    @property
    def overloads(self) -> Sequence[Builtin]:
        registry = self.workspace.registry
        if self.is_method:
            return registry.methods.get(self.name, [])
        return [*self.workspace.functions.get(self.name, ()), *registry.functions.get(self.name, ())]

    def forget(self) -> None:
        """The overloads have changed."""
        self.direct.clear()
        self.known.clear()

    def require(self) -> None:
        if not self.overloads:
            if self.name in self.workspace.registry.unsupported():
                raise RevError(f"RevBayes's '{self.name}' is not supported yet.")
            known = [*self.workspace.functions, *self.workspace.registry.functions]
            hint = R_FUNCTIONS.get(self.name) or nearest(self.name, known)
            raise RevError(f"There is no function '{self.name}'.{hint}")

    def _require_labels(self) -> None:
        for label in self.labels:
            if any(f"{each.name}({label}=)" in self.workspace.registry.unsupported() for each in self.overloads):
                raise RevError(f"RevBayes's argument '{label}' of {self.name} is not supported yet.") from None

    def resolve(self, arguments: Sequence[Typed]) -> Applied:
        types = tuple(map(_type, arguments))
        if applied := self.known.get(types) or self.known.get(key := (types, *map(_narrowness, arguments))):
            return applied
        if self.is_method:
            require_method(self.workspace.registry, arguments[0], self.name)
        self.require()
        try:
            match = resolve(self.name, self.overloads, self.labels, arguments)
        except RevError:
            self._require_labels()
            raise
        applied = self.applied(match, types)
        if not match.read_values:
            self.known[types] = applied
            if applied.direct:
                self.direct[types] = applied.direct
        elif all(kind.dtype or kind is wanted for kind, wanted in zip(types, match.types, strict=True)):
            self.known[key] = applied
        return applied

    def applied(self, match: Match, types: Sequence[Type]) -> Applied:
        return Applied(self, match, types)

    def now(self, arguments: Sequence[Typed]) -> Typed:
        """The call's present value. Nodes count as the constants that they are now, so any number may narrow."""
        try:
            applied = self.resolve(arguments)
        except RevError as error:
            applied, arguments = self._resolve_present(arguments, error)
        return self.link(arguments, None) if applied.is_linked else applied.run(arguments)

    def _resolve_present(self, arguments: Sequence[Typed], error: RevError) -> tuple[Applied, Sequence[Typed]]:
        if not any(each.random and each.type.is_numeric for each in arguments):
            raise error
        present = [Value(each.value, each.type) if each.type.is_numeric else each for each in arguments]
        applied = self.resolve(present)
        if applied.is_linked or applied.builtin.links:
            raise error
        return applied, present

    def link(self, arguments: Sequence[Typed], span: Span | None) -> Typed:
        """A node that follows the arguments, unless none of them can ever change."""
        applied = self.resolve(arguments)
        if applied.builtin.role not in ("function", "distribution"):
            return applied.run(arguments)
        if not applied.is_linked and not any(isinstance(argument, Node) for argument in arguments):
            return applied.run(arguments)
        node: AnyNode = Node(None, applied.type or ANY, applied, [as_node(argument) for argument in arguments])
        node.span = span
        return evaluated(node, by_value=applied.type is None)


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


def lasting(kind: Type) -> Type:
    """What can be promised of a changing number from one of its values: only whether it is whole."""
    while kind.is_numeric and kind.parent and kind.parent.is_numeric and kind is not MATRIX:
        kind = kind.parent
    return kind


def _narrowness(argument: Typed) -> Any:
    """All that decides which types a number narrows to."""
    if argument.random or not argument.type.dtype:
        return None
    value = argument.value
    return value % 1 == 0, value >= 0, value >= 1, value <= 1
