"""Nested calls of numeric built-ins, evaluated at once for the types of their variables.

Such formulas are most of what a loop written in Rev does. Each is first evaluated call by call, which picks the
overloads; from then on, for the same types, it is one Python expression over bare numbers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from revlite.errors import RevError, Span
from revlite.graph.types import Type, type_of
from revlite.language.calls import CallSite
from revlite.language.closures import Expression
from revlite.language.values import Typed, Value
from revlite.syntax import ast

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace

MOST_FUSED = 40  # calls in one formula
TEMPLATE = """
def formula(scope):
    {leaves} = {reads}
    fused = known.get({types})
    if fused and fused.body and fused.functions is workspace.functions:
        try:
            return Value(fused.body(*{values}), fused.type)
        except RevError:
            pass
    return call_by_call({leaves})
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

    def source(self, types: Sequence[Type], names: dict[str, Any]) -> tuple[str, Type] | None:
        """Python over `x0, x1, ...` and `names`, with its type; None unless types alone decide every overload."""

        def name(value: Any) -> str:
            names[key := f"_{len(names)}"] = value
            return key

        parts = []
        for each in self.operands:
            if isinstance(each, Term):
                if not (part := each.source(types, names)):
                    return None
                parts.append(part)
            else:
                parts.append((f"x{each}", types[each]) if isinstance(each, int) else (name(each.value), each.type))
        resolved = self.site.by_types.get(tuple(kind for _, kind in parts))
        if not (resolved and resolved.direct):
            return None
        body, kind = resolved.direct
        return f"{name(kind.cast)}({name(body)}({', '.join(text for text, _ in parts)}))", kind


class Fused(NamedTuple):
    """A formula for leaves of certain types. It holds while the workspace has these `functions`."""

    functions: object
    body: Callable[..., Any] | None = None
    type: Type | None = None


def formula(
    workspace: "Workspace", syntax: ast.Syntax, compile: Callable[[ast.Syntax], Expression]
) -> Expression | None:
    """The closure for a call of a numeric built-in, and None for any other syntax. `compile` is for its leaves."""
    leaves, calls = list[ast.Syntax](), 0

    def term(syntax: ast.Syntax) -> Term | Value | int:
        nonlocal calls
        if isinstance(syntax, ast.Literal):
            return Value(syntax.value, type_of(syntax.value))
        if calls < MOST_FUSED and (call := _numeric_call(workspace, syntax)):
            calls += 1
            return Term(call[0], syntax.span, list(map(term, call[1])))
        leaves.append(syntax)
        return len(leaves) - 1

    root = term(syntax)
    return _closure(root, list(map(compile, leaves))) if isinstance(root, Term) else None


def _numeric_call(workspace: "Workspace", syntax: ast.Syntax) -> tuple[CallSite, Sequence[ast.Syntax]] | None:
    if isinstance(syntax, ast.Operation):
        return workspace.site(syntax.operator, (None,) * len(syntax.operands)), syntax.operands
    if isinstance(syntax, ast.Call):
        site = workspace.site(syntax.name, tuple(argument.label for argument in syntax.arguments))
        if site.overloads and all(overload.compiled for overload in site.overloads):
            return site, [argument.value for argument in syntax.arguments]
    return None


def _closure(term: Term, parts: Sequence[Expression]) -> Expression:
    workspace, known = term.site.workspace, dict[tuple[Type, ...], Fused]()
    leaves = [f"x{at}" for at in range(len(parts))]

    def call_by_call(values: Sequence[Typed]) -> Typed:
        result, types, functions = term.evaluate(values), tuple([each.type for each in values]), workspace.functions
        if types not in known or known[types].functions is not functions:
            known[types], names = Fused(functions), dict[str, Any]()
            if source := term.source(types, names):
                known[types] = Fused(functions, eval(f"lambda {', '.join(leaves)}: {source[0]}", names), source[1])
        return result

    namespace: dict[str, Any] = {f"read_{leaf}": part for leaf, part in zip(leaves, parts, strict=True)}
    namespace.update(known=known, call_by_call=call_by_call, workspace=workspace, Value=Value, RevError=RevError)
    forms = {"leaves": "{},", "reads": "read_{}(scope),", "types": "{}.type,", "values": "{}.value,"}
    exec(
        TEMPLATE.format_map({key: f"({' '.join(map(form.format, leaves))})" for key, form in forms.items()}), namespace
    )
    return namespace["formula"]  # type: ignore[no-any-return]
