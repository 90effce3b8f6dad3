"""An argument that a built-in evaluates itself, as `curve` does for each x."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from revlite.syntax.ast import Syntax

if TYPE_CHECKING:
    from revlite.language.scope import Scope


@dataclass(frozen=True)
class Quoted:
    syntax: Syntax
    scope: "Scope"  # of the call

    def value(self, **variables: Any) -> Any:
        return self.scope.workspace.evaluate(self.syntax, self.scope, **variables).value
