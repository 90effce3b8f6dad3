"""Built-ins that set and show options."""

import dataclasses
from typing import Any

from revlite.graph.annotations import Bool, String
from revlite.language.declare import procedure
from revlite.language.options import WITHOUT_EFFECT
from revlite.language.values import printed
from revlite.language.workspace import Workspace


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
