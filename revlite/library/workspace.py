"""Built-ins that steer the workspace."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from revlite.errors import Quit, RevError, Source
from revlite.files import read_script
from revlite.graph.annotations import Bool, Natural, String
from revlite.graph.node import Node
from revlite.language.declare import procedure
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.syntax.parser import parse

DEEPEST_SOURCE = 100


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
    if workspace.source_depth >= DEEPEST_SOURCE:
        raise RevError(f"Scripts are sourced over {DEEPEST_SOURCE} deep. Does '{file}' source itself?")
    workspace.source_depth += 1
    try:
        yield
    finally:
        workspace.source_depth -= 1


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
    for name in names:
        del workspace.variables[name]
