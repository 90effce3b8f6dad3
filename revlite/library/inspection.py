"""Built-ins that describe variables."""

from typing import Any

from revlite.graph.annotations import Bool, String
from revlite.graph.model import ancestry
from revlite.graph.node import AnyNode, Node
from revlite.graph.vectors import HOLE, is_gathered
from revlite.language.declare import procedure
from revlite.language.values import echoed
from revlite.language.workspace import Workspace

MOST_LISTED = 12


@procedure("ls", example="x <- 1; y ~ dnNormal(x, 1); ls()")
def list_variables(workspace: Workspace, all: Bool = False) -> None:
    """Lists the variables and the script's functions. With `all`, the built-in functions too."""
    for name, node in sorted(workspace.variables.items()):
        workspace.sink.out(f"{name} ({_kind(node)} {node.type}) = {_shown(node)}")
    for overloads in workspace.functions.values():
        workspace.sink.out("\n".join(f"function {overload}" for overload in overloads))
    if all:
        workspace.sink.out(" ".join(sorted(name for name in workspace.registry.functions if name[0].isalpha())))


@procedure("type", example="type(0.5); type([1, -2])")
def type_name(x: Node[Any], verbose: Bool = False) -> String:
    """The name of a value's type; with `verbose`, of its supertypes too."""
    names, kind = [x.type.name], x.type.parent
    while verbose and kind:
        names.append(kind.name)
        kind = kind.parent
    return ", ".join(names)


@procedure("explain", "str", "structure", links=True, example="a ~ dnNormal(0, 1); b := 2 * a; explain(b)")
def explain(workspace: Workspace, x: Node[Any], verbose: Bool = False) -> None:
    """Says what kind of node a variable is, with its formula, value, parents and children. `verbose` lists them all."""
    most = None if verbose else MOST_LISTED
    lines = [f"{x} is a {_kind(x)} {x.type}."]
    if x.rule:
        lines.append(f"  formula:  {x} {'~' if x.is_stochastic else ':='} {x.formula()}")
    lines.append(f"  value:    {_shown(x, whole=verbose)}")
    in_use = ancestry(workspace.named_nodes())
    children = [child for child in named_relatives(x, "children") if child in in_use]
    for label, nodes in (("parents: ", named_relatives(x, "parents")), ("children:", children)):
        names = [node.name for node in nodes]
        rest = f" and {len(names) - MOST_LISTED} more" if most and len(names) > most else ""
        lines.append(f"  {label} {', '.join(names[:most]) or 'none'}{rest}")
    workspace.sink.out("\n".join(lines))


def named_relatives(node: AnyNode, direction: str) -> list[AnyNode]:
    """The nearest "parents" or "children" that have names."""
    found = dict.fromkeys(getattr(node, direction))
    pending = [each for each in found if not each.name]
    while pending:
        fresh = [each for each in getattr(pending.pop(), direction) if each not in found]
        found |= dict.fromkeys(fresh)
        pending += [each for each in fresh if not each.name]
    return [each for each in found if each.name]


def _kind(node: AnyNode) -> str:
    if node.is_stochastic:
        return "clamped stochastic" if node.clamped else "stochastic"
    return "workspace" if node.by_value else "deterministic" if node.rule else "constant"


def _shown(node: AnyNode, whole: bool = False) -> str:
    if is_gathered(node) and HOLE in node.parents:
        return "unfinished"
    text = " ".join(echoed(node).split())
    return text if whole or len(text) <= 80 else f"{text[:77]}..."
