"""The built-ins, by topic. Every module here is scanned for declarations."""

import functools
import importlib
import pkgutil
from importlib.resources import files

from revlite.language.declare import Registry


@functools.cache
def registry() -> Registry:
    found = Registry(_revbayes_names)
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        found.scan(importlib.import_module(module.name))
    return found


@functools.cache
def _revbayes_names() -> frozenset[str]:
    return frozenset(files(__name__).joinpath("revbayes_names.txt").read_text(encoding="utf-8").split())
