"""What revlite and its values can say about themselves."""

from typing import Any

from revlite.graph.node import Node
from revlite.language.declare import action, procedure
from revlite.language.methods import receives
from revlite.language.workspace import Workspace


@action("methods", example='name <- "Ursus"; name.methods()')
def methods(workspace: Workspace, x: Node[Any]) -> None:
    """Lists the methods that a value has, with their arguments."""
    overloads = (each for named in workspace.registry.methods.values() for each in named if receives(each, x))
    workspace.sink.out("\n".join(sorted({str(each) for each in overloads})))


@procedure("license", example="license()")
def licence(workspace: Workspace) -> None:
    """Says under which terms revlite may be used."""
    workspace.sink.out("revlite is free software under the MIT licence, and comes with no warranty.")
