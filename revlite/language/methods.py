"""Which methods a value has."""

from revlite.errors import RevError, nearest, with_article
from revlite.graph.node import Node
from revlite.graph.types import cost
from revlite.graph.vectors import is_gathered
from revlite.language.declare import Builtin, Registry
from revlite.language.values import Typed


def methods_of(registry: Registry, target: Typed) -> list[str]:
    return [name for name, overloads in registry.methods.items() if any(receives(each, target) for each in overloads)]


def require_method(registry: Registry, target: Typed, name: str) -> None:
    overloads = registry.methods.get(name, [])
    if any(receives(overload, target) for overload in overloads):
        return
    subject = "A" + with_article(target.type)[1:]
    if name == "[]":
        fault = "takes one whole number as an index" if target.type.element else "has no elements"
        raise RevError(f"{subject} {fault}.")
    if not overloads and f".{name}" in registry.unsupported():
        raise RevError(f"RevBayes's method '{name}' is not supported yet.")
    if overloads and all(overload.parameters[0].takes == "stochastic" for overload in overloads):
        what = f"'{target}'" if isinstance(target, Node) else "this"
        if isinstance(target, Node) and is_gathered(target) and target.random:
            what += f", whose elements are the variables. Call {target}[i].{name}(...) in a loop"
        raise RevError(f"'{name}' is a method of stochastic variables, made with ~, and does not suit {what}.")
    raise RevError(f"{subject} has no method '{name}'.{nearest(name, methods_of(registry, target))}")


def receives(method: Builtin, target: Typed) -> bool:
    receiver = method.parameters[0]
    if receiver.takes == "stochastic" and not (isinstance(target, Node) and target.is_stochastic):
        return False
    by_type = any(cost(target.type, kind) is not None for kind in receiver.types)
    return by_type or any(kind.admits(target.value) for kind in receiver.types)
