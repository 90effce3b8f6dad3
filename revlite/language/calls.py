"""Calls of a name, and the overload that they take for each combination of types."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from revlite.errors import RevError, Span, nearest
from revlite.graph.types import Type
from revlite.language import habits
from revlite.language.applied import Applied, Resolved
from revlite.language.declare import Builtin
from revlite.language.methods import require_method
from revlite.language.overloads import Labels, Match, resolve
from revlite.language.values import Typed, Value

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace


class CallSite:
    """All calls of a built-in with the same labels."""

    def __init__(self, workspace: "Workspace", name: str, labels: Labels, is_method: bool) -> None:
        self.workspace, self.name, self.labels, self.is_method = workspace, name, labels, is_method
        self.by_types: dict[tuple[Type, ...], Resolved] = {}
        self._by_values: dict[tuple[Any, ...], Resolved] = {}  # where a number has to narrow

    @property
    def overloads(self) -> Sequence[Builtin]:
        registry = self.workspace.registry
        return (registry.methods if self.is_method else registry.functions).get(self.name, [])

    def forget(self) -> None:
        """The overloads have changed."""
        self.by_types.clear()
        self._by_values.clear()

    def require(self) -> None:
        if not self.overloads:
            if self.name in self.workspace.registry.unsupported():
                raise RevError(f"RevBayes's '{self.name}' is not supported yet.")
            known = [*self.workspace.functions, *self.workspace.registry.functions]
            hint = habits.FUNCTIONS.get(self.name) or nearest(self.name, known)
            raise RevError(f"There is no function '{self.name}'.{hint}")

    def resolve(self, arguments: Sequence[Typed]) -> Resolved:
        types = tuple([each.type for each in arguments])
        if resolved := self.by_types.get(types) or self._by_values.get(key := (types, *map(_narrowness, arguments))):
            return resolved
        match = self._match(arguments)
        resolved = self.resolved(match, types)
        if not match.read_values:
            self.by_types[types] = resolved
        elif all(kind.dtype or kind is wanted for kind, wanted in zip(types, match.types, strict=True)):
            self._by_values[key] = resolved
        return resolved

    def resolved(self, match: Match, types: Sequence[Type]) -> Resolved:
        return Applied(self, match, types)

    def link(self, arguments: Sequence[Typed], span: Span | None) -> Typed:
        return self.resolve(arguments).link(arguments, span)

    def now(self, arguments: Sequence[Typed]) -> Typed:
        """The call's present value. Nodes count as the constants that they are now, so any number may narrow."""
        try:
            resolved = self.resolve(arguments)
        except RevError:
            if not any(each.random and each.type.is_numeric for each in arguments):
                raise
            arguments = [Value(each.value, each.type) if each.type.is_numeric else each for each in arguments]
            resolved = self.resolve(arguments)
            if resolved.is_linked or resolved.builtin.links:
                raise
        return resolved.link(arguments, None) if resolved.is_linked else resolved.run(arguments)

    def _match(self, arguments: Sequence[Typed]) -> Match:
        registry = self.workspace.registry
        if self.is_method:
            require_method(registry, arguments[0], self.name)
        self.require()
        try:
            return resolve(self.name, self.overloads, self.labels, arguments)
        except RevError:
            for label in self.labels:
                if any(f"{each.name}({label}=)" in registry.unsupported() for each in self.overloads):
                    raise RevError(f"RevBayes's argument '{label}' of {self.name} is not supported yet.") from None
            raise


def _narrowness(argument: Typed) -> Any:
    """All that decides which types a number narrows to."""
    if argument.random or not argument.type.dtype:
        return None
    value = argument.value
    return value % 1 == 0, value >= 0, value >= 1, value <= 1
