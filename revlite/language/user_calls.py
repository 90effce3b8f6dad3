"""Calls of a script's own functions, now or as one node of the graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from revlite.errors import Span
from revlite.graph.node import AnyNode, Changes, Node, Rule
from revlite.graph.routine import Routine
from revlite.graph.types import ANY, BOOL, REAL, Type, lasting, type_of
from revlite.language.applied import Resolved, evaluated
from revlite.language.calls import CallSite
from revlite.language.declare import Builtin
from revlite.language.functions import UserFunction, local
from revlite.language.overloads import Labels, Match
from revlite.language.translation import translate
from revlite.language.values import Typed, Value, as_node, frozen

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace


class UserSite(CallSite):
    """Calls that may be of a script's function. Built-ins of that name compete with it."""

    def __init__(self, workspace: "Workspace", name: str, labels: Labels, is_method: bool) -> None:
        super().__init__(workspace, name, labels, is_method)
        self._builtin = CallSite(workspace, name, labels, is_method)  # a node keeps to these, whatever is defined later

    @property
    def overloads(self) -> Sequence[Builtin]:
        return [*(() if self.is_method else self.workspace.functions.get(self.name, ())), *super().overloads]

    def forget(self) -> None:
        super().forget()
        self._builtin.forget()

    def resolved(self, match: Match, types: Sequence[Type]) -> Resolved:
        if isinstance(match.builtin, UserFunction):
            return UserApplied(self, match, match.builtin)
        return self._builtin.resolved(match, types)


class UserApplied(Resolved):
    def __init__(self, site: CallSite, match: Match, function: UserFunction) -> None:
        super().__init__(site, match)
        self.function = function
        self.given = [(each.name, each.types[0]) for each in match.parameters]
        self.left_out = [each for each in function.parameters if each not in match.parameters]

    def run(self, arguments: Sequence[Typed]) -> Typed:
        variables = {}
        for at, (name, kind) in enumerate(self.given):
            variables[name] = local(name, arguments[at], kind)
        for each in self.left_out:
            kind = ANY if each.default is None else each.types[0]
            variables[each.name] = local(each.name, Value(each.default, type_of(each.default)), kind)
        return self.function.call(variables, self.site.workspace.outer)

    def link(self, arguments: Sequence[Typed], span: Span | None) -> Typed:
        if self.function.role == "procedure":
            return self.run(arguments)
        names = self.function.outer_names()
        outer = [as_node(frozen(self.site.workspace.variables[name])) for name in names]
        rule = UserRule(self, names)
        node: AnyNode = Node(None, ANY, rule, [*map(as_node, arguments), *outer])
        node.span = span
        node.type = rule.retype(node)
        return evaluated(node, by_value=False)


class UserRule(Rule):
    """The parents are the arguments, then the outer variables. The body works on copies, so it has no effects."""

    def __init__(self, applied: UserApplied, outer_names: list[str]) -> None:
        self.applied, self.outer_names, self.name = applied, outer_names, applied.site.name

    def outer_nodes(self, node: AnyNode) -> dict[str, AnyNode]:
        return dict(zip(self.outer_names, node.parents[len(self.applied.given) :], strict=True))

    def evaluate(self, node: AnyNode) -> Any:
        return node.type.cast(self._result(node).value)

    def _result(self, node: AnyNode) -> Typed:
        workspace = self.applied.site.workspace
        with workspace.lock:
            before = workspace.outer
            workspace.outer = {name: local(name, each, ANY) for name, each in self.outer_nodes(node).items()}
            try:
                return self.applied.run(node.parents)
            finally:
                workspace.outer = before

    def retype(self, node: AnyNode) -> Type:
        """Without a declared type, that of every `return`; or what can be promised from one value."""
        if self.applied.function.returns:
            return self.applied.function.returns
        if routine := self.stage(node, lambda parent: parent.random or bool(parent.name and parent.type.is_a(REAL))):
            return routine.result.type
        kind = self._result(node).type
        return REAL if kind.dtype and kind is not BOOL else lasting(kind)

    def stage(self, node: AnyNode, changes: Changes) -> Routine | None:
        given = [parent if changes(parent) else Value(parent.value, parent.type) for parent in node.parents]
        count = len(self.applied.given)
        with self.applied.site.workspace.lock:
            return translate(self.applied.match, given[:count], dict(zip(self.outer_names, given[count:], strict=True)))

    def describe(self, parents: Sequence[str]) -> str:
        return super().describe(parents[: len(self.applied.given)])
