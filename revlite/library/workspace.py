"""Built-ins that look at or steer the workspace."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any

from revlite.errors import Quit, RevError, Source
from revlite.files import read_script
from revlite.graph.annotations import Bool, Natural, String
from revlite.graph.node import AnyNode, Node
from revlite.graph.vectors import HOLE, is_gathered
from revlite.language.declare import procedure
from revlite.language.options import WITHOUT_EFFECT
from revlite.language.signature import Also
from revlite.language.values import echoed, printed
from revlite.language.workspace import Workspace
from revlite.syntax.parser import parse

DEEPEST_SOURCE = 100
MOST_LISTED = 12


@procedure("source", example='write("x <- 3", filename="part.Rev"); source("part.Rev"); x')
def source(
    workspace: Workspace, file: String, echo: Annotated[Bool, Also("echo.on")] = False, continue_: Bool = False
) -> None:
    """Runs a script in this workspace. `echo` shows each statement; `continue` goes on after an error."""
    with descending(workspace, file):
        for statement in parse(Source(file, read_script(workspace.path(file)))):
            if echo:
                workspace.sink.out(f"> {statement.span.text}")
            try:
                workspace.execute(statement)
            except RevError as error:
                if not continue_:
                    raise
                workspace.sink.note(f"{error.span}: error: {error.message}")


@contextlib.contextmanager
def descending(workspace: Workspace, file: str) -> Iterator[None]:
    """Count a sourced file towards the limit on their depth."""
    if workspace.depth >= DEEPEST_SOURCE:
        raise RevError(f"Scripts are sourced over {DEEPEST_SOURCE} deep. Does '{file}' source itself?")
    workspace.depth += 1
    try:
        yield
    finally:
        workspace.depth -= 1


@procedure("q", "quit", example="if (FALSE) q()")
def quit_() -> None:
    """Ends the script or leaves the prompt."""
    raise Quit


@procedure("stop", example='n <- 3; if (n < 2) stop("n must be 2 or more")')
def stop(message: String) -> None:
    """Ends the script with an error that shows the message."""
    raise RevError(message)


@procedure("seed", example="seed(42); rnorm(1, 0, 1)")
def seed(workspace: Workspace, x: Natural) -> None:
    """Seeds the random generator, so that what follows can be repeated."""
    workspace.reseed(x)


@procedure("printSeed", example="printSeed()")
def print_seed(workspace: Workspace) -> None:
    """Prints the seed."""
    workspace.sink.out(f"Current RNG Seed = {workspace.seed}")


@procedure("setOption", example='setOption("outputPrecision", "12"); 1 / 3')
def set_option(workspace: Workspace, key: String, value: Any, save: Bool = False) -> None:
    """Sets an option for this workspace. Nothing is saved for later runs, and `save=TRUE` says so."""
    if key == "collapseSampledAncestors":
        workspace.sink.note(f"The option '{key}' is retired: a sampled ancestor is written as a tip of length 0.")
        return
    if key.lower() in map(str.lower, WITHOUT_EFFECT):
        workspace.sink.note(f"The option '{key}' is not needed: it cannot change a result in revlite.")
        return
    workspace.options.set(key, printed(value))
    if save:
        workspace.sink.note(f"The option '{key}' lasts for this workspace only; start with -o {key}=... to repeat it.")


@procedure("getOption", example='getOption("outputPrecision")')
def get_option(workspace: Workspace, key: String) -> String:
    """An option's value."""
    return workspace.options.get(key)


@procedure("listOptions", example="listOptions()")
def list_options(workspace: Workspace) -> None:
    """Prints every option's value."""
    for field in dataclasses.fields(workspace.options):
        workspace.sink.out(f"{field.name} = {workspace.options.get(field.name)}")


@procedure("exists", example='x <- 1; exists("x"); exists("y")')
def exists(workspace: Workspace, name: String) -> Bool:
    """Whether there is a variable of this name."""
    return name in workspace.variables


@procedure("clear", example='x <- 1; y <- 2; clear(x); exists("x"); clear()')
def clear(workspace: Workspace, *variables: Node[Any]) -> None:
    """Forgets the given variables, or else all variables and functions. Nodes that follow them keep working."""
    if not variables:
        workspace.set_functions({})
    for node in variables:
        if workspace.variables.get(node.name) is not node:
            raise RevError("clear takes whole variables, as in clear(x, y).")
    names = {node.name for node in variables} or workspace.variables.keys() - {"args"}
    pending = [workspace.variables.pop(name) for name in names]
    aliased = set(workspace.variables.values())
    while pending:
        if (node := pending.pop()) not in aliased:
            workspace.editor.touch(node)
            node.forgotten = True
            pending += [element for element in node.parents if element.name.startswith(f"{node.name}[")]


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
    for label, nodes in (("parents: ", named_relatives(x, "parents")), ("children:", named_relatives(x, "children"))):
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
    text = " ".join(echoed(node.value).split())
    return text if whole or len(text) <= 80 else f"{text[:77]}..."
