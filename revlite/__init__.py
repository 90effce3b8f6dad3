"""An interpreter and REPL for Rev, the language of RevBayes."""

import importlib
from typing import TYPE_CHECKING

from revlite.errors import RevError

if TYPE_CHECKING:
    from revlite.shell.api import Workspace, from_dendropy, to_arviz, to_dendropy, to_pandas

__version__ = "0.1.0"
__all__ = ["RevError", "Workspace", "from_dendropy", "to_arviz", "to_dendropy", "to_pandas"]


def __getattr__(name: str) -> object:
    """The Python API loads on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'revlite' has no attribute '{name}'")
    return getattr(importlib.import_module("revlite.shell.api"), name)
