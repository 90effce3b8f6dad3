"""Nested calls of numeric built-ins, evaluated at once for the types of their variables.

Such formulas are most of what a loop written in Rev does. Each is first evaluated call by call, which picks the
overloads; from then on, for the same types, it is one Python expression over bare numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from revlite.errors import RevError, Span
from revlite.graph.types import Type
from revlite.language.calls import CallSite
from revlite.language.closures import Expression
from revlite.language.overloads import Typed
from revlite.language.values import Value

MOST_FUSED = 40  # calls in one formula
TEMPLATE = """
def formula(scope):
    {leaves}, = {reads},
    fused = known.get(({types},))
    if fused and workspace.functions is fused[2]:
        try:
            return Value(fused[0]({values}), fused[1])
        except RevError:
            pass
    return slowly(({leaves},))
"""


@dataclass
class Term:
    """An operand is another term, a literal, or the position of a leaf: any other kind of expression."""

    site: CallSite
    span: Span
    operands: list["Term | Value | int"]

    def evaluate(self, leaves: Sequence[Typed]) -> Typed:
        arguments = [
            each.evaluate(leaves) if isinstance(each, Term) else leaves[each] if isinstance(each, int) else each
            for each in self.operands
        ]
        try:
            return self.site.now(arguments)
        except RevError as error:
            raise error.through(self.span) from None

    def fuse(self, types: Sequence[Type], names: dict[str, Any]) -> tuple[str, Type] | None:
        """Python source over `x0, x1, ...` and its type; None unless types alone decide every overload."""

        def name(value: Any) -> str:
            names[key := f"_{len(names)}"] = value
            return key

        parts = []
        for each in self.operands:
            if isinstance(each, Term):
                if not (part := each.fuse(types, names)):
                    return None
                parts.append(part)
            else:
                parts.append((f"x{each}", types[each]) if isinstance(each, int) else (name(each.value), each.type))
        if not (direct := self.site.direct.get(tuple(kind for _, kind in parts))):
            return None
        return f"{name(direct.cast)}({name(direct.body)}({', '.join(text for text, _ in parts)}))", direct.type


def formula(term: Term, parts: Sequence[Expression]) -> Expression:
    """The closure for a term whose leaves are `parts`, of which there is at least one."""
    workspace, known = term.site.workspace, dict[tuple[Type, ...], Any]()
    leaves = [f"x{at}" for at in range(len(parts))]

    def slowly(values: Sequence[Typed]) -> Typed:
        result, types, names = term.evaluate(values), tuple([each.type for each in values]), dict[str, Any]()
        if types not in known or (known[types] and known[types][2] is not workspace.functions):
            fused = term.fuse(types, names)
            known[types] = fused and (
                eval(f"lambda {', '.join(leaves)}: {fused[0]}", names),
                fused[1],
                workspace.functions,
            )
        return result

    namespace: dict[str, Any] = {
        "known": known,
        "slowly": slowly,
        "workspace": workspace,
        "Value": Value,
        "RevError": RevError,
    }
    namespace |= {f"read_{leaf}": part for leaf, part in zip(leaves, parts, strict=True)}
    pieces = {"leaves": "{}", "reads": "read_{}(scope)", "types": "{}.type", "values": "{}.value"}
    exec(TEMPLATE.format_map({key: ", ".join(map(form.format, leaves)) for key, form in pieces.items()}), namespace)
    return namespace["formula"]  # type: ignore[no-any-return]
