"""Finds unknown functions, methods and argument labels without running anything."""

from collections.abc import Sequence

from revlite.errors import RevError, nearest
from revlite.language.declare import Builtin
from revlite.language.workspace import Workspace
from revlite.syntax import ast


def require_known(workspace: Workspace, call: ast.Call | ast.MethodCall) -> None:
    """The call must suit some built-in of its name, whatever the types of its arguments."""
    registry = workspace.registry
    if isinstance(call, ast.Call):
        workspace.site(call.name, ()).require()
        _require_labels(call, registry.functions[call.name], registry.unsupported())
    elif call.name in registry.methods:
        _require_labels(call, registry.methods[call.name], registry.unsupported())
    elif f".{call.name}" in registry.unsupported():
        raise RevError(f"RevBayes's method '{call.name}' is not supported yet.")
    else:
        raise RevError(f"There is no method '{call.name}'.{nearest(call.name, registry.methods)}")


def _require_labels(call: ast.Call | ast.MethodCall, overloads: Sequence[Builtin], unsupported: frozenset[str]) -> None:
    known = [label for builtin in overloads for parameter in builtin.parameters for label in parameter.labels]
    for label in filter(None, (argument.label for argument in call.arguments)):
        if not any(each.startswith(label) for each in known):
            if any(f"{each.name}({label}=)" in unsupported for each in overloads):
                raise RevError(f"RevBayes's argument '{label}' of {call.name} is not supported yet.")
            raise RevError(f"{call.name}: there is no argument '{label}'.{nearest(label, known)}")
