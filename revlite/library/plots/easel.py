"""A workspace's current figure, and how to declare a function that draws on it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, get_type_hints

from revlite.errors import RevError
from revlite.figures.model import Figure, Key, Panel
from revlite.graph.types import NULL
from revlite.language.declare import Builtin
from revlite.language.signature import Parameter, parameters_of, read_annotation
from revlite.language.workspace import Workspace
from revlite.library.plots.looks import Look

F = TypeVar("F", bound=Callable[..., Figure | Panel])
LINE, SYMBOL, FRAME = "col lty lwd ", "pch cex ", "main xlab ylab xlim ylim "


class NoPicture(RevError):
    """Nothing has been drawn yet."""


@dataclass
class Easel:
    """`series` has a sample of each thing drawn, for a legend to name."""

    figure: Figure | None = None
    series: list[Key] = field(default_factory=list)

    def current(self, user: str) -> Figure:
        if self.figure is None:
            raise NoPicture(f"{user} needs a picture. Start one with plot, hist or curve.")
        return self.figure

    def panel(self, user: str) -> Panel:
        panel, *others = self.current(user).panels
        if others:
            raise RevError(f"{user} cannot add to a picture of several panels. Plot one parameter, with one type.")
        return panel

    def show(self, workspace: Workspace, figure: Figure, is_new: bool = False) -> None:
        self.figure = figure
        workspace.sink.show(figure, is_new)


def picture(name: str, looks: str, example: str, adds: bool = False) -> Callable[[F], F]:
    """Declares a function that returns a picture, or with `adds` marks for the current one.

    It takes the fields of `Look` that `looks` names as further arguments, and is handed them as `look`.
    A key without words is a sample of its series, which shows only if `legend` names it.
    """

    def attach(build: F) -> F:
        def draw(workspace: Workspace, *arguments: Any, **given: Any) -> None:
            easel = workspace.service(Easel)
            look = Look(**given)
            if adds or look.add:
                look = replace(look, beneath=easel.panel(name if adds else "add=TRUE"), series=len(easel.series))
            wanted = inspect.signature(build).parameters
            made = build(
                *[workspace] * ("workspace" in wanted), *arguments, **{"look": look} if "look" in wanted else {}
            )
            figure = made if isinstance(made, Figure) else Figure([made])
            samples = figure.panels[0].keys
            figure.panels[0].keys = [key for key in samples if key.words]
            if look.beneath:
                figure = replace(easel.current(name), panels=[_overlaid(look.beneath, figure.panels[0])])
            look.apply(figure.panels[0])
            easel.series = easel.series[: look.series] + samples
            easel.show(workspace, figure, is_new=not look.beneath)

        def signature() -> list[Parameter]:
            hints = get_type_hints(Look, include_extras=True)
            shared = [
                replace(read_annotation(hints[label]), name=label, default=getattr(Look, label), is_keyword_only=True)
                for label in looks.split()
            ]
            return [parameter for parameter in parameters_of(build) if parameter.name != "look"] + shared

        doc = build.__doc__ or ""
        builtin = Builtin((name,), draw, "procedure", example, result=lambda *_: NULL, signature=signature, doc=doc)
        vars(build).setdefault("declarations", []).append(builtin)
        return build

    return attach


def _overlaid(old: Panel, new: Panel) -> Panel:
    """A copy, so that a fault in a later argument leaves the current picture as it was."""
    return replace(old, marks=old.marks + new.marks, keys=old.keys + new.keys, x=replace(old.x), y=replace(old.y))
