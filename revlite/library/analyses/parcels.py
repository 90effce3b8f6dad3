"""Turns a job into bytes for a cluster's worker, and back.

What every installation has, such as types and built-ins, goes by name. A node goes without its computed value, and
after the object that refers to it, since a chain of nodes may be too long to follow recursively.
"""

import io
import pickle
import sys
from dataclasses import replace
from operator import attrgetter
from typing import Any

from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import Type, named
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.sink import Sink

NODE_FIELDS = ("type", "rule", "parents", "name", "span", "clamped", "pinned", "by_value", "latent", "random")
WORKSPACE_PARTS = ("registry", "sink", "variables", "scope", "editor", "editor.before", "lock")
DISTRIBUTION = "Distribution__"


def pack(workspace: Workspace, content: Any) -> bytes:
    """The workspace's functions and options go too, but not its variables."""
    import cloudpickle

    shared, stream = _shared_objects(workspace), io.BytesIO()
    nodes: dict[int, AnyNode] = {}
    waiting: list[AnyNode] = []

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> tuple[Any, ...] | None:
            if id(item) in shared:
                return shared[id(item)]
            if isinstance(item, Node):
                waiting.extend([item] * (item.serial not in nodes))
                nodes[item.serial] = item
                return "node", item.serial
            return ("type", item.name) if isinstance(item, Type) else None

    packer = Packer(stream)
    packer.dump((content, workspace.functions, replace(workspace.options, threads=1)))
    while waiting:
        batch, waiting[:] = waiting[:], []
        packer.dump([(node, _state(node)) for node in batch])
    packer.dump(None)
    return pickle.dumps(sorted(nodes)) + stream.getvalue()


def unpack(parcel: bytes) -> Any:
    stream = io.BytesIO(parcel)
    workspace, builtins = Workspace(registry(), Sink(), seed=0), list(registry().builtins)
    nodes: dict[int, AnyNode] = {serial: Node(None, named("NULL")) for serial in pickle.load(stream)}

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: tuple[Any, ...]) -> Any:
            match key:
                case "node", serial:
                    return nodes[serial]
                case "builtin", at:
                    return builtins[at]
                case "type", name:
                    return _type(name)
                case "workspace", attribute:
                    return attrgetter(attribute)(workspace)
                case "global", module, name:
                    return getattr(__import__(module, fromlist=[name]), name)
            return workspace

    unpacker = Unpacker(stream)
    content, functions, workspace.options = unpacker.load()
    workspace.set_functions(functions)
    for batch in iter(unpacker.load, None):
        for item, state in batch:
            for field, value in state.items():
                setattr(item, field, value)
    for node in nodes.values():
        for parent in node.parents:
            node.attach(parent)
    return content


def _state(item: AnyNode) -> dict[str, Any]:
    value = item.value if item.is_stochastic or not item.rule else None
    if item.rule and isinstance(item._value, Law):
        value = object.__new__(type(item._value))  # until it is made anew, only its class is asked for
    return {field: getattr(item, field) for field in NODE_FIELDS} | {"_value": value, "stale": bool(item.rule)}


def _shared_objects(workspace: Workspace) -> dict[int, tuple[Any, ...]]:
    """By identity: the built-ins, the workspace and its parts, and our modules' own objects."""
    shared: dict[int, tuple[Any, ...]] = {id(each): ("builtin", at) for at, each in enumerate(registry().builtins)}
    shared |= {id(attrgetter(part)(workspace)): ("workspace", part) for part in WORKSPACE_PARTS}
    shared[id(workspace)] = ("workspace",)
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("revlite.") and not module_name.startswith("revlite.shell"):
            for name, item in vars(module).items():
                if type(item) is object or type(item).__module__.startswith("revlite."):
                    shared.setdefault(id(item), ("global", module_name, name))
    return shared


def _type(name: str) -> Type:
    if name in Type.by_name:
        return Type.by_name[name]
    return _type(name[:-2]).vector if name.endswith("[]") else _type(name.removeprefix(DISTRIBUTION)).distribution
